"""Spend a budget of bytes on the lines of a history that the agent is likeliest to need."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from jevk.kernel.events import Message
from jevk.kernel.questions import Ask
from jevk.kernel.tiers import Answers
from jevk.points._shared.omission.columns import Column, group_argmax, group_max, rank_in_group
from jevk.points._shared.omission.keywords import keyword_scores
from jevk.points._shared.omission.line_table import LineTable
from jevk.points._shared.omission.markers import Gap, size, stub
from jevk.points._shared.omission.passages import Passages
from jevk.points._shared.omission.scorer import score
from jevk.points.compaction.exchanges import FILE, superseded
from jevk.points.compaction.features import Features
from jevk.points.compaction.pieces import Piece
from jevk.points.compaction.runs import read_runs

LINE_WEIGHTS = Path(__file__).with_name("lines.json")
SHELL_LINE_WEIGHTS = Path(__file__).with_name("shell_lines.json")
NAME_WEIGHTS = Path(__file__).with_name("names.json")

# Values, where a line that is sure to be used has 1. Chosen on cross-validated runs.
_NAME, _SHELL_NAME, _ANY_NAME = 0.55, 1.0, 0.0002
_LONE_NAME = 0.3  # For the only name of a long result. It falls quickly with the number of names.
_CLOSING, _REPORT = 0.004, 0.001
_EVIDENCE = 0.5
_REQUEST, _FOCUS, _FOCUS_FILE = 0.002, 10.0, 0.3
_JUDGED = 1.0
# Factors. A line that an edit also holds is worth keeping in its file too, where it has its surroundings.
_ROUTINE, _IN_EDIT, _IN_PROSE = 0.02, 0.8, 0.1
# A compaction that nobody needs yet drops no line worth more than this a byte, and stops when the lines and
# names that the agent is expected to miss add up to the second number.
_SAFE_DENSITY, _MAX_RISK = 2e-5, 1.0
_MARKER_BYTES, _LONG_LINES = 12, 20
_BRIEF = 600  # Characters. The keywords of a longer request match too much, and only the scorer weighs them.


def table_of(pieces: Sequence[Piece]) -> LineTable:
    heading = size(stub("0" * 12, 10_000)) + 1
    return LineTable(
        [one.body for one in pieces], np.array([0 if one.earlier else heading for one in pieces])
    )


class Plan:
    def __init__(self, messages: Sequence[Message], pieces: Sequence[Piece], focus: str) -> None:
        self._pieces, self._table = pieces, table_of(pieces)
        self._features = features = Features(messages, pieces, self._table)
        dead = superseded([one.exchange for one in pieces if not one.is_edit])
        self._live = self._spread([one.is_edit or not dead[one.step] for one in pieces])
        self._fixed = self._spread([one.fixed for one in pieces])
        evidence, routine = read_runs(pieces, self._live, self._table)
        requests = [message.text for message in messages if message.role == "user" and message.text]
        self._task = "\n".join(dict.fromkeys([*requests[:1], *requests[-2:], focus]))
        # Once a turn is over its request has been served.
        served = messages[-1].role == "assistant" and not messages[-1].calls
        brief = [text for text in requests[-1:] + requests[:1] if len(text) <= _BRIEF and not served]
        chances = score(LINE_WEIGHTS, features.of_lines, features.long_lines)
        if features.shell_only:  # Such an agent edits by script, and quotes other lines than an Edit does.
            chances = np.sqrt(chances * score(SHELL_LINE_WEIGHTS, features.of_lines, features.long_lines))
        lines, names = self._of_lines(chances), self._of_names(chances)
        self._risk = lines * ~features.lasting_lines + names
        names = names * (_SHELL_NAME if features.shell_only else _NAME)
        reports = self._spread([one.exchange.call.tool in ("Agent", "Task") for one in pieces])
        self._value = lines + names + _REPORT * reports * (lines > 0) + _CLOSING * self._closing()
        self._value = self._value * np.where(routine, _ROUTINE, 1) + _EVIDENCE * evidence
        self._value += _REQUEST * self._matching(" ".join(brief)) * self._live
        self._value += _FOCUS * self._table.around(self._matching(focus), 1, 1) * (self._live + 0.01)
        if files := set(FILE.findall(focus)):
            named = [not files.isdisjoint(one.exchange.files) for one in pieces]
            self._value += _FOCUS_FILE * self._spread(named) * self._live

    def gaps(self, to_save: float) -> list[list[Gap]]:
        """Choose twice: the first choice shows which lines would cost a marker, and which would save one."""
        table = self._table
        budget = table.bytes.sum() - to_save
        first = table.fill(self._fixed, self._value / (table.bytes + _MARKER_BYTES // 2), budget)
        markers = 1 - np.roll(first, 1).astype(int) - np.roll(first, -1)
        costs = np.maximum(table.bytes + _MARKER_BYTES * markers, _MARKER_BYTES // 2)
        self._kept = table.fill(self._fixed, self._value / costs, budget)
        return table.gaps(self._kept)

    def safe_to_remove(self) -> float:
        """The bytes that can go with little risk of a regret: the least valuable, up to a total risk."""
        table = self._table
        density = np.where(self._fixed, np.inf, self._value / (table.bytes + _MARKER_BYTES // 2))
        order = np.argsort(density, kind="stable")
        kept = np.ones(len(order), bool)
        kept[order] = (np.cumsum(self._risk[order]) > _MAX_RISK) | (density[order] > _SAFE_DENSITY)
        return float(table.bytes.sum() - table.cost(kept))

    def ask(self, latest: str) -> Ask:
        """About the best of what was dropped. `latest` is the agent's last word on what it is doing."""
        table, lines = self._table, self._features.lines
        self._passages = Passages(table, ~self._kept & (self._value > 0), self._value)
        titles = [f"From {self._pieces[table.text[rows[0]]].exchange.title}:" for rows in self._passages.rows]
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
        """A repeated line counts once: in a result that stays anyway, or else where it is worth most."""
        features = self._features
        ranks = np.where(self._fixed, 1000 * ~features.in_edit, values)
        rows = group_argmax(ranks, features.ids, len(features.distinct))
        once = np.zeros(len(values))
        once[rows] = values[rows]
        return once

    def _of_lines(self, chances: Column) -> Column:
        features = self._features
        in_edit = group_max(features.in_edit & self._fixed, features.ids, len(features.distinct))[
            features.ids
        ]
        factor = np.where(in_edit, _IN_EDIT, np.where(features.lasting_lines, _IN_PROSE, 1))
        return self._once(chances * factor * self._live)

    def _of_names(self, chances: Column) -> Column:
        """Each name counts in the line that holds it most cheaply."""
        features, words = self._features, self._features.words
        worth = score(NAME_WEIGHTS, features.of_names(), features.open_names)
        worth += _ANY_NAME * features.open_names
        fitness = (chances + words.total(worth)) * self._live / (self._table.bytes + 20) + 1000 * self._fixed
        rows = words.rows[group_argmax(fitness[words.rows], words.ids, len(worth))]
        texts, table = self._table.text[rows], self._table
        counts = np.bincount(texts, features.open_names)[texts].clip(1)
        long = (table.bottom - table.top)[rows] >= _LONG_LINES
        worth += _LONE_NAME * features.open_names * np.where(long, 1, 0.02) / counts**3
        value: Column = np.bincount(rows, worth, len(chances)) * self._live
        return value

    def _closing(self) -> Column:
        """The last lines of each run, which often say how it ended."""
        runs = self._spread(
            [one.exchange.runs_a_program or one.exchange.result.error for one in self._pieces]
        )
        worded = runs & (np.bincount(self._features.words.rows, minlength=len(runs)) > 0)
        from_end = rank_in_group(worded[::-1], self._table.text[::-1])[::-1]
        closing: Column = worded * (from_end < 2) / (1 + 2 * from_end) * (0.2 + 0.8 * self._live)
        return closing

    def _matching(self, words: str) -> Column:
        if not words:
            return np.zeros(len(self._fixed))
        scores = keyword_scores(self._features.distinct, words)[self._features.ids]
        return self._once(scores * (self._live + 1) / 2)
