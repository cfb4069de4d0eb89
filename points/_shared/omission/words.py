"""The words of many lines as numpy arrays. Making a Python object of each word takes twice as long."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import compress, repeat
from zlib import crc32

import numpy as np

from jevk.points._shared.omission.columns import Column, column, group_max

# A table for bytes.translate: every byte that is not part of a word becomes a space.
WORD_BYTES = bytes(c if c > 127 or chr(c).isalnum() or chr(c) in "_\n" else 32 for c in range(256))
_STEP, _STEPPED = 8, 32  # A word is hashed 8 bytes at a time. Few are longer than 32.


class Words:
    """Each word of some lines, as its index in `vocabulary` (`ids`) and its line (`rows`)."""

    def __init__(self, lines: Sequence[str], word_bytes: bytes = WORD_BYTES) -> None:
        text = "\n".join(["", *lines, " " * _STEP]).encode().translate(word_bytes)
        data = np.frombuffer(text, np.uint8)
        in_word = data > ord(" ")
        starts, ends = (np.flatnonzero(in_word[1:] != in_word[:-1]) + 1).reshape(-1, 2).T.copy()
        samples, self.ids = _numbered(_hashes(text, starts, ends))
        listed = data[_ranges(starts[samples], ends[samples] + 1)].tobytes()
        self.vocabulary = listed.replace(b"\n", b" ").decode().split(" ")[:-1]
        line_starts = np.searchsorted(starts, np.flatnonzero(data == ord("\n")))
        self.rows = np.repeat(np.arange(len(lines)), np.diff(line_starts))
        self.counts = np.bincount(self.ids, minlength=len(self.vocabulary))
        self._height = len(lines)

    @cached_property
    def lengths(self) -> Column:
        return self.each(len)

    def repeated(self, lines: Column) -> "Words":
        """The words of a longer text, whose rows are the given ones of these."""
        heights = np.bincount(self.rows, minlength=self._height)
        longer = copy(self)
        longer.rows, longer._height = np.repeat(np.arange(len(lines)), heights[lines]), len(lines)
        ends = np.cumsum(heights)[lines]
        longer.ids = self.ids[_ranges(ends - heights[lines], ends)]
        longer.counts = np.bincount(longer.ids, minlength=len(self.vocabulary))
        return longer

    def each(self, value: Callable[[str], object], among: Column | None = None) -> Column:
        """A value for each word of the vocabulary; zero for those that are not `among` the wanted."""
        if among is None:
            return column(map(value, self.vocabulary))
        values = np.zeros(len(among), np.float32)
        values[among] = column(map(value, compress(self.vocabulary, among.tolist())))
        return values

    def listed(self, lists: Mapping[str, str], fold: Callable[[str], str] = str) -> dict[str, Column]:
        """For each list of words, 1 for the words of the vocabulary that are in it."""
        bits: dict[str, int] = defaultdict(int)
        for bit, words in enumerate(lists.values()):
            for word in words.split():
                bits[word] |= 1 << bit
        found = column(map(bits.get, map(fold, self.vocabulary), repeat(0)), np.int64)
        return {name: (found >> bit & 1).astype(np.float32) for bit, name in enumerate(lists)}

    def total(self, values: Column) -> Column:
        """By row, the sum of the values that its words have."""
        return np.bincount(self.rows, values[self.ids], self._height)

    def best(self, values: Column) -> Column:
        return group_max(values[self.ids], self.rows, self._height)

    def first(self, values: Column) -> Column:
        """By row, the value of its first word."""
        firsts = np.zeros(self._height, values.dtype)
        leading = np.flatnonzero(np.diff(self.rows, prepend=-1))
        firsts[self.rows[leading]] = values[self.ids[leading]]
        return firsts


def long_words(spaced: bytes, length: int) -> list[bytes]:
    """The words of at least this length in a text of words and spaces. No object is made for the others."""
    data = np.frombuffer(spaced + b" ", np.uint8)
    kept = data != ord(" ")
    for _ in range(length - 1):  # Each word loses its last byte, until the short ones are gone.
        kept[:-1] &= kept[1:]
    for _ in range(length):  # The others grow back, and take the space after them.
        kept[1:] |= kept[:-1].copy()
    return bytes(data[kept]).split()


def _hashes(text: bytes, starts: Column, ends: Column) -> Column:
    """64 bits for each word. Those of a short word are its bytes."""
    steps: Column = np.ndarray(len(text) - _STEP + 1, "<u8", text, strides=(1,))  # One at every byte.
    lengths = (ends - starts).astype(np.uint64)
    hashes: Column = steps[starts] << 8 * (_STEP - np.minimum(lengths, _STEP))
    longer = np.flatnonzero(lengths > _STEP)
    for offset in range(_STEP, _STEPPED, _STEP):
        step = steps[np.minimum(starts[longer] + offset, ends[longer] - _STEP)]
        hashes[longer] = _mixed(_mixed(hashes[longer]) + lengths[longer]) + step
        longer = longer[lengths[longer] > offset + _STEP]
    words = map(text.__getitem__, map(slice, starts[longer].tolist(), ends[longer].tolist()))
    hashes[longer] = _mixed(hashes[longer]) + column(map(crc32, words), np.uint64)
    return hashes


def _mixed(hashes: Column) -> Column:
    spread: Column = (hashes ^ hashes >> 32) * np.uint64(0x9E3779B97F4A7C15)
    return spread


def _numbered(values: Column) -> tuple[Column, Column]:
    """A place of each distinct value, and each value's index among those. `np.unique` sorts more slowly."""
    order = np.argsort(values)
    ordered, new = values[order], np.ones(len(values), bool)
    new[1:] = ordered[1:] != ordered[:-1]
    ids = np.empty(len(values), np.intp)
    ids[order] = np.cumsum(new) - 1
    return order[new], ids


def _ranges(starts: Column, ends: Column) -> Column:
    """The numbers from each start up to its end, one range after another."""
    sizes = ends - starts
    numbers: Column = np.arange(sizes.sum()) + np.repeat(ends - np.cumsum(sizes), sizes)
    return numbers
