"""Copy the files of one save within its limits, the most valuable first."""

import errno
import os
import shutil
import time
from collections import Counter

from jevk.kernel.settings import UndoSettings
from jevk.ledger.workspace.objects import Changing, Objects
from jevk.ledger.workspace.paths import upwards
from jevk.ledger.workspace.walk import TOO_SLOW, UNREADABLE, Entry

TOO_LARGE, DISK_FULL = "too large", "the disk is full"
_SMALL = 1_000_000
_FREE_BYTES = 500_000_000  # Large copies leave this much of the disk to the user.
_TRIES = 3


class Copier:
    def __init__(self, objects: Objects, settings: UndoSettings) -> None:
        self._objects = objects
        total, largest = settings.megabytes * 1_000_000, settings.file_megabytes * 1_000_000
        # True: the call names it, and nothing else gives it back.
        self._room = {True: total // 2, False: total // 8}
        self._largest = {True: largest, False: largest // 4}

    def copy(self, entries: dict[str, Entry], deadline: float) -> None:
        """Gives each file a `digest` or a `why`."""
        waiting = [
            item for item in entries.items() if not (item[1].digest or item[1].why or item[1].is_folder)
        ]
        waiting.sort(key=lambda item: (bool(item[1].kind), item[1].status == "ignored", item[1].size))
        left: Counter[int] = Counter()  # Bytes, by walk.
        for _, entry in waiting:
            left[entry.walk] += entry.size
        for path, entry in waiting:
            size, needed = entry.size, entry.named and not entry.kind
            room = self._room[needed]
            # A few of the large files of a data folder would fill the store, and save nothing whole.
            if size > min(self._largest[needed], room) or (size > _SMALL and left[entry.walk] > room):
                entry.why = TOO_LARGE
                continue
            entry.digest = self._objects.stored(path, entry.signature) or self._copy(path, entry, deadline)
            self._room[needed] -= size
            left[entry.walk] -= size

    def _copy(self, path: str, entry: Entry, deadline: float) -> str:
        for _ in range(_TRIES):
            try:
                if time.monotonic() > deadline:
                    raise TimeoutError
                if entry.size > _SMALL and self._free() < entry.size + _FREE_BYTES:
                    raise OSError(errno.ENOSPC, "")
                return self._objects.copy(path, entry.signature)
            except Changing:
                continue
            except OSError as error:
                entry.why = reason(error, path)
                return ""
        entry.why = "it is being written"
        return ""

    def _free(self) -> int:
        return shutil.disk_usage(next(filter(os.path.isdir, upwards(str(self._objects.folder))))).free


def reason(error: OSError, source: str = "") -> str:
    """Why a file was not saved, for a person."""
    if isinstance(error, TimeoutError):
        return TOO_SLOW
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return DISK_FULL
    return UNREADABLE if error.filename == source else "jevk's store cannot be written"
