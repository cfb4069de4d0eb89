"""Text as numpy arrays with one row for each line, so that a megabyte is scored in milliseconds.

This imports numpy, so points import it only when they have something to score.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]
K = TypeVar("K", bound=Hashable)

BLOCK_LINES = 4096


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
