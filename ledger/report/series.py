"""What the report needs beyond the summary: figures by date, and judges' certainty beside outcomes."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from statistics import fmean

from jevk.kernel.effects import Save
from jevk.kernel.point import Points
from jevk.ledger.idset import IdSet, keys_of
from jevk.ledger.reader import Entry
from jevk.ledger.report.rules import RuleRow
from jevk.ledger.tally import Tally, superseded

_FEWEST_BARS, _MOST_BARS = 7, 45
_CERTAINTY_BANDS = 10


class Series:
    def __init__(self, tally: Tally, points: Points) -> None:
        self.verdicts: dict[str, Counter[date]] = defaultdict(Counter)  # By what came of them.
        self.saved: dict[str, Counter[date]] = defaultdict(Counter)
        # By judge and band: each verdict's certainty, and whether it was confirmed.
        self.certainty: dict[str, dict[int, list[tuple[float, bool]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self.rules: dict[tuple[str, str, str, bool], RuleRow] = {}
        self._tally, self._points = tally, points
        seen = IdSet(sum(len(group.all_ids) for groups in tally.points.values() for group in groups))
        for batch in tally.ledger.again().batches(Entry):
            entries = [each for each in batch if self._is_shown(each)]
            ids = [each.id for each in entries]
            for entry, result, new in zip(entries, tally.results(ids), seen.add(keys_of(ids)), strict=True):
                if new:
                    self._take(entry, result or "unknown")

    def periods(self) -> tuple[list[date], int]:
        """The first day of each bar, and the days in a bar."""
        days = [day for counts in self.verdicts.values() for day in counts]
        first = min(*days, max(days) - timedelta(_FEWEST_BARS - 1))
        span = (max(days) - first).days + 1
        width = 1 if span <= _MOST_BARS else 7 * -(-span // (7 * _MOST_BARS))
        return [first + timedelta(start) for start in range(0, span, width)], width

    def by_period(self, counts: Counter[date]) -> list[int]:
        starts, width = self.periods()
        sums = [0] * len(starts)
        for day, count in counts.items():
            sums[(day - starts[0]).days // width] += count
        return sums

    def _is_shown(self, entry: Entry) -> bool:
        shown = entry.acted or (entry.action == Save.action and entry.source != "call")
        return shown and self._tally.chosen.admits(entry) and not superseded(entry, self._points)

    def _take(self, entry: Entry, result: str) -> None:
        day = date.fromtimestamp(entry.at)
        if entry.kind == "verdict":
            key = (entry.point, entry.action, entry.rule, entry.took_effect)
            if key not in self.rules:
                self.rules[key] = RuleRow(entry, self._points)
            self.rules[key].add(entry, result)
        if entry.kind == "verdict" and entry.acted and entry.at:
            self.verdicts[result][day] += 1
            if entry.saved:
                name = "saved" if entry.took_effect else "would have saved"
                self.saved[name][day] += entry.saved - self._tally.spent(entry.id)
        if entry.answered and entry.probabilities and result != "unknown":
            sure = fmean(max(p, 1 - p) for p in entry.probabilities)
            band = min(int(sure * _CERTAINTY_BANDS), _CERTAINTY_BANDS - 1)
            self.certainty[entry.judge][band].append((sure, result == "confirmed"))
