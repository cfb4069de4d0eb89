"""Text as numpy arrays with one row for each line, so that a megabyte is scored in milliseconds.

This imports numpy, so points import it only when they have something to score.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import chain, compress, count, repeat
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]
K = TypeVar("K", bound=Hashable)

BLOCK_LINES = 4096
# A table for bytes.translate: every byte that is not part of a word becomes a space.
WORD_BYTES = bytes(c if c > 127 or chr(c).isalnum() or chr(c) in "_\n" else 32 for c in range(256))


def column(values: Iterable[object], kind: type = np.float32) -> Column:
    return np.fromiter(values, kind)


def numbered(items: Iterable[K]) -> tuple[list[K], Column]:
    """The distinct items, and each item's index in that list."""
    places: dict[K, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(places.__getitem__, items), np.int32)
    return list(places), ids


def blocks(lines: Sequence[str]) -> Iterator[str]:
    """Lines joined in blocks, each line after a line end. Blocks bound memory and let other threads run."""
    return (
        "\n" + "\n".join(lines[start : start + BLOCK_LINES]) for start in range(0, len(lines), BLOCK_LINES)
    )


def encoded(texts: Sequence[str]) -> tuple[Column, Column]:
    """Their bytes, with a line end after each, and the place of every line end."""
    data = np.frombuffer("\n".join([*texts, ""]).encode(), np.uint8)
    return data, np.flatnonzero(data == ord("\n"))


def edges(lines: Sequence[str]) -> tuple[Column, Column]:
    """The first and the last byte of each line. An empty one has line ends."""
    data, ends = encoded(lines)
    return data[np.concatenate([[0], ends[:-1] + 1])], data[ends - 1]


def matching(test: Callable[[str], object], texts: Iterable[str]) -> Column:
    return column(map(bool, map(test, texts)), bool)


def _split(text: str, word_bytes: bytes = WORD_BYTES) -> list[bytes]:
    return text.encode().translate(word_bytes).replace(b"\n", b" . ").split()


def long_words(spaced: bytes, length: int) -> list[bytes]:
    """The words of at least this length in a text of words and spaces. No object is made for the others."""
    data = np.frombuffer(spaced + b" ", np.uint8)
    kept = data != ord(" ")
    for _ in range(length - 1):  # Each word loses its last byte, until the short ones are gone.
        kept[:-1] &= kept[1:]
    for _ in range(length):  # The others grow back, and take the space after them.
        kept[1:] |= kept[:-1].copy()
    return bytes(data[kept]).split()


class Words:
    """Each word of some lines, as its index in `vocabulary` (`ids`) and its line (`rows`)."""

    def __init__(self, lines: Sequence[str], word_bytes: bytes = WORD_BYTES) -> None:
        distinct, ids = numbered(chain.from_iterable(_split(block, word_bytes) for block in blocks(lines)))
        self.vocabulary = b" ".join(distinct).decode().split(" ")[1:]  # The first is the line end.
        places = np.flatnonzero(ids)
        # What comes before a word is the earlier words, and one line end for each row up to its own.
        self.ids, self.rows = (ids[places] - 1).astype(np.intp), places - np.arange(1, len(places) + 1)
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
        shifts = np.cumsum(heights)[lines] - np.cumsum(heights[lines])
        longer.ids = self.ids[np.arange(len(longer.rows)) + shifts[longer.rows]]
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


def group_max(values: Column, groups: Column, size: int) -> Column:
    """By group, the highest of some values that are not negative."""
    best = np.zeros(size, values.dtype)
    np.maximum.at(best, groups, values)
    return best


def group_argmax(values: Column, groups: Column, size: int) -> Column:
    """By group, the last row that has its highest value."""
    rows = np.flatnonzero(values == group_max(values, groups, size)[groups])
    return group_max(rows, groups[rows], size)


def last_flagged(flags: Column) -> Column:
    """By row, the last row up to it that is flagged, or -1."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))


def top(values: Column, count: int) -> Column:
    """The rows with the highest values above zero; the earlier ones in a tie."""
    chosen = np.zeros(len(values), bool)
    chosen[np.argsort(-values, kind="stable")[:count]] = True
    return chosen & (values > 0)


def rank_in_group(flags: Column, groups: Column) -> Column:
    """For a flagged row, how many flagged rows of its group precede it."""
    rows = np.flatnonzero(flags)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    places = np.zeros(len(flags), np.int64)
    places[rows] = np.arange(len(rows)) - last_flagged(np.diff(groups[rows], prepend=-1) != 0)
    return places
