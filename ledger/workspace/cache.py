"""A bounded memory for what is slow to work out, shared by the resident's threads."""

import os
import time
from contextlib import suppress
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Two generations: when the newer is full, whatever was not used since the last time is dropped."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._new: dict[K, V] = {}
        self._old: dict[K, V] = {}

    def get(self, key: K) -> V | None:
        value = self._new.get(key)
        if value is None and (value := self._old.pop(key, None)) is not None:
            self.put(key, value)
        return value

    def put(self, key: K, value: V) -> V:
        if len(self._new) >= self._size:
            self._old, self._new = self._new, {}
        self._new[key] = value
        return value

    def pop(self, key: K) -> V | None:
        older = self._old.pop(key, None)
        return self._new.pop(key, older)


def is_racy(ctime: int, now: int) -> bool:
    """Could a file be written again with no change to its times? Some file systems count in seconds."""
    return now - ctime < (20_000_000 if ctime % 1_000_000_000 else 2_100_000_000)


def stamps(paths: list[str]) -> object:
    """A key that changes whenever one of the files does. It is new each time while one is racy."""
    found, now = [], time.time_ns()
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            if is_racy(status.st_ctime_ns, now):
                return object()
            found.append((path, status.st_ino, status.st_ctime_ns, status.st_size))
    return tuple(found)
