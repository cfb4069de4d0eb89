"""Locks between processes. The system releases one when its holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jevk.kernel.support.files import open_to_append


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Wait for the lock on a folder, or on a file that is made if missing. Yields its descriptor."""
    descriptor = os.open(path, os.O_RDONLY) if path.is_dir() else open_to_append(path)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def try_lock(descriptor: int) -> bool:
    """Lock an open file until it is closed. False if another process holds the lock."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
