"""One event's way through the points: modes, effects, trials and outcomes."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import convert, structs

from jevk.kernel.config.site import workspace_of
from jevk.kernel.decision import Decision, decide, saved
from jevk.kernel.effects import (
    Checkpoint,
    Continue,
    Effect,
    Honours,
    Note,
    Notice,
    Replace,
    can_act,
    degrade,
    signed,
)
from jevk.kernel.errors import StoreError
from jevk.kernel.events import Acted, Event, SessionStart, ToolResult, TurnEnd
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.point import PointType
from jevk.kernel.records import FORMAT, OutcomeRecord, Record, TrialRecord, VerdictRecord
from jevk.kernel.session import Held, Session, Settled, Watch
from jevk.kernel.settings import Mode
from jevk.kernel.store import DryRunStore

if TYPE_CHECKING:
    from jevk.kernel.core import Kernel, Work

Decided = Decision[Any, Any]


class Dispatcher:
    def __init__(self, kernel: "Kernel", event: Event, honours: Honours, session: Session) -> None:
        self._kernel, self._event, self._honours, self._session = kernel, event, honours, session
        self._unwritten = DryRunStore(kernel.store)
        self._deadline = Deadline(kernel.site.config.deadlines.hook)  # For all the points together.
        self._afterwards: list[Work] = []
        with session.lock:
            self._history = session.history()
            if not (isinstance(event, ToolResult) and event.redelivered):
                session.add(event)
                self._afterwards.append(self._settle)
            self._count = session.count

    def effects(self) -> list[Effect]:
        effects = self._held()
        event = self._event
        for kind in self._kernel.plugins.listening(type(event)):
            mode = self._kernel.site.options[kind.name].mode
            # A notice that the host cannot show still reaches the user through `jevk ledger`.
            if mode is Mode.OFF or (kind.effects and not can_act(kind.effects, (*self._honours, Notice))):
                continue
            if mode is Mode.SHADOW:
                self._afterwards.append(partial(self._shadow, kind, event))
                continue
            with self._kernel.isolate_errors(kind.name):
                if effect := self._decide(kind, event, Mode.ACTIVE):
                    effects.append(effect)
                if isinstance(effect, Replace) and isinstance(event, ToolResult):
                    event = structs.replace(event, output=effect.text, shown=None)
        self._kernel.runtime.after_reply(partial(self._finish, self._afterwards))
        # Each replacement was made from the one before, so the last holds them all.
        replaced = [effect for effect in effects if isinstance(effect, Replace)]
        return [effect for effect in effects if not isinstance(effect, Replace)] + replaced[-1:]

    def _decide(self, kind: PointType, event: Event, mode: Mode) -> Effect | None:
        kernel, active = self._kernel, mode is Mode.ACTIVE
        point = kind(kernel, kernel.store if active else self._unwritten)
        started = time.perf_counter()
        subject = point.subject(event, self._history)
        if subject is None:
            return None
        judges: tuple[Sequence[Judge], Sequence[Judge]] = (), ()
        with kernel.isolate_errors("judges"):
            judges = kernel.judges(kind)
        tiers, trial = map(self._permitted, judges)
        decision = decide(point, subject, tiers if active else (), self._deadline, started)
        effect = self._fit(decision, active)
        applied = active and effect is not None
        with kernel.isolate_errors(kind.name):
            self._record(VerdictRecord(**self._facts(decision, event), mode=mode, applied=applied))
        if effect or isinstance(decision.effect, Notice):
            # After a checkpoint the history is the host's own, as it is in shadow.
            followed = active and not isinstance(effect, Checkpoint)
            self._afterwards.append(partial(self._watch, decision, followed, self._count))
        # Nobody waits for a judge in shadow, so there the tiers too are heard as a trial.
        for heard in [[judge] for judge in trial] + ([list(tiers)] if tiers and not active else []):
            self._afterwards.append(
                partial(kernel.runtime.in_background, partial(self._try, decision, event, heard))
            )
        return None if isinstance(effect, Checkpoint) else effect

    def _permitted(self, judges: Sequence[Judge]) -> Sequence[Judge]:
        """Consent is for one workspace, and a session that has moved still holds what it saw elsewhere."""
        local = [judge for judge in judges if not judge.traits.remote]
        if len(local) == len(judges):
            return judges
        folders = {event.cwd for event in self._history.events if event.cwd}
        return judges if set(map(workspace_of, folders)) <= {self._kernel.site.workspace} else local

    def _shadow(self, kind: PointType, event: Event) -> None:
        with self._kernel.isolate_errors(kind.name):
            self._decide(kind, event, Mode.SHADOW)

    def _try(self, ruled: Decided, event: Event, judges: Sequence[Judge]) -> None:
        kernel = self._kernel
        with kernel.isolate_errors(ruled.point.name):
            point = type(ruled.point)(kernel, self._unwritten)
            decision = decide(point, ruled.subject, judges, Deadline(kernel.site.config.deadlines.trial))
            if decision.judge or decision.failure:
                facts = self._facts(decision, event)
                facts["judge"] = decision.judge or judges[0].traits.name
                self._record(TrialRecord(**facts, of=ruled.id))
                watch = partial(self._watch, decision, False, self._session.count)
                kernel.runtime.after_reply(partial(self._finish, [watch]))

    def _fit(self, decision: Decided, active: bool) -> Effect | None:
        """Fit the effect to the host, keep to one push-back a request, and mark it in the session."""
        event, session = self._event, self._session
        effect = degrade(decision.effect, self._honours) if decision.effect else None
        if effect is None:
            return None
        with session.lock:
            if isinstance(effect, Continue):
                marks = session.history().acted(event.agent)
                pushed = any(mark.applied and mark.action == Continue.action for mark in marks)
                if pushed or (isinstance(event, TurnEnd) and event.continued):
                    return None
            effect = signed(effect, decision.id)
            name = decision.point.name
            session.add(
                Acted(point=name, action=effect.action, applied=active, agent=event.agent, id=event.id)
            )
            if active and isinstance(effect, Checkpoint):
                session.add(Held(effect.action, effect.text))
        return effect

    def _held(self) -> list[Effect]:
        effects: list[Effect] = []
        compacted = isinstance(self._event, SessionStart) and self._event.source == "compact"
        for action, kind, due in ((Checkpoint.action, Note, compacted), (Notice.action, Notice, True)):
            if due and kind in self._honours and (text := self._session.held.get(action)):
                self._session.add(Held(action, ""))
                effects.append(kind(text))
        errors = self._kernel.site.errors
        if errors and isinstance(self._event, SessionStart) and Notice in self._honours:
            effects.append(Notice(f"jevk is using defaults in place of some of your settings. {errors[0]}"))
        return effects

    def _finish(self, afterwards: "list[Work]") -> None:
        for work in afterwards:  # It grows as points in shadow add their own.
            with self._kernel.isolate_errors("outcomes"):
                work()

    def _watch(self, decision: Decided, applied: bool, count: int) -> None:
        """Follow a verdict from here on, and show it the events that came while its judge was busy."""
        clue = decision.point.watch(decision.subject, decision.verdict) if decision.effect else None
        if clue is not None:
            watch = Watch(decision.id, decision.point.name, self._event.agent, self._event.id, applied, clue)
            self._session.add(watch)
            for event in self._session.between(self._count, count):
                if not isinstance(event, Acted) and self._follow(watch, event):
                    break

    def _settle(self) -> None:
        for watch in list(self._session.watches.values()):
            self._follow(watch, self._event)

    def _follow(self, watch: Watch, later: Event) -> bool:
        """True once the watch is over: it has an outcome, or its point is gone or has failed."""
        kind = self._kernel.plugins.points.get(watch.point)
        outcome = None
        with self._kernel.isolate_errors(watch.point):
            if kind and kind.clue:
                if not isinstance(watch.clue, kind.clue):  # It was read back from the journal.
                    watch.clue = convert(watch.clue, kind.clue)
                outcome = kind(self._kernel, self._unwritten).outcome(watch, later)
                if outcome is None:
                    return False
        self._session.add(Settled(watch.id))
        if outcome:
            found = structs.asdict(outcome)
            self._record(
                OutcomeRecord(
                    v=FORMAT, id=f"{watch.id}-o", at=_time(later), point=watch.point, of=watch.id, **found
                )
            )
        return True

    def _facts(self, decision: Decided, event: Event) -> dict[str, Any]:
        kernel = self._kernel
        possible = degrade(decision.effect, self._honours) if decision.effect else None
        described = ""
        if decision.effect and kernel.site.config.store.subjects:
            with suppress(StoreError):
                described = kernel.store.keep(decision.point.describe(decision.subject, decision.verdict))
        return decision.facts() | {
            **({"action": possible.action} if possible else {}),
            "at": _time(event),
            "source": kernel.runtime.source,
            "host": event.host,
            "workspace": kernel.workspace_id,
            "session": kernel.store.digest(event.session),
            "event": kernel.store.digest(event.id) if event.id else "",
            "unsupported": decision.effect is not None and possible is None,
            "saved": saved(event, possible),
            "subject": described,
        }

    def _record(self, record: Record) -> None:
        if notice := self._kernel.record(record):
            self._session.add(Held(Notice.action, notice))


def _time(event: Event) -> float:
    return round(event.at or time.time(), 3)
