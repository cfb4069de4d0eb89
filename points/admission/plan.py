"""Choose the lines of one output: first what must stay, then what is likely enough for its bytes."""

from itertools import compress
from pathlib import Path

import numpy as np

from jevk.kernel.questions import Ask
from jevk.kernel.tiers import Answers
from jevk.points._shared.omission.columns import Column, group_max, top
from jevk.points._shared.omission.keywords import keyword_scores
from jevk.points._shared.omission.layout import UNIT_LINES, Layout
from jevk.points._shared.omission.markers import Gap
from jevk.points._shared.omission.passages import Passages
from jevk.points._shared.omission.scorer import score
from jevk.points.admission import required
from jevk.points.admission.features import features
from jevk.points.admission.rarity import rare_words

WEIGHTS = Path(__file__).with_name("lines.json")

# The share of the bytes for lines that no rule requires. Chosen on the development sets.
_OPTIONAL_SHARE = {"failure": 0.075, "passed": 0.02, "clean-run": 0.2, "search": 0.2, "listing": 1.0}
_RARE_BYTES = 600  # For unusual lines beside a failure, in case its cause has an unknown format.
_ASKED_LINES = 12
_LOG_SHARE, _DOCUMENT_GAP = 0.3, 8
_RARE_USES, _RARE_SHARE = 3, 0.01

_REPEAT_BYTES = 24  # A repeat's marker is this much longer than a plain one.


