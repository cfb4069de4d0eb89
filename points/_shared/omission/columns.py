"""Text as columns of numbers, a row to a line, so that a megabyte is scored in milliseconds.

This imports numpy, so points import it only when they have something to score.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from jevk.points._shared.omission.gaps import Gap, marker, size

Column = NDArray[Any]
K = TypeVar("K", bound=Hashable)

_BLOCK = 4096
# What each byte is read as: all that is no part of a word is a space.
SPELLING = bytes(c if c > 127 or chr(c).isalnum() or chr(c) in "_\n" else 32 for c in range(256))


def column(values: Iterable[float], kind: type = np.float32) -> Column:
    return np.fromiter(values, kind)


def numbered(items: Iterable[K]) -> tuple[list[K], Column]:
    """The distinct items, and each item's place among them."""
    places: dict[K, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(places.__getitem__, items), np.int32)
    return list(places), ids


def blocks(lines: Sequence[str]) -> Iterator[str]:
    """Lines joined a block at a time, each after a line end. This bounds memory and lets other threads in."""
    return ("\n" + "\n".join(lines[start : start + _BLOCK]) for start in range(0, len(lines), _BLOCK))


def _encoded(texts: Sequence[str]) -> tuple[Column, Column]:
    """Their bytes, with a line end after each, and the place of every line end."""
    data = np.frombuffer("\n".join([*texts, ""]).encode(), np.uint8)
    return data, np.flatnonzero(data == ord("\n"))


def edges(lines: Sequence[str]) -> tuple[Column, Column]:
    """The first and the last byte of each line. An empty one has line ends."""
    data, ends = _encoded(lines)
    return data[np.concatenate([[0], ends[:-1] + 1])], data[ends - 1]


def matching(test: Callable[[str], object], texts: Iterable[str]) -> Column:
    return column(map(bool, map(test, texts)), bool)


def _split(text: str, spelling: bytes = SPELLING) -> list[bytes]:
    return text.encode().translate(spelling).replace(b"\n", b" . ").split()


def words_of(text: str) -> set[str]:
    return {word.decode() for word in set(_split(text)) - {b"."}}


class Words:
    """Each word of some lines, as its place in `vocabulary` (`ids`) and the row that it stands in."""

    def __init__(self, lines: Sequence[str], spelling: bytes = SPELLING) -> None:
        distinct, ids = numbered(chain.from_iterable(_split(block, spelling) for block in blocks(lines)))
        self.vocabulary = b" ".join(distinct).decode().split(" ")[1:]  # The first is the line end.
        self.ids, self.rows = ids[ids > 0] - 1, np.cumsum(ids == 0, dtype=np.int32)[ids > 0] - 1
        self.counts = np.bincount(self.ids, minlength=len(self.vocabulary))
        self._height = len(lines)

    def each(self, value: Callable[[str], float]) -> Column:
        return column(map(value, self.vocabulary))

    def total(self, values: Column) -> Column:
        """By row, the sum of the values that its words have."""
        return np.bincount(self.rows, values[self.ids], self._height)

    def best(self, values: Column) -> Column:
        return highest(values[self.ids], self.rows, self._height)

    def first(self, values: Column) -> Column:
        """By row, the value of its first word."""
        firsts = np.zeros(self._height, values.dtype)
        leading = np.diff(self.rows, prepend=-1) > 0
        firsts[self.rows[leading]] = values[self.ids[leading]]
        return firsts


def highest(values: Column, groups: Column, size: int) -> Column:
    """By group, the highest of some values that are not negative."""
    best = np.zeros(size, values.dtype)
    np.maximum.at(best, groups, values)
    return best


def winners(values: Column, groups: Column, size: int) -> Column:
    """By group, the last row that has its highest value."""
    rows = np.flatnonzero(values == highest(values, groups, size)[groups])
    return highest(rows, groups[rows], size)


