"""Which files a build gives back."""

import re

from jevk.kernel.support.tables import load_table

_TABLE = load_table(__file__, "build.toml", dict[str, list[str]])

MARKERS = frozenset(_TABLE["markers"])
always = re.compile("|".join(_TABLE["always"])).fullmatch
if_ignored = re.compile("|".join(_TABLE["always"] + _TABLE["ignored"])).fullmatch
