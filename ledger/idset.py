"""Records' ids as 64-bit numbers. Ten million take 120 MB this way, and 900 MB as a set of strings."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]

_MAX_LOAD = 0.85


def keys_of(ids: Iterable[str]) -> Keys:
    """Valid in this process only. Among ten million ids, the chance that any two clash is 1 in 300,000."""
    return np.fromiter(map(hash, ids), np.int64)


class IdSet:
    """A hash table with linear probing that takes a whole batch at a time. Zero marks an empty slot."""

    def __init__(self, expected: int) -> None:
        self._slots = np.zeros(expected * 3 // 2 + 1024, np.int64)
        self._count = 0

    def add(self, keys: Keys) -> NDArray[np.bool_]:
        """Add the keys, and say which of them were new."""
        if self._count + len(keys) > _MAX_LOAD * len(self._slots):
            self._grow(len(keys))
        slots, new = self._slots, np.zeros(len(keys), np.bool_)
        waiting, places = np.arange(len(keys)), keys % len(slots)
        while len(waiting):
            empty = slots[places] == 0
            # Of several keys that want one empty slot, one is written, and the others look again.
            slots[places[empty]] = waiting[empty] + 1
            won = empty & (slots[places] == waiting + 1)
            slots[places[won]] = keys[waiting[won]]
            new[waiting[won]] = True
            elsewhere = slots[places] != keys[waiting]
            waiting, places = waiting[elsewhere], (places[elsewhere] + 1) % len(slots)
        self._count += int(new.sum())
        return new

    def _grow(self, adding: int) -> None:
        old = self._slots
        self._slots, self._count = np.zeros((self._count + adding) * 2, np.int64), 0
        for part in np.array_split(old, len(old) // 100_000 + 1):
            self.add(part[part != 0])
