"""Records' ids as 64-bit numbers. Ten million take 130 MB this way, and 900 MB as a set of strings."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]

_MAX_LOAD = 0.8
_FEW = 24  # For so few keys, a plain loop is quicker than another round of array operations.


def keys_of(ids: Iterable[str]) -> Keys:
    """Valid in this process only. Among ten million ids, the chance that any two clash is 1 in 300,000."""
    return np.fromiter(map(hash, ids), np.int64)


class IdSet:
    """A hash table with double hashing that takes a whole batch at a time. Zero marks an empty slot."""

    def __init__(self, expected: int) -> None:
        self._slots = np.zeros(_capacity(expected), np.int64)
        self._count = 0

    def add(self, keys: Keys) -> NDArray[np.bool_]:
        """Add the keys, and say which of them were new."""
        if self._count + len(keys) > _MAX_LOAD * len(self._slots):
            self._grow(len(keys))
        slots, new, mask = self._slots, np.zeros(len(keys), np.bool_), len(self._slots) - 1
        waiting, places = np.arange(len(keys)), keys & mask
        while len(keys) > _FEW:
            empty = slots[places] == 0
            # Of several keys that want one empty slot, one is written, and the others look again.
            claimed, claimants = places[empty], waiting[empty]
            slots[claimed] = claimants
            won = slots[claimed] == claimants
            slots[claimed[won]] = keys[empty][won]
            new[claimants[won]] = True
            elsewhere = slots[places] != keys
            keys, waiting = keys[elsewhere], waiting[elsewhere]
            places = (places[elsewhere] + (keys >> 32 | 1)) & mask
        for key, index, place in zip(keys.tolist(), waiting.tolist(), places.tolist(), strict=True):
            while (found := slots.item(place)) not in (0, key):
                place = (place + (key >> 32 | 1)) & mask
            slots[place], new[index] = key, not found
        self._count += int(new.sum())
        return new

    def _grow(self, adding: int) -> None:
        old = self._slots
        self._slots, self._count = np.zeros(_capacity((self._count + adding) * 3 // 2), np.int64), 0
        for part in np.array_split(old, len(old) // 100_000 + 1):
            self.add(part[part != 0])


def _capacity(count: int) -> int:
    """A power of two, so that an odd step reaches every slot."""
    return 1 << int(count / _MAX_LOAD + 1024).bit_length()
