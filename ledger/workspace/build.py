"""Which files a build gives back."""

import os
import re
from collections.abc import Collection
from contextlib import suppress

from jevk.kernel.support.tables import load_table

_TABLE = load_table(__file__, "build.toml", dict[str, list[str]])

always = re.compile("|".join(_TABLE["always"])).fullmatch
if_ignored = re.compile("|".join(_TABLE["always"] + _TABLE["ignored"])).fullmatch
_installed = re.compile("|".join(_TABLE["installed"])).fullmatch


def marked(names: Collection[str]) -> set[str]:
    """Of all the names in one folder, those that a marker among them shows to be build output."""
    if any(name in names for name in _TABLE["environments"]):
        return set(filter(_installed, names))
    if any(name in names for name in _TABLE["markers"]):
        return set() if any(name in names for name in _TABLE["sources"]) else set(names)
    return set()


def marked_in(folder: str) -> set[str]:
    with suppress(OSError):
        return marked(os.listdir(folder))
    return set()
