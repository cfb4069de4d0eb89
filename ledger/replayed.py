"""Add replayed sessions to the ledger, each verdict once however often its transcript is read."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec import structs

from jevk.kernel.config.site import Home
from jevk.kernel.records import NO_COST, OutcomeRecord, Record, TrialRecord, UsageRecord, VerdictRecord
from jevk.kernel.support.locks import locked
from jevk.ledger.reader import Entry, Ledger
from jevk.ledger.writer import append


class Recorder:
    """Make it before the replay starts: a later `at` is taken for the clock's, not the transcript's.

    A verdict's id is derived from its place in its session, so the same verdict gets the same id.
    """

    def __init__(self, home: Home) -> None:
        self._folder = home.ledger
        self._started = time.time() - 1
        self._turn: bytes | None = None
        self._ids: set[str] = set()
        self._outcomes: dict[str, tuple[float, str]] = {}
        self._moments: dict[tuple[object, ...], str] = {}
        self._live_sessions: set[tuple[str, str]] = set()
        self._live_events: set[str] = set()

    def add(self, records: Iterable[Record]) -> int:
        """Append what is new among one session's records, and give the number of verdicts in that."""
        with locked(self._folder / ".replay.lock") as lock:
            # Each addition leaves a token, so another replay's work shows as a token that is not ours.
            if os.pread(lock, 64, 0) != self._turn:
                for entry in Ledger(self._folder).entries():
                    self._learn(entry)
            self._turn = os.urandom(8).hex().encode()
            os.ftruncate(lock, 0)
            os.write(lock, self._turn)
            new = list(self._new(list(records)))
            if new:
                append(self._folder, new)
            return sum(isinstance(record, VerdictRecord) for record in new)

    def _learn(self, entry: Entry) -> None:
        if entry.kind == "outcome":
            self._outcomes[entry.of] = entry.at, entry.result
        elif entry.source == "replay":
            self._ids.add(entry.id)
            if entry.kind == "verdict":
                self._moments[_moment(entry)] = entry.id
        elif entry.source == "live":
            self._live_sessions.add((entry.session, entry.point))
            self._live_events.add(entry.event)

    def _new(self, records: Sequence[Record]) -> Iterator[Record]:
        ids = self._identify([record for record in records if isinstance(record, VerdictRecord)])
        for record in records:
            if isinstance(record, TrialRecord) and record.of in ids:
                ids[record.id] = _hash(ids[record.of], record.judge, record.model)
                record = structs.replace(record, of=ids[record.of])
            if isinstance(record, UsageRecord):
                ids[record.id] = record.id
            if record.id in ids and ids[record.id] not in self._ids:
                self._ids.add(ids[record.id])
                if isinstance(record, VerdictRecord):
                    self._moments[_moment(record)] = ids[record.id]
                    # A worker's pickle gives a zero that is not the default's own, and so would be written.
                    record = structs.replace(record, cost=record.cost or NO_COST)
                yield structs.replace(record, id=ids[record.id], at=self._date(record))
            elif isinstance(record, OutcomeRecord) and (of := ids.get(record.of)):
                # A transcript that has grown may settle what its earlier end left open.
                at, result = self._outcomes.get(of, (-1.0, ""))
                if record.result != result and (record.at > at or not self._date(record)):
                    self._outcomes[of] = record.at, record.result
                    yield structs.replace(record, id=f"{of}-o", of=of, at=self._date(record))

    def _date(self, record: Record) -> float:
        """Zero, which means undated, if its transcript gave no time."""
        return record.at if record.at < self._started else 0.0

    def _identify(self, verdicts: Sequence[VerdictRecord]) -> dict[str, str]:
        """The lasting id of each verdict that was not seen live."""
        # A resumed or forked session repeats its parent's events, with their times, under a new name.
        copied = any(verdict.event and _moment(verdict) in self._moments for verdict in verdicts)
        seen_live = any((verdict.session, verdict.point) in self._live_sessions for verdict in verdicts)
        inherited = [each.at for each in verdicts if each.event and each.event in self._live_events]
        live_until = 0.0 if seen_live else max(inherited, default=0.0)
        ids: dict[str, str] = {}
        places: Counter[tuple[object, ...]] = Counter()
        for verdict in verdicts:
            if (verdict.session, verdict.point) in self._live_sessions or verdict.at <= live_until:
                continue
            when = self._date(verdict)
            place = (verdict.point, verdict.version, verdict.session, verdict.event or when)
            places[place] += 1
            own = _hash(*place, places[place])
            ids[verdict.id] = (
                self._moments.get(_moment(verdict), own) if copied and own not in self._ids else own
            )
        return ids


def _moment(verdict: Entry | VerdictRecord) -> tuple[object, ...]:
    return verdict.point, verdict.version, verdict.event, verdict.at, verdict.action, verdict.saved


def _hash(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=6).hexdigest()
