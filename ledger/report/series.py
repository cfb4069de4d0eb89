"""What the charts need beyond the summary: figures by date, and judges' certainty beside outcomes."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from statistics import fmean

from jevk.kernel.point import Points
from jevk.ledger.reader import Entry, Ledger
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
        self._tally = tally
        for entry in Ledger(tally.ledger.folder).entries():
            if entry.acted and tally.chosen.admits(entry) and not superseded(entry, points):
                self._take(entry)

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

    def _take(self, entry: Entry) -> None:
        result, day = self._tally.results.get(entry.id, "unknown"), date.fromtimestamp(entry.at)
        if entry.kind == "verdict":
            self.verdicts[result][day] += 1
            if entry.saved and entry.at_stake:
                name = "saved" if entry.took_effect else "would have saved"
                self.saved[name][day] += entry.saved - self._tally.spent.get(entry.id, 0)
        if entry.answered and entry.probabilities and result != "unknown":
            sure = fmean(max(p, 1 - p) for p in entry.probabilities)
            band = min(int(sure * _CERTAINTY_BANDS), _CERTAINTY_BANDS - 1)
            self.certainty[entry.judge][band].append((sure, result == "confirmed"))
