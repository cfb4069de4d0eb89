"""Spend a budget of bytes on the lines of old results that the agent is likeliest to need."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jevk.kernel.events import Message
from jevk.points.compaction.exchanges import Exchange
from jevk.points.compaction.features import Features
from jevk.points.omission.columns import Column, Sheet, score, winners
from jevk.points.omission.gaps import Gap, size, stub
from jevk.points.omission.pointing import pointed

LINE_WEIGHTS = Path(__file__).with_name("lines.json")
NAME_WEIGHTS = Path(__file__).with_name("names.json")

_NAME_WORTH, _ANY_NAME = 2.0, 0.002  # Against a line. Chosen on cross-validated runs.
_CLOSING_WORTH = 0.02
_FOCUS_WORTH = 10.0


def sheet_of(exchanges: Sequence[Exchange]) -> Sheet:
    return Sheet([one.result.text.split("\n") for one in exchanges], size(stub("0" * 12, 10_000)) + 1)


class Plan:
    def __init__(
        self, messages: Sequence[Message], exchanges: Sequence[Exchange], fixed: Sequence[bool], focus: str
    ) -> None:
        """A result that is `fixed` stays as it is."""
        self.sheet = sheet = sheet_of(exchanges)
        self._fixed = np.array(fixed)[sheet.text]
        features = Features(messages, exchanges, sheet)
        chances = score(LINE_WEIGHTS, features.of_lines())
        live = ~np.array(_superseded(exchanges))[sheet.text]
        value = self._of_lines(features, chances, live) + self._of_names(features, chances, live)
        value += _CLOSING_WORTH * self._closing(exchanges, features)
        if focus:
            value += _FOCUS_WORTH * sheet.around(pointed(features.lines, focus), 1, 1)
        self.worth = value / (sheet.bytes + 8)

    def gaps(self, budget: float) -> list[list[Gap]]:
        return self.sheet.gaps(self.sheet.fill(self._fixed, self.worth, budget))

    def _of_lines(self, features: Features, chances: Column, live: Column) -> Column:
        """A line that is repeated counts once: where it stays anyway, or else where it is likeliest."""
        rows = winners(chances * live + self._fixed, features.ids, len(features.distinct))
        value = np.zeros(len(chances))
        value[rows] = (chances * live * features.open_lines)[rows]
        return value

    def _of_names(self, features: Features, chances: Column, live: Column) -> Column:
        """Each name counts in the line that holds it most cheaply."""
        words = features.words
        worth = (score(NAME_WEIGHTS, features.of_names(chances)) + _ANY_NAME) * features.open_names
        fitness = (chances + words.total(worth)) * live / (self.sheet.bytes + 20) + self._fixed
        rows = words.rows[winners(fitness[words.rows], words.ids, len(worth))]
        value: Column = _NAME_WORTH * np.bincount(rows, worth, len(chances)) * live
        return value

    def _closing(self, exchanges: Sequence[Exchange], features: Features) -> Column:
        return np.zeros(len(features.lines))


def _superseded(exchanges: Sequence[Exchange]) -> list[bool]:
    return [False] * len(exchanges)
