"""Choose lines within a budget of bytes, counting the markers that the gaps between them need."""

from collections.abc import Sequence

import numpy as np

from jevk.points._shared.omission.columns import Column, column, encoded
from jevk.points._shared.omission.markers import Gap, marker, size


class LineTable:
    """The lines of one or more texts, end to end, and what it costs to keep some of them."""

    def __init__(self, texts: Sequence[str], stub: int | Column) -> None:
        """`stub` is the size of the heading that a text gets when it is shortened."""
        heights = column((text.count("\n") for text in texts), np.int64) + 1
        self.starts = np.cumsum(heights) - heights
        self.text = np.repeat(np.arange(len(texts)), heights)  # By row, the text that it is from.
        self.rows = np.arange(len(self.text))
        self.top, self.bottom = self.starts[self.text], (self.starts + heights)[self.text]
        self.bytes = np.diff(encoded(texts)[1], prepend=-1)
        self._sizes = np.add.reduceat(self.bytes, self.starts)
        self._before = np.concatenate([[0], np.cumsum(self.bytes)])
        self._stub = stub
        self._windows: dict[tuple[int, int], tuple[Column, Column]] = {}

    def around(self, values: Column, before: int, after: int) -> Column:
        """The mean over a window that stays within the row's own text."""
        if (before, after) not in self._windows:
            low, high = self.rows - before, self.rows + after + 1
            self._windows[before, after] = np.maximum(low, self.top), np.minimum(high, self.bottom)
        low, high = self._windows[before, after]
        sums = np.zeros(len(values) + 1)
        values.cumsum(dtype=np.float64, out=sums[1:])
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
        """The gaps of each text. A text that would not get shorter has none."""
        starts, stops, savings = self._gaps(kept)
        worthwhile = (self._shortened(starts, stops, savings) < self._sizes)[self.text[starts]]
        starts, stops = starts[worthwhile], stops[worthwhile]
        found: list[list[Gap]] = [[] for _ in self.starts]
        top = self.top[starts]
        for text, first, last in np.stack([self.text[starts], starts - top + 1, stops - top], 1).tolist():
            found[text].append((first, last))
        return found

    def fill(self, kept: Column, value: Column, budget: float) -> Column:
        """Add the rows of highest value until the budget is spent. A row of value 0 is never added."""
        value = value * (self.bytes <= budget - self.cost(kept))  # Skip a row that can never fit.
        order = np.argsort(-value, kind="stable")[: np.count_nonzero(value > 0)]
        place = np.full(len(value), len(order))
        place[order] = np.arange(len(order))
        low, high = 0, len(order)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.cost(kept | (place < middle)) <= budget else (low, middle - 1)
        filled: Column = kept | (place < low)
        return filled

    def _gaps(self, kept: Column) -> tuple[Column, Column, Column]:
        """Where each gap starts and stops, and what it saves. One that saves nothing is not made."""
        opens, closes = np.empty_like(kept), np.empty_like(kept)
        opens[1:], closes[:-1] = kept[:-1], kept[1:]
        opens[self.starts] = closes[self.starts - 1] = True
        starts, stops = np.flatnonzero(opens & ~kept), np.flatnonzero(closes & ~kept) + 1
        top = self.top[starts]
        markers = size(marker(1, 1)) + 1 + _extra_digits(starts - top + 1) + _extra_digits(stops - top)
        savings = self._before[stops] - self._before[starts] - markers
        return starts[savings > 0], stops[savings > 0], savings[savings > 0]

    def _shortened(self, starts: Column, stops: Column, savings: Column) -> Column:
        sizes: Column = self._sizes + self._stub - np.bincount(self.text[starts], savings, len(self.starts))
        return sizes


def _extra_digits(numbers: Column) -> Column:
    tens: Column = np.log10(numbers).astype(np.int64)
    return tens
