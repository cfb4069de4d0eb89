"""Is the code that the resident runs still the code that is installed?"""

import os
import sys
import time
from functools import lru_cache
from pathlib import Path

from jevk.hosts.resident import launcher

_THOROUGH_SECONDS = 2


class Freshness:
    def __init__(self) -> None:
        self._started = time.time()
        self._checked = time.monotonic()
        self._outdated = False

    def outdated(self, caller: str = "", thoroughly: bool = False) -> bool:
        """An upgrade rewrites the launcher, so one look suffices before a reply.

        A thorough look, made after one, also finds an edited module and a newly installed plugin.
        """
        paths = [launcher.__file__]
        if thoroughly and time.monotonic() - self._checked > _THOROUGH_SECONDS:
            self._checked = time.monotonic()
            ours = (module for name, module in sys.modules.copy().items() if name.startswith("jevk."))
            paths += [module.__file__ for module in ours if module.__file__]
            paths += [folder for folder in sys.path if folder.endswith("-packages")]
        try:
            self._outdated |= any(os.stat(path).st_ctime > self._started for path in paths)  # noqa: PTH116
        except OSError:
            self._outdated = True
        self._outdated |= bool(caller) and not _is_ours(caller)
        return self._outdated


@lru_cache(maxsize=8)
def _is_ours(caller: str) -> bool:
    return Path(caller).resolve() == Path(launcher.__file__).resolve()
