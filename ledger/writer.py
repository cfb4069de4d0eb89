"""Append records to the ledger, from any number of processes."""

import errno
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from jevk.kernel.records import FORMAT, Record
from jevk.kernel.settings import LedgerSettings
from jevk.kernel.support.files import open_to_append
from jevk.kernel.support.locks import try_lock

# Labels, exams, promotions and demotions: few, and never expired.
LASTING = "lasting.ndjson"

_FILE_BYTES = 16_000_000
_FILES_AT_LEAST = 8  # Retention removes whole files.
_LOCK_TRIES, _LOCK_PAUSE = 25, 0.002
_encoder = msgspec.json.Encoder()


def stamp() -> dict[str, Any]:
    """The fields that every new record has."""
    return {"v": FORMAT, "id": os.urandom(6).hex(), "at": round(time.time(), 3)}


def current(folder: Path) -> Path:
    return folder / time.strftime("%Y-%m-%d.ndjson", time.gmtime())


def file_bytes(megabytes: int) -> int:
    """The size at which a file is full, in a ledger with this bound."""
    return min(_FILE_BYTES, megabytes * 1_000_000 // _FILES_AT_LEAST)


def append(folder: Path, records: Iterable[Record], megabytes: int = LedgerSettings().megabytes) -> bool:
    """True when this began a new file: there is one a day, and another whenever that is full."""
    path = current(folder)
    size = _append(path, _encoder.encode_lines(records))
    if size >= file_bytes(megabytes):
        # The name sorts before the day's own. Whoever still has the file open loses nothing.
        with suppress(FileNotFoundError):
            path.rename(path.with_suffix(f".{time.time_ns()}.ndjson"))
    return not size


def append_lasting(folder: Path, record: Record) -> None:
    _append(folder / LASTING, _encoder.encode_lines([record]))


def _append(path: Path, lines: bytes) -> int:
    """The size that the file had."""
    file = open_to_append(path)
    try:
        _lock(file)
        size = os.fstat(file).st_size
        # A writer that was killed in mid-line must not take this record with it.
        if size and os.pread(file, 1, size - 1) != b"\n":
            lines = b"\n" + lines
        if os.write(file, lines) < len(lines):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        return size
    finally:
        os.close(file)


def _lock(file: int) -> None:
    """A suspended writer must not stall a hook. One appending write is whole even without the lock."""
    for _ in range(_LOCK_TRIES):
        try:
            if try_lock(file):
                return
            time.sleep(_LOCK_PAUSE)
        except OSError:  # A file system without locks.
            return