class Plan:
    def __init__(self, output: str, task: str, exit_code: int | None, from_shell: bool = True) -> None:
        self.layout = layout = Layout(output)
        self._table = layout.table
        self._routine = layout.with_role("passed", "progress")
        matches = keyword_scores(layout.plain, task)
        asked = top(matches, _ASKED_LINES) & (matches >= 0.6 * matches.max())
        self.kind = self._kind(bool(exit_code), bool(asked.any()))
        # A page or a report may quote a traceback or a summary. It is a log only if much of it is routine.
        self._is_document = not from_shell and self._routine.mean() < _LOG_SHARE
        if self._is_document:
            self.kind = "listing"
        if self.kind == "passed":
            asked &= top(matches, _ASKED_LINES // 3)
        self.failed = self.kind == "failure"
        self._kept = self._required = layout.with_headings(
            required.failures(layout)
            | required.diagnostics(layout, self.kind, bool(asked.any()))
            | required.ending(layout, self.kind == "passed")
            | required.debug_lines(layout)
            | required.records(layout, asked, listing=self.kind in ("search", "listing"))
        )
        self._value = self._need_per_byte(self._need(matches)) * layout.first_copy
        rarity = rare_words(layout.plain, max(_RARE_USES, _RARE_SHARE * len(layout.lines)))
        self._rarity = rarity * layout.first_copy * ~self._routine * (layout.block_lines == 1)

    def choose(self, strictness: float, spare: float) -> None:
        """Add each line whose share of the likely need is `strictness` times its share of the bytes.

        In a listing with no keyword of the task, any line may be the wanted one.
        There, only lines that look like many others are dropped.
        """
        table, total = self._table, self._table.bytes.sum()
        limit = table.cost(self._required) + _OPTIONAL_SHARE[self.kind] * total
        if self.kind != "listing":
            limit = min(limit, spare)
            likely = self._value * (self._value * total > strictness)
            likely = np.maximum(likely, group_max(likely, self.layout.parent, len(likely)))
            self._kept = table.fill(self._required, likely, limit)
        if self.failed:
            limit = min(spare, table.cost(self._kept) + _RARE_BYTES)
        self._kept = table.fill(self._kept, self._rarity, limit)
        if self._is_document:  # Prose and code have many plain lines, so only long runs of them go.
            self._kept |= _run_lengths(self._kept) < _DOCUMENT_GAP
        if self.layout.is_git_log:  # A message is of no use without its hash.
            self._kept = self.layout.with_headings(self._kept)

    def ask(self, task: str, command: str) -> Ask:
        layout = self.layout
        open_rows = layout.first_copy & ~(self._required | self._routine | layout.blank)
        self._passages = Passages(self._table, open_rows, self._value + 1e-6 * self._rarity)
        kept = "\n".join(compress(layout.plain, self._required))
        return self._passages.ask(layout.plain, task=task, command=command, kept=kept)

    def revise(self, answers: Answers) -> bool:
        """False if the answers change nothing."""
        needed, spare = self._passages.judged(answers)
        before = self._kept
        spare &= ~self.layout.blocks_with(before & ~spare & ~self.layout.blank)
        self._kept = before & ~spare | self.layout.with_headings(needed)
        return bool((self._kept != before).any())

    def gaps(self, room: float) -> tuple[list[Gap], dict[Gap, int]]:
        """The gaps; and for each that only repeats lines that are shown, the first of those."""
        kept = self._within(room)
        gaps = self._table.gaps(kept)[0]
        spare = min(room - self._table.cost(kept), len(gaps) * _REPEAT_BYTES)
        lines, repeats = self.layout.lines, dict[Gap, int]()
        for first, last in gaps:
            start, source = first - 1, int(self.layout.source[first - 1])
            stop = source + last - start
            shown = source < start and kept[source : min(stop, start)].all()
            if (
                shown
                and (len(repeats) + 1) * _REPEAT_BYTES <= spare
                and lines[source:stop] == lines[start:last]
            ):
                repeats[first, last] = source + 1
        return gaps, repeats

    def _within(self, room: float) -> Column:
        """The host cuts longer text at a fixed place, so even required lines are dropped to fit `room`."""
        if self._table.cost(self._kept) <= room:
            return self._kept
        layout = self.layout
        informative = layout.with_role("failure", "crash", "message", "error")
        rank = 1 + 4 * required.ending(layout, False) + self._required * (1 + informative) + self._value
        return self._table.fill(np.zeros_like(self._kept), self._kept * rank, room)

    def _kind(self, exited_badly: bool, asked: bool) -> str:
        layout = self.layout
        usual = (self._routine | layout.with_role("warning", "error")[layout.head]).mean() > _LOG_SHARE
        run = usual or layout.roles["summary"].any()
        if exited_badly or layout.with_role("crash", "exit").any() or (run and layout.roles["failure"].any()):
            return "failure"
        if required.summaries(layout).any():
            if required.reports_trouble(layout):
                return "failure"
            # A linter that exits with 0 was run for its warnings.
            if layout.roles["warning"].sum() <= max(3, (self._routine | layout.roles["summary"]).sum()):
                return "passed"
        return "clean-run" if run else "search" if asked else "listing"

    def _need(self, matches: Column) -> Column:
        """Each line's share of what the agent is likely to need. The scorer knows most about failures."""
        chances = score(WEIGHTS, features(self.layout), ~self.layout.blank)
        chances = np.maximum(0, chances - np.median(chances))  # Only the excess over a typical line counts.
        scored = chances / (chances.sum() or 1) * (1 if self.failed else 0.1)
        need: Column = scored + 0.3 * matches / max(matches.sum(), 30)
        return need

    def _need_per_byte(self, need: Column) -> Column:
        """The lines of a short block share one value. A repeated line passes its value to the first copy."""
        layout = self.layout
        unit = np.where(layout.block_lines <= UNIT_LINES, layout.head, self._table.rows)
        density = np.bincount(unit, need)[unit] / np.bincount(unit, self._table.bytes + 10)[unit]
        return np.maximum(density, group_max(density, layout.source, len(need)))


def _run_lengths(flags: Column) -> Column:
    """For each row, the length of the run of equal flags that it is in."""
    run = np.cumsum(np.diff(flags, prepend=flags[0]))
    lengths: Column = np.bincount(run)[run]
    return lengths
