"""Which files a build gives back."""

import os
import re

from jevk.kernel.support.tables import load_table

_TABLE = load_table(__file__, "build.toml", dict[str, list[str]])

MARKERS = frozenset(_TABLE["markers"])
always = re.compile("|".join(_TABLE["always"])).fullmatch
if_ignored = re.compile("|".join(_TABLE["always"] + _TABLE["ignored"])).fullmatch


def is_marked(folder: str) -> bool:
    return any(os.path.lexists(f"{folder}/{marker}") for marker in MARKERS)
