"""The kernel: it routes events and calls to points, applies their modes, and records every verdict."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any

from msgspec import Struct, convert, structs

from jevk.kernel import shapes
from jevk.kernel.decision import Decision, decide, saved
from jevk.kernel.effects import Checkpoint, Continue, Effect, Honours, Note, Notice, Replace, degrade, signed
from jevk.kernel.errors import JevkError, StoreError, locate
from jevk.kernel.events import Acted, Event, SessionStart, ToolResult, TurnEnd
from jevk.kernel.judge import Bench, Deadline, Judge
from jevk.kernel.plugins import Plugins
from jevk.kernel.point import Point, PointType
from jevk.kernel.records import FORMAT, OutcomeRecord, Record, Source, TrialRecord, VerdictRecord
from jevk.kernel.session import Held, History, Session, Settled, Watch
from jevk.kernel.settings import Mode
from jevk.kernel.site import Site
from jevk.kernel.store import Store, Unwritten

Work = Callable[[], None]


def _now(work: Work) -> None:
    work()


class Driver(Struct, frozen=True, kw_only=True):
    """What differs between a resident, a replay and a single call."""

    source: Source = "live"
    later: Callable[[Work], None] = _now  # Runs work after the reply, in order.
    aside: Callable[[Work], None] = _now  # Runs judges on trial, in any order.
    record: Callable[[Record], None] | None = None  # In place of the `jevk_recorded` plugins.
    fault: Callable[[str], None] = lambda _: None  # Hears of a plugin that raised.


class _Occasion(Struct, frozen=True):
    """An event in its session."""

    event: Event
    honours: Honours
    session: Session
    history: History
    count: int


class Kernel:
    def __init__(self, site: Site, plugins: Plugins, store: Store, bench: Bench, driver: Driver) -> None:
        self.site = site
        self.plugins = plugins
        self.store = store
        self.bench = bench
        self._driver = driver
        self._unwritten = Unwritten(store)

    def call(
        self, name: str, subject: Any, deadline: Deadline | None = None, explicit: bool = False
    ) -> Decision[Any, Any]:
        """Decide now, whatever the mode. The subject is the point's own type, or JSON data for it.

        A hook point gets the judges of a live hook, unless a tool passes its call on as `explicit`.
        """
        kind = self.plugins.points.find(name)
        if not isinstance(subject, kind.subject_type()):
            subject = shapes.convert(subject, kind.subject_type())
        explicit = explicit or not kind.events
        limits = self.site.config.deadlines
        deadline = deadline or Deadline(limits.call if explicit else limits.hook)
        point = kind(self, self.store)
        decision = decide(point, subject, self.judges(kind, explicit)[0], deadline)
        facts = decision.facts() | {"v": FORMAT, "at": round(time.time(), 3), "workspace": self._workspace}
        self._record(VerdictRecord(**facts, source="call", mode=Mode.ACTIVE))
        if decision.rounds and not any(decision.rounds) and (failure := decision.rounds[-1].failure):
            return structs.replace(decision, verdict=point.unanswered(subject, decision.verdict, failure))
        return decision

    def handle(self, event: Event, honours: Honours, session: Session) -> list[Effect]:
        """What the host should do about an event. All that it need not wait for is done later."""
        with session.lock:
            history = session.history()
            session.add(event)
            now = _Occasion(event, honours, session, history, session.count)
        effects = self._held(now)
        afterwards: list[Work] = [partial(self._settle, now)]
        for kind in self.plugins.listening(type(event)):
            mode = self.site.options[kind.name].mode
            if mode is Mode.SHADOW:
                afterwards.append(partial(self._route, kind, mode, now, afterwards))
            elif mode is Mode.ACTIVE and (effect := self._route(kind, mode, now, afterwards)):
                effects.append(effect)
                if isinstance(effect, Replace) and isinstance(now.event, ToolResult):
                    now = structs.replace(
                        now, event=structs.replace(now.event, output=effect.text, shown=None)
                    )
        self._driver.later(lambda: self._finish(afterwards))
        return effects

    def judges(self, point: PointType, explicit: bool = False) -> tuple[Sequence[Judge], Sequence[Judge]]:
        """A point's tiers, and its judges on trial."""
        if not point.asks:
            return (), ()
        options = self.site.options[point.name]
        named = {judge.traits.name: judge for judge in self.bench(options.judges, explicit)}
        named |= {judge.traits.name: judge for judge in self.bench(options.trial, explicit)}
        tiers, trial = [], []
        for name, judge in named.items():
            unproven = not explicit and (point.judges_start_on_trial or judge.traits.on_trial)
            if not judge.traits.fit.isdisjoint(point.asks):
                on_trial = name not in options.promoted and (unproven or name in options.trial)
                (trial if on_trial else tiers).append(judge)
        return tiers, trial

    def _route(self, kind: PointType, mode: Mode, now: _Occasion, afterwards: list[Any]) -> Effect | None:
        with self._contained(kind.name):
            active = mode is Mode.ACTIVE
            point = kind(self, self.store if active else self._unwritten)
            subject = point.subject(now.event, now.history)
            if subject is None:
                return None
            tiers: Sequence[Judge] = ()
            trial: Sequence[Judge] = ()
            with self._contained("judges"):
                tiers, trial = self.judges(kind)
            decision = decide(
                point, subject, tiers if active else (), Deadline(self.site.config.deadlines.hook)
            )
            effect = self._apply(decision, now) if decision.effect else None
            applied = active and effect is not None
            with self._contained(kind.name):
                self._record(VerdictRecord(**self._facts(decision, now), mode=mode, applied=applied), now)
            afterwards.append(partial(self._watch, decision, now, applied, now.count))
            # Nobody waits for a judge in shadow, so there the tiers too are heard as a trial.
            for judges in [[judge] for judge in trial] + ([list(tiers)] if tiers and not active else []):
                afterwards.append(partial(self._driver.aside, partial(self._try, decision, judges, now)))
            return effect if active and not isinstance(effect, Checkpoint) else None
        return None

    def _apply(self, decision: Decision[Any, Any], now: _Occasion) -> Effect | None:
        """Fit the effect to the host, keep to one push-back a request, and mark it in the session."""
        assert decision.effect
        event, active = now.event, decision.point.store is self.store
        effect = degrade(decision.effect, now.honours)
        with now.session.lock:
            if isinstance(effect, Continue):
                marks = now.session.history().acted(event.agent)
                pushed = any(mark.applied and mark.action == Continue.action for mark in marks)
                if pushed or (isinstance(event, TurnEnd) and event.continued):
                    effect = None
            if effect is None:
                return None
            effect = signed(effect, decision.id)
            name = decision.point.name
            now.session.add(
                Acted(point=name, action=effect.action, applied=active, agent=event.agent, id=event.id)
            )
            if active and isinstance(effect, Checkpoint):
                now.session.add(Held(effect.action, effect.text))
        return effect

    def _held(self, now: _Occasion) -> list[Effect]:
        effects: list[Effect] = []
        compacted = isinstance(now.event, SessionStart) and now.event.source == "compact"
        for action, kind, due in ((Checkpoint.action, Note, compacted), (Notice.action, Notice, True)):
            if due and kind in now.honours and (text := now.session.held.get(action)):
                now.session.add(Held(action, ""))
                effects.append(kind(text))
        return effects

    def _finish(self, afterwards: list[Work]) -> None:
        for work in afterwards:  # It grows as points in shadow add their own.
            with self._contained("ledger"):
                work()

    def _try(self, verdict: Decision[Any, Any], judges: Sequence[Judge], now: _Occasion) -> None:
        with self._contained(verdict.point.name):
            point = type(verdict.point)(self, self._unwritten)
            decision = decide(point, verdict.subject, judges, Deadline(self.site.config.deadlines.trial))
            if decision.judge or decision.failure:
                facts = self._facts(decision, now) | {"judge": decision.judge or judges[0].traits.name}
                self._record(TrialRecord(**facts, of=verdict.id), now)
                self._driver.later(
                    lambda: self._finish([partial(self._watch, decision, now, False, now.session.count)])
                )

    def _watch(self, decision: Decision[Any, Any], now: _Occasion, applied: bool, count: int) -> None:
        """Follow a verdict from here on, and show it the events that came while its judge was busy."""
        clue = decision.point.watch(decision.subject, decision.verdict) if decision.effect else None
        if clue is not None:
            watch = Watch(decision.id, decision.point.name, now.event.agent, now.event.id, applied, clue)
            now.session.add(watch)
            for event in now.session.between(now.count, count):
                if not isinstance(event, Acted) and self._follow(watch, structs.replace(now, event=event)):
                    break

    def _settle(self, now: _Occasion) -> None:
        for watch in list(now.session.watches.values()):
            self._follow(watch, now)

    def _follow(self, watch: Watch, now: _Occasion) -> bool:
        kind = self.plugins.points.get(watch.point)
        outcome = None
        with self._contained(watch.point):
            if kind and kind.clue:
                if not isinstance(watch.clue, kind.clue):  # It was read back from the journal.
                    watch.clue = convert(watch.clue, kind.clue)
                outcome = kind(self, self._unwritten).outcome(watch, now.event)
                if outcome is None:
                    return False
        now.session.add(Settled(watch.id))
        if outcome:
            facts = {"v": FORMAT, "id": f"{watch.id}-o", "at": _time(now.event), "point": watch.point}
            self._record(OutcomeRecord(**facts, **structs.asdict(outcome), of=watch.id), now)  # type: ignore[arg-type]
        return True

    def _facts(self, decision: Decision[Any, Any], now: _Occasion) -> dict[str, Any]:
        event, digest = now.event, self.store.digest
        possible = degrade(decision.effect, now.honours) if decision.effect else None
        return decision.facts() | {
            "v": FORMAT,
            "at": _time(event),
            "source": self._driver.source,
            "host": event.host,
            "workspace": self._workspace,
            "session": digest(event.session),
            "event": digest(event.id) if event.id else "",
            "unsupported": decision.effect is not None and possible is None,
            "saved": saved(event, possible),
            "subject": self._describe(decision.point, decision) if decision.effect else "",
        }

    def _describe(self, point: Point[Any, Any], decision: Decision[Any, Any]) -> str:
        if self.site.config.store.subjects:
            with suppress(StoreError):
                return self.store.keep(point.describe(decision.subject, decision.verdict))
        return ""

    def _record(self, record: Record, now: _Occasion | None = None) -> None:
        if self._driver.record:
            self._driver.record(record)
            return
        for recorder in self.plugins.recorders:
            with self._contained("ledger"):
                if (notice := recorder(record, self)) and now:
                    now.session.add(Held(Notice.action, notice))

    @cached_property
    def _workspace(self) -> str:
        return self.store.digest(str(self.site.workspace))

    @contextmanager
    def _contained(self, culprit: str) -> Iterator[None]:
        """A plugin that raises is reported, and never stops the others or the host."""
        try:
            yield
        except Exception as error:
            cause = f"{error.code} ({locate(error)})" if isinstance(error, JevkError) else locate(error)
            self._driver.fault(f"{culprit}: {cause}")


def _time(event: Event) -> float:
    return round(event.at or time.time(), 3)
