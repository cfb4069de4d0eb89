"""Choose the lines of one output: first what must stay, then what is likely enough for its bytes."""

import re
from itertools import chain, compress
from pathlib import Path

import numpy as np

from jevk.kernel.questions import Ask
from jevk.kernel.tiers import Answers
from jevk.points._shared.omission.columns import SPELLING, Column, Words, blocks, highest, score, top
from jevk.points._shared.omission.gaps import Gap
from jevk.points._shared.omission.passages import Passages
from jevk.points._shared.omission.pointing import pointed
from jevk.points.admission import evidence
from jevk.points.admission.features import features
from jevk.points.admission.layout import UNIT_LINES, Layout

WEIGHTS = Path(__file__).with_name("lines.json")

# Chosen on the development sets, cross-validated by project.
_OPTIONAL_SHARE = {
    "failure": 0.075,
    "clean-run": 0.2,
    "search": 0.2,
    "listing": 1.0,
}  # For lines not required.
_ODD_BYTES = 600  # For unusual lines beside a failure, in case it has a form that nothing here knows.
_ASKED_LINES = 12
_RARE_USES, _RARE_SHARE = 3, 0.01

_REPEAT_BYTES = 24  # That the marker of a repeat adds.
_FAILED_REQUEST = re.compile(r" [45]0\d\b")
_DIGITS = SPELLING.translate(bytes.maketrans(b"0123456789", b"1" * 10))


class Plan:
    def __init__(self, output: str, task: str, exit_code: int | None) -> None:
        self.layout = layout = Layout(output)
        self._sheet = layout.sheet
        self._routine = layout.having("passed", "progress")
        pointing = pointed(layout.plain, task)
        asked = top(pointing, _ASKED_LINES) & (pointing >= 0.6 * pointing.max())
        self.kind = self._kind(bool(exit_code), bool(asked.any()))
        self.failed = self.kind == "failure"
        self._kept = self._required = layout.with_headings(
            evidence.failures(layout)
            | evidence.diagnostics(layout, self.failed, bool(asked.any()))
            | evidence.ending(layout)
            | evidence.probes(layout)
            | evidence.records(layout, asked, listing=self.kind in ("search", "listing"))
        )
        self._worth = self._for_each_byte(self._need(pointing)) * layout.fresh
        self._oddness = self._odd() * layout.fresh * ~self._routine * (layout.block_lines == 1)

    def choose(self, strictness: float, spare: float) -> None:
        """Add each line whose share of the likely need is `strictness` times its share of the bytes.

        In a listing that the task does not point into, any line may be the one that is wanted,
        so only those go that are just like many others.
        """
        sheet, total = self._sheet, self._sheet.bytes.sum()
        limit = sheet.cost(self._required) + _OPTIONAL_SHARE[self.kind] * total
        if self.kind != "listing":
            limit = min(limit, spare)
            likely = self._worth * (self._worth * total > strictness)
            likely = np.maximum(likely, highest(likely, self.layout.parent, len(likely)))
            self._kept = sheet.fill(self._required, likely, limit)
        if self.failed:
            limit = min(spare, sheet.cost(self._kept) + _ODD_BYTES)
        self._kept = sheet.fill(self._kept, self._oddness, limit)
        if self.layout.is_git_log:  # A message is of no use without its hash.
            self._kept = self.layout.with_headings(self._kept)

    def ask(self, task: str, command: str) -> Ask:
        layout = self.layout
        open_rows = layout.fresh & ~(self._required | self._routine | layout.blank)
        self._passages = Passages(self._sheet, open_rows, self._worth + 1e-6 * self._oddness)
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
        gaps = self._sheet.gaps(kept)[0]
        spare = min(room - self._sheet.cost(kept), len(gaps) * _REPEAT_BYTES)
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
        """Past its limit the host would cut blindly, so there even required lines give way."""
        if self._sheet.cost(self._kept) <= room:
            return self._kept
        layout = self.layout
        telling = layout.having("failure", "crash", "message", "error")
        rank = 1 + 4 * evidence.ending(layout) + self._required * (1 + telling) + self._worth
        return self._sheet.fill(np.zeros_like(self._kept), self._kept * rank, room)

    def _kind(self, exited_badly: bool, asked: bool) -> str:
        layout = self.layout
        usual = (self._routine | layout.having("warning", "error")[layout.head]).mean() > 0.3
        run = usual or layout.roles["summary"].any()
        if exited_badly or layout.having("crash", "exit").any() or (run and layout.roles["failure"].any()):
            return "failure"
        return "clean-run" if run else "search" if asked else "listing"

    def _need(self, pointing: Column) -> Column:
        """Each line's share of what the agent is likely to need. The scorer knows most about failures."""
        chances = score(WEIGHTS, features(self.layout)) * ~self.layout.blank
        chances = np.maximum(0, chances - np.median(chances))  # What every line has says nothing.
        scored = chances / (chances.sum() or 1) * (1 if self.failed else 0.1)
        need: Column = scored + 0.3 * pointing / max(pointing.sum(), 30)
        return need

    def _for_each_byte(self, need: Column) -> Column:
        """A short block has one figure for all its lines, and a repeat passes its own to the first copy."""
        layout = self.layout
        unit = np.where(layout.block_lines <= UNIT_LINES, layout.head, self._sheet.rows)
        density = np.bincount(unit, need)[unit] / np.bincount(unit, self._sheet.bytes + 10)[unit]
        return np.maximum(density, highest(density, layout.source, len(need)))

    def _odd(self) -> Column:
        """Above zero for a line with a word, or a number of a length, that few other lines have."""
        marked = (
            _FAILED_REQUEST.sub(" status", block).split("\n")[1:] for block in blocks(self.layout.plain)
        )
        words = Words(list(chain.from_iterable(marked)), _DIGITS)
        hashes = words.each(lambda word: len(word) > 6 and not word.strip("1abcdef") and not word.isdigit())
        rare = words.counts <= max(_RARE_USES, _RARE_SHARE * len(self._sheet.rows))
        return words.total(rare * (1 - hashes) / words.counts)
