"""Spend a budget of bytes on the lines of old results that the agent is likeliest to need."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from jevk.kernel.events import Message
from jevk.kernel.questions import Ask
from jevk.kernel.tiers import Answers
from jevk.points._shared.omission.columns import Column, group_argmax, rank_in_group
from jevk.points._shared.omission.keywords import keyword_scores
from jevk.points._shared.omission.line_table import LineTable
from jevk.points._shared.omission.markers import Gap, size, stub
from jevk.points._shared.omission.passages import Passages
from jevk.points._shared.omission.scorer import score
from jevk.points.compaction.exchanges import FILE, Exchange, superseded
from jevk.points.compaction.features import Features
from jevk.points.compaction.runs import read_runs

LINE_WEIGHTS = Path(__file__).with_name("lines.json")
NAME_WEIGHTS = Path(__file__).with_name("names.json")

# Values, where a line that is sure to be used has 1. Chosen on cross-validated runs.
_NAME, _ANY_NAME = 3.0, 0.0005
_RESULT_NAMES = 0.01  # Shared by the names of a result, so that its only one is not lost.
_CLOSING, _REPORT = 0.02, 0.02
_CAUSE = 0.05
_ROUTINE = 0.02  # A factor: the name of a test that passed is seldom wanted.
_REQUEST, _FOCUS, _FOCUS_FILE = 0.01, 10.0, 0.3
_JUDGED = 1.0
_MARKER_BYTES = 12
_BRIEF = 600  # Characters. The words of a longer request point everywhere, and only the scorer weighs them.


def table_of(exchanges: Sequence[Exchange]) -> LineTable:
    return LineTable([one.result.text for one in exchanges], size(stub("0" * 12, 10_000)) + 1)


class Plan:
    def __init__(
        self, messages: Sequence[Message], exchanges: Sequence[Exchange], fixed: Sequence[bool], focus: str
    ) -> None:
        """A result that is `fixed` stays as it is."""
        self._exchanges, self._table = exchanges, table_of(exchanges)
        dead = superseded(exchanges)
        causes, routine = read_runs(exchanges, dead, self._table)
        self._fixed, self._live = self._spread(fixed), ~self._spread(dead)
        self._features = features = Features(messages, exchanges, self._table)
        requests = [message.text for message in messages if message.role == "user" and message.text]
        self._task = "\n".join(dict.fromkeys([*requests[:1], *requests[-2:], focus]))
        brief = [text for text in requests[-1:] + requests[:1] if len(text) <= _BRIEF]
        chances = score(LINE_WEIGHTS, features.of_lines())
        reports = self._spread([one.call.tool in ("Agent", "Task") for one in exchanges])
        self._value = self._once((chances + _REPORT * reports) * features.open_lines * self._live)
        self._value += self._of_names(chances) + _CLOSING * self._closing()
        self._value = self._value * np.where(routine, _ROUTINE, 1) + _CAUSE * causes
        self._value += _REQUEST * self._matching(" ".join(brief)) * self._live
        self._value += _FOCUS * self._table.around(self._matching(focus), 1, 1) * (self._live + 0.01)
        if files := set(FILE.findall(focus)):
            named = [not files.isdisjoint(one.files) for one in exchanges]
            self._value += _FOCUS_FILE * self._spread(named) * self._live

    def gaps(self, budget: float) -> list[list[Gap]]:
        """Choose twice: the first choice shows which lines would cost a marker, and which would save one."""
        table = self._table
        first = table.fill(self._fixed, self._value / (table.bytes + _MARKER_BYTES // 2), budget)
        markers = 1 - np.roll(first, 1).astype(int) - np.roll(first, -1)
        costs = np.maximum(table.bytes + _MARKER_BYTES * markers, _MARKER_BYTES // 2)
        self._kept = table.fill(self._fixed, self._value / costs, budget)
        return table.gaps(self._kept)

    def ask(self, latest: str) -> Ask:
        """About the best of what was dropped. `latest` is the agent's last word on what it is doing."""
        table, lines = self._table, self._features.lines
        self._passages = Passages(table, ~self._kept & (self._value > 0), self._value)
        titles = [f"From {self._exchanges[table.text[rows[0]]].title}:" for rows in self._passages.rows]
        kept = "\n".join(compress(lines, self._kept))
        return self._passages.ask(lines, titles, task=self._task, latest=latest, kept=kept)

    def revise(self, answers: Answers) -> bool:
        """What the judge rescues takes the place of what was worth least. False if it rescues nothing."""
        needed, _ = self._passages.judged(answers)
        self._value += _JUDGED * needed
        return bool(needed.any())

    def _spread(self, flags: Sequence[bool]) -> Column:
        rows: Column = np.array(flags)[self._table.text]
        return rows

    def _once(self, values: Column) -> Column:
        """A line that is repeated counts once: where it stays anyway, or else where it is worth most."""
        rows = group_argmax(values + 1000 * self._fixed, self._features.ids, len(self._features.distinct))
        once = np.zeros(len(values))
        once[rows] = values[rows]
        return once

    def _of_names(self, chances: Column) -> Column:
        """Each name counts in the line that holds it most cheaply."""
        features, words = self._features, self._features.words
        worth = (score(NAME_WEIGHTS, features.of_names(chances)) + _ANY_NAME) * features.open_names
        fitness = (chances + words.total(worth)) * self._live / (self._table.bytes + 20) + 1000 * self._fixed
        rows = words.rows[group_argmax(fitness[words.rows], words.ids, len(worth))]
        results = self._table.text[rows]
        worth += (
            _RESULT_NAMES * features.open_names / np.bincount(results, features.open_names)[results].clip(1)
        )
        value: Column = _NAME * np.bincount(rows, worth, len(chances)) * self._live
        return value

    def _closing(self) -> Column:
        """The last lines of a run, so that a claim about it does not outlive its evidence."""
        runs = self._spread([one.result.error or one.runs_a_program for one in self._exchanges])
        worded = runs & (self._features.words.total(np.ones(len(self._features.words.vocabulary))) > 0)
        closing: Column = worded & (rank_in_group(worded[::-1], self._table.text[::-1])[::-1] < 2)
        return closing

    def _matching(self, words: str) -> Column:
        if not words:
            return np.zeros(len(self._fixed))
        return self._once(
            keyword_scores(self._features.distinct, words)[self._features.ids] * (self._live + 1) / 2
        )
