"""One pass over the ledger that sorts verdicts into groups, and keeps just enough to find their outcomes.

Millions of records pass through `Tally._take`, so all that can be done once for a group is done there.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import compress
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jevk.kernel.point import Points
from jevk.ledger.idset import IdSet, Keys, keys_of
from jevk.ledger.reader import EVERYTHING, JUDGMENTS, Filter, Ledger, Placed, Row

LATEST = 5
_RESULTS = ("", "regret", "confirmed", "unknown")
_CODES = {result: code for code, result in enumerate(_RESULTS)}
_OF = attrgetter("of")


class Group:
    """Verdicts or trials that are alike in all but their figures."""

    def __init__(self, like: Row) -> None:
        self.like = like
        self.count = self.tokens = self.saved = 0
        self.cost = 0.0
        self.first = self.last = like.at  # Zero if none of them has a date.
        self.ms = array("f")
        self.latest: list[Row] = []
        self._ids, self._times = array("q"), array("d")  # Of those that are not a pass; of those that acted.
        self._tried = array("q")

    @property
    def ids(self) -> Keys:
        """Of the verdicts that acted."""
        return self.all_ids if self.like.acted else self.all_ids[:0]

    @property
    def all_ids(self) -> Keys:
        """Of saves too."""
        return np.frombuffer(self._ids, np.int64)

    @property
    def tried(self) -> Keys:
        """The verdicts that these trials are of."""
        return np.frombuffer(self._tried, np.int64)

    def add(self, rows: list[Row]) -> None:
        like = self.like
        self.count += len(rows)
        in_session = like.action != "pass" and like.source != "call"
        # Only a replay writes out of order.
        times = [row.at for row in (rows if in_session or like.source == "replay" else (rows[0], rows[-1]))]
        first = min(times) or min(filter(None, times), default=0.0)
        self.first = min(filter(None, (self.first, first)), default=0.0)
        self.last = max(self.last, max(times))
        self.ms.fromlist([row.ms for row in rows])
        if like.judge or like.fallback:
            self.tokens += sum([row.tokens for row in rows])
            self.cost += sum([row.cost for row in rows])
        if like.kind == "trial":
            self._tried.extend(map(hash, map(_OF, rows)))
        if like.acted:
            self.saved += sum([row.saved for row in rows])
            self._times.fromlist(times)
        if in_session:
            self._ids.fromlist([hash(row.id) for row in rows])
            self.latest = (self.latest + rows[-LATEST:])[-LATEST:]

    def since(self, start: float) -> Keys:
        return self.ids[np.frombuffer(self._times) >= start] if start and self.like.acted else self.ids


class Tally:
    """A record counts once, however many files hold it."""

    def __init__(self, ledger: Ledger, chosen: Filter = EVERYTHING) -> None:
        self.ledger, self.chosen = ledger, chosen
        self.records = 0
        self.has_usage = False
        self.changes = ledger.changes()
        self._groups: dict[tuple[Any, ...], Group] = {}
        self._settled: dict[Group, tuple[Counter[str], int]] = {}
        self._outcome_ids, self._outcome_codes = array("q"), bytearray()
        self._spent: dict[int, int] = {}
        self._undone: set[str] = set()
        seen = IdSet(ledger.estimated_records())
        for rows in ledger.batches(Placed if chosen.host or chosen.workspace else Row):
            if chosen != EVERYTHING:
                rows = [row for row in rows if row.kind not in JUDGMENTS or chosen.admits(row)]
            new = seen.add(keys_of([row.id for row in rows]))
            self.records += int(new.sum())
            if not new.all():  # An outcome may be revised under the same id.
                rows = [row for row, fresh in zip(rows, new.tolist(), strict=True) if fresh or row.result]
            self._take(rows)

    @cached_property
    def points(self) -> dict[str, list[Group]]:
        points = defaultdict(list)
        for group in self._groups.values():
            points[group.like.point].append(group)
        return dict(points)

    def settled(self, group: Group) -> tuple[Counter[str], int]:
        """A group's outcomes, and the bytes that recalls and reruns put back."""
        if group not in self._settled:
            costly = np.fromiter(self._spent if group.saved else (), np.int64)
            spent = sum(compress(self._spent.values(), np.isin(costly, group.ids).tolist()))
            self._settled[group] = self.outcomes(group.ids), spent
        return self._settled[group]

    def outcomes(self, ids: Keys) -> Counter[str]:
        counts = np.bincount(self._codes(np.sort(ids)), minlength=len(_RESULTS)).tolist()
        return +Counter(dict(zip(_RESULTS[1:], counts[1:], strict=True)))

    def results(self, ids: Iterable[str]) -> list[str]:
        """The outcome of each verdict; empty where it has none."""
        return [_RESULTS[code] for code in self._codes(keys_of(ids)).tolist()]

    def spent(self, verdict: str) -> int:
        return self._spent.get(hash(verdict), 0)

    def undone(self, group: Group) -> int:
        """How many of its calls the user has put back with `jevk undo`."""
        undone, ids = keys_of(self._undone), group.all_ids
        parts = np.array_split(ids, len(ids) // 500_000 + 1) if len(undone) else []  # To bound memory.
        return sum(int(np.isin(part, undone).sum()) for part in parts)

    def _codes(self, ids: Keys) -> NDArray[np.uint8]:
        known, codes = self._sorted_outcomes
        if not len(known):
            return np.zeros(len(ids), np.uint8)
        # The last one written stands, and labels are read last.
        places = np.searchsorted(known, ids, side="right") - 1
        return np.where(known[places] == ids, codes[places], 0).astype(np.uint8)

    @cached_property
    def _sorted_outcomes(self) -> tuple[Keys, NDArray[np.uint8]]:
        ids = np.frombuffer(self._outcome_ids, np.int64)
        order = np.argsort(ids, kind="stable")
        return ids[order], np.frombuffer(self._outcome_codes, np.uint8)[order]

    def _take(self, rows: list[Row]) -> None:
        alike: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
        for r in rows:
            alike[
                r.kind, r.point, r.version, r.source, r.action, r.judge, r.model,
                r.changed, r.fallback, r.unsupported, r.applied,
            ].append(r)  # fmt: skip
        for key, members in alike.items():
            if key[0] in JUDGMENTS:
                if key not in self._groups:
                    self._groups[key] = Group(members[0])
                self._groups[key].add(members)
            elif key[0] == "usage":
                self.has_usage = True
            elif key[0] in ("outcome", "label"):
                self._outcome_ids.extend(map(hash, map(_OF, members)))
                self._outcome_codes.extend([_CODES[row.result] for row in members])
                self._spent.update({hash(row.of): row.spent for row in members if row.spent})
                self._undone.update([row.of for row in members if row.why == "undone"])


def superseded(row: Row, points: Points) -> bool:
    """A point's new version replays the same transcripts, which must not be added up twice."""
    return row.source == "replay" and row.point in points and row.version != points[row.point].version
