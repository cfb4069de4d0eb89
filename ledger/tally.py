"""One pass over the ledger that sorts verdicts into groups, and keeps just enough to find their outcomes.

A million records pass through `Tally._take`, so all that can be done once a group is done there.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from typing import Any

from jevk.kernel.point import Points
from jevk.ledger.reader import EVERYTHING, JUDGMENTS, Filter, Ledger, Placed, Row

LATEST = 5
_OF_AND_RESULT = attrgetter("of", "result")


class Group:
    """Verdicts or trials that are alike in all but their figures."""

    def __init__(self, like: Row) -> None:
        self.like = like
        self.count = self.tokens = self.saved = 0
        self.cost = 0.0
        self.first = self.last = like.at
        self.ms: Counter[float] = Counter()
        self.latest: list[Row] = []
        self.ids: list[str] = []  # Of those that differ from doing nothing,
        self.times = array("d")  # and when each was made.
        self.tried: list[str] = []  # The verdicts that these trials are of.

    def add(self, rows: list[Row]) -> None:
        like = self.like
        self.count += len(rows)
        # Only a replay writes out of order.
        times = (
            [row.at for row in rows] if like.acted or like.source == "replay" else [rows[0].at, rows[-1].at]
        )
        self.first, self.last = min(self.first, min(times)), max(self.last, max(times))
        self.ms.update([row.ms for row in rows])
        if like.judge or like.fallback:
            self.tokens += sum([row.tokens for row in rows])
            self.cost += sum([row.cost for row in rows])
        if like.kind == "trial":
            self.tried += [row.of for row in rows]
        if like.acted:
            self.saved += sum([row.saved for row in rows])
            self.ids += [row.id for row in rows]
            self.times.fromlist(times)
        if like.action != "pass" and like.source != "call":
            self.latest = (self.latest + rows[-LATEST:])[-LATEST:]

    def since(self, start: float) -> list[str]:
        if not start:
            return self.ids
        return [name for name, at in zip(self.ids, self.times, strict=True) if at >= start]


class Tally:
    def __init__(self, ledger: Ledger, chosen: Filter = EVERYTHING) -> None:
        self.ledger, self.chosen = ledger, chosen
        self.records = 0
        self.results: dict[str, str] = {}  # By verdict id. The last word stands, and a label is last.
        self.spent: dict[str, int] = {}
        self._groups: dict[tuple[Any, ...], Group] = {}
        self._settled: dict[Group, tuple[Counter[str], int]] = {}
        self.changes = Ledger(ledger.folder).changes()
        for rows in ledger.batches(Placed if chosen.host or chosen.workspace else Row):
            if chosen != EVERYTHING:
                rows = [row for row in rows if row.kind not in JUDGMENTS or chosen.admits(row)]
            self._take(rows)
        self._unclaimed = self.results.copy()

    @cached_property
    def points(self) -> dict[str, list[Group]]:
        points = defaultdict(list)
        for group in self._groups.values():
            points[group.like.point].append(group)
        return dict(points)

    def settled(self, group: Group) -> tuple[Counter[str], int]:
        """A group's outcomes, and the bytes that recalls and reruns put back."""
        if group not in self._settled:
            # Taking each outcome out of a copy finds it and counts it once, in a single look-up.
            outcomes = Counter(filter(None, map(self._unclaimed.pop, group.ids, repeat(""))))
            spent = sum(map(self.spent.get, group.ids, repeat(0))) if group.saved else 0
            self._settled[group] = outcomes, spent
        return self._settled[group]

    def outcomes(self, ids: Collection[str]) -> Counter[str]:
        """An id counts once, so that a copied file adds no evidence."""
        return Counter(self.results[name] for name in self.results.keys() & ids)

    def _take(self, rows: Iterable[Row]) -> None:
        alike: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
        for r in rows:
            alike[
                r.kind, r.point, r.version, r.source, r.action, r.judge, r.model,
                r.changed, r.fallback, r.unsupported, r.applied,
            ].append(r)  # fmt: skip
        for key, members in alike.items():
            self.records += len(members)
            if key[0] in JUDGMENTS:
                if key not in self._groups:
                    self._groups[key] = Group(members[0])
                self._groups[key].add(members)
            elif key[0] in ("outcome", "label"):
                self.results.update(map(_OF_AND_RESULT, members))
                self.spent.update({row.of: row.spent for row in members if row.spent})


def superseded(row: Row, points: Points) -> bool:
    """A point's new version replays the same transcripts, which must not be added up twice."""
    return row.source == "replay" and row.point in points and row.version != points[row.point].version
