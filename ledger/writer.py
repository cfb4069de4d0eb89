"""Append records to the ledger, from any number of processes."""

import fcntl
import os
import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from jevk.kernel.files import open_to_append

_encoder = msgspec.json.Encoder()


def append(folder: Path, records: Iterable[msgspec.Struct]) -> None:
    lines = _encoder.encode_lines(records)
    file = open_to_append(folder / time.strftime("%Y-%m-%d.ndjson", time.gmtime()))
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        size = os.fstat(file).st_size
        # A writer that was killed in mid-line must not take this record with it.
        torn = size and os.pread(file, 1, size - 1) != b"\n"
        os.write(file, b"\n" + lines if torn else lines)
    finally:
        os.close(file)