def since(flags: Column) -> Column:
    """By row, the last row up to it that is flagged, or -1."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))


def top(values: Column, count: int) -> Column:
    """The rows with the highest values above zero; the earlier ones in a tie."""
    chosen = np.zeros(len(values), bool)
    chosen[np.argsort(-values, kind="stable")[:count]] = True
    return chosen & (values > 0)


def ordinals(flags: Column, groups: Column) -> Column:
    """For a flagged row, how many flagged rows of its group precede it."""
    rows = np.flatnonzero(flags)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    places = np.zeros(len(flags), np.int64)
    places[rows] = np.arange(len(rows)) - since(np.diff(groups[rows], prepend=-1) != 0)
    return places


class Sheet:
    """The lines of one or more texts, end to end, and what it costs to keep some of them."""

    def __init__(self, texts: Sequence[str], stub: int) -> None:
        heights = column((text.count("\n") for text in texts), np.int64) + 1
        self.starts = np.cumsum(heights) - heights
        self.text = np.repeat(np.arange(len(texts)), heights)  # By row, the text that it is from.
        self.rows = np.arange(len(self.text))
        self.top, self.bottom = self.starts[self.text], (self.starts + heights)[self.text]
        self.bytes = np.diff(_encoded(texts)[1], prepend=-1)
        self._sizes = np.add.reduceat(self.bytes, self.starts)
        self._before = np.concatenate([[0], np.cumsum(self.bytes)])
        self._stub = stub

    def around(self, values: Column, before: int, after: int) -> Column:
        """The mean over a window that stays within the row's own text."""
        sums = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
        low, high = np.maximum(self.rows - before, self.top), np.minimum(self.rows + after + 1, self.bottom)
        means: Column = (sums[high] - sums[low]).astype(np.float32) / (before + after + 1)
        return means

    def overall(self, values: Column) -> Column:
        """The mean over the row's own text."""
        means: Column = np.bincount(self.text, values)[self.text] / (self.bottom - self.top)
        return means

    def cost(self, kept: Column) -> int:
        """Bytes in all, with markers and stubs."""
        return int(np.minimum(self._sizes, self._shortened(*self._gaps(kept))).sum())

    def gaps(self, kept: Column) -> list[list[Gap]]:
        """By text. There are none in a text that they would not make shorter."""
        starts, stops, savings = self._gaps(kept)
        worthwhile = (self._shortened(starts, stops, savings) < self._sizes)[self.text[starts]]
        starts, stops = starts[worthwhile], stops[worthwhile]
        found: list[list[Gap]] = [[] for _ in self.starts]
        top = self.top[starts]
        for text, first, last in np.stack([self.text[starts], starts - top + 1, stops - top], 1).tolist():
            found[text].append((first, last))
        return found

    def fill(self, kept: Column, worth: Column, budget: float) -> Column:
        """Add the rows of most worth, as far as the budget goes. A row of no worth is never added."""
        worth = worth * (self.bytes <= budget - self.cost(kept))  # One that cannot fit holds up no other.
        order = np.argsort(-worth, kind="stable")[: np.count_nonzero(worth > 0)]
        place = np.full(len(worth), len(order))
        place[order] = np.arange(len(order))
        low, high = 0, len(order)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.cost(kept | (place < middle)) <= budget else (low, middle - 1)
        filled: Column = kept | (place < low)
        return filled

    def _gaps(self, kept: Column) -> tuple[Column, Column, Column]:
        """Where each gap starts and stops, and what it saves. One that saves nothing is not made."""
        opens, closes = np.roll(kept, 1), np.roll(kept, -1)
        opens[self.starts] = closes[self.starts - 1] = True
        starts, stops = np.flatnonzero(opens & ~kept), np.flatnonzero(closes & ~kept) + 1
        top = self.top[starts]
        markers = size(marker(1, 1)) + 1 + _tens(starts - top + 1) + _tens(stops - top)
        savings = self._before[stops] - self._before[starts] - markers
        return starts[savings > 0], stops[savings > 0], savings[savings > 0]

    def _shortened(self, starts: Column, stops: Column, savings: Column) -> Column:
        sizes: Column = self._sizes + self._stub - np.bincount(self.text[starts], savings, len(self.starts))
        return sizes


def _tens(numbers: Column) -> Column:
    tens: Column = np.log10(numbers).astype(np.int64)
    return tens


class Scorer(msgspec.Struct, frozen=True):
    """A network of one hidden layer, as the scripts in tests/training write it."""

    format: int
    inputs: dict[str, list[float]]  # By feature, its weight in each hidden unit.
    bias: list[float]
    output: list[float]
    offset: float


def score(weights: Path, features: Mapping[str, Column]) -> Column:
    """A probability for each row."""
    names, inputs, bias, output, offset = _load(weights)
    logits = np.zeros(len(features[names[0]]))
    for start in range(0, len(logits), _BLOCK):
        rows = slice(start, start + _BLOCK)
        hidden = np.array([features[name][rows] for name in names], np.float32).T @ inputs + bias
        logits[rows] = np.maximum(hidden, 0) @ output + offset
    chances: Column = 1 / (1 + np.exp(-np.clip(logits, -30, 30)))
    return chances


@cache
def _load(weights: Path) -> tuple[list[str], Column, Column, Column, float]:
    scorer = msgspec.json.decode(weights.read_bytes(), type=Scorer)
    inputs = np.array(list(scorer.inputs.values()), np.float32)
    return list(scorer.inputs), inputs, column(scorer.bias), column(scorer.output), scorer.offset
