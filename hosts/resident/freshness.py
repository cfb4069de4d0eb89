"""Is the code that the resident runs still the code that is installed?"""

import sys
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from jevk.hosts.resident import launcher
from jevk.kernel.support.files import stamp

_THOROUGH_SECONDS = 2


class Freshness:
    """It compares each file with how it first saw it, so a wrong clock makes no difference."""

    def __init__(self) -> None:
        self._stamps = {path: stamp(path) for path in _code_paths()}
        self._checked = time.monotonic()
        self._outdated = False

    def outdated(self, caller: str = "", thoroughly: bool = False) -> bool:
        """An upgrade rewrites the launcher, and a new plugin changes the folder of packages.

        Those are checked before a reply. A thorough check, made after it, also finds an edited module.
        """
        paths = [launcher.__file__, *_package_folders()]
        if thoroughly and time.monotonic() - self._checked > _THOROUGH_SECONDS:
            self._checked = time.monotonic()
            paths = _code_paths()
        for path in paths:
            now = stamp(path)
            self._outdated |= self._stamps.setdefault(path, now) != now
        self._outdated |= bool(caller) and not is_ours(caller) and _is_newer(caller)
        return self._outdated


@lru_cache(maxsize=8)
def is_ours(caller: str) -> bool:
    """Is this the path of our own launcher, and not that of another installation?"""
    return Path(caller).resolve() == Path(launcher.__file__).resolve()


def _is_newer(caller: str) -> bool:
    """Of two installations that share a state folder, the later one answers for both."""
    with suppress(OSError):
        return Path(caller).stat().st_mtime_ns > Path(launcher.__file__).stat().st_mtime_ns
    return False


def _code_paths() -> list[str]:
    ours = (module for name, module in sys.modules.copy().items() if name.startswith("jevk."))
    return [*(module.__file__ for module in ours if module.__file__), *_package_folders()]


def _package_folders() -> list[str]:
    return [folder for folder in sys.path if folder.endswith("-packages")]
