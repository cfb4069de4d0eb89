"""Give one event to every point that listens, and collect what the host should do."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec import structs

from jevk.kernel.config.site import workspace_of
from jevk.kernel.core import Kernel, Work
from jevk.kernel.decision import Decision, Trigger, decide
from jevk.kernel.effects import (
    Alert,
    Checkpoint,
    Continue,
    Effect,
    Honours,
    Note,
    Notice,
    Replace,
    Save,
    can_act,
    signed,
)
from jevk.kernel.events import Acted, Event, ModelCall, SessionStart, ToolResult, TurnEnd
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.outcomes import OutcomeTracker
from jevk.kernel.point import Point, PointType
from jevk.kernel.session import Held, Kept, Session
from jevk.kernel.settings import Mode
from jevk.kernel.store import TrackingStore


def dispatch(kernel: Kernel, event: Event, honours: Honours, session: Session) -> list[Effect]:
    """What the host should do about an event. Shadow points, outcomes and trials run after the reply."""
    return [] if isinstance(event, ModelCall) else _Dispatcher(kernel, event, honours, session).run()


class _Dispatcher:
    def __init__(self, kernel: Kernel, event: Event, honours: Honours, session: Session) -> None:
        self._kernel, self._event, self._honours, self._session = kernel, event, honours, session
        self._outcomes = OutcomeTracker(kernel, session)
        self._record = partial(kernel.record, session=session)
        self._deadline = Deadline(kernel.site.config.deadlines.hook)  # For all the points together.
        self._after_reply: list[Work] = []
        with session.lock:
            self._history = session.history()
            if not (isinstance(event, ToolResult) and event.redelivered):
                session.add(event)
                self._after_reply.append(partial(self._outcomes.update, event))
            self._position = session.count

    def run(self) -> list[Effect]:
        kernel, event = self._kernel, self._event
        effects = self._held_effects()
        if kernel.saving and not (isinstance(event, ToolResult) and event.redelivered):
            with kernel.isolate_errors("workspace"):
                kernel.workspaces(event, False).observe()
        for point_type in kernel.plugins.listening(event):
            mode = kernel.site.options[point_type.name].mode
            if mode is Mode.OFF or (point_type.effects and not can_act(point_type.effects, self._honours)):
                continue
            if mode is Mode.SHADOW:
                self._after_reply.append(partial(self._run_point, point_type, event, Mode.SHADOW))
            elif effect := self._run_point(point_type, event, Mode.ACTIVE):
                effects += self._for_host(effect)
                if isinstance(effect, Replace) and isinstance(event, ToolResult):
                    event = structs.replace(event, output=effect.text, shown=None)
        kernel.runtime.after_reply(partial(self._run_all, self._after_reply))
        # Each replacement was made from the one before, so only the last is sent.
        replacements = [effect for effect in effects if isinstance(effect, Replace)]
        return [effect for effect in effects if not isinstance(effect, Replace)] + replacements[-1:]

    def _run_point(self, point_type: PointType, event: Event, mode: Mode) -> Effect | None:
        kernel, active = self._kernel, mode is Mode.ACTIVE
        with kernel.isolate_errors(point_type.name):
            if active:
                store = TrackingStore(kernel.store, self._note_original)
                point = point_type(kernel, store, kernel.workspaces(event, False))
            else:
                point = kernel.dry_run_point(point_type, event)
            trigger = Trigger(
                subject=partial(point.subject, event, self._history),
                judges=lambda: self._judges(point_type)[0] if active else (),
                deadline=self._deadline,
                record=self._record,
                source=kernel.runtime.source,
                mode=mode,
                event=event,
                honours=self._honours,
                deliver=partial(self._deliver, point, active),
            )
            if decision := decide(point, trigger):
                self._follow_up(decision, trigger)
                return decision.delivered
        return None

    def _deliver(self, point: Point[Any, Any], active: bool, effect: Effect) -> Effect | None:
        """Allow one push-back for each request, sign the effect, and note it in the session."""
        event, session = self._event, self._session
        if isinstance(effect, Save):
            return effect
        with session.lock:
            if isinstance(effect, Continue):
                earlier = session.history().acted(event.agent)
                pushed_back = any(each.applied and each.action == Continue.action for each in earlier)
                if pushed_back or (isinstance(event, TurnEnd) and event.continued):
                    return None
            session.add(
                Acted(point=point.name, action=effect.action, applied=active, agent=event.agent, id=event.id)
            )
        return signed(effect, point.verdict_id)

    def _for_host(self, effect: Effect) -> list[Effect]:
        """What goes into the reply now. A checkpoint, or a notice that cannot be shown yet, is held."""
        if isinstance(effect, Checkpoint):
            self._session.add(Held(effect.action, effect.text))
        if isinstance(effect, Alert):
            if Notice not in self._honours:
                self._session.hold_notice(effect.text)
            return [kind(effect.text) for kind in (Note, Notice) if kind in self._honours]
        return [] if isinstance(effect, Checkpoint | Save) else [effect]

    def _held_effects(self) -> list[Effect]:
        effects: list[Effect] = []
        starting = isinstance(self._event, SessionStart)
        compacted = isinstance(self._event, SessionStart) and self._event.source == "compact"
        for action, kind, due in ((Checkpoint.action, Note, compacted), (Notice.action, Notice, True)):
            if due and kind in self._honours and (text := self._session.held.get(action)):
                self._session.add(Held(action, ""))
                effects.append(kind(text))
        if starting and Notice in self._honours and (errors := self._kernel.site.errors):
            effects.append(Notice(f"jevk is using defaults in place of some of your settings. {errors[0]}"))
        return effects

    def _follow_up(self, decision: Decision[Any, Any], trigger: Trigger) -> None:
        """Queue the watch for a verdict's outcome, and the trials of its judges."""
        active = trigger.mode is Mode.ACTIVE
        if decision.delivered or isinstance(decision.effect, Notice):
            # After a checkpoint the host keeps its own history, just as it does in shadow.
            applied = active and not isinstance(decision.delivered, Checkpoint)
            self._after_reply.append(self._watch(decision, applied, self._position))
        tiers, on_trial = self._judges(type(decision.point))
        trials: list[Sequence[Judge]] = [[judge] for judge in on_trial]
        if tiers and not active:  # The host never waits for a judge in shadow.
            trials.append(tiers)
        for judges in trials:
            trial = partial(self._run_trial, decision, trigger, judges)
            self._after_reply.append(partial(self._kernel.runtime.in_background, trial))

    def _run_trial(self, verdict: Decision[Any, Any], trigger: Trigger, judges: Sequence[Judge]) -> None:
        kernel = self._kernel
        trial = structs.replace(
            trigger,
            subject=lambda: verdict.subject,
            judges=lambda: judges,
            deadline=Deadline(kernel.site.config.deadlines.trial),
            deliver=lambda _: None,
            trial_of=verdict.id,
        )
        with kernel.isolate_errors(verdict.point.name):
            decision = decide(kernel.dry_run_point(type(verdict.point), self._event), trial)
            if decision and (decision.judge or decision.failure):
                watch = self._watch(decision, False, self._session.count)
                kernel.runtime.after_reply(partial(self._run_all, [watch]))

    def _watch(self, decision: Decision[Any, Any], applied: bool, position: int) -> Work:
        return partial(self._outcomes.watch, decision, self._event, applied, range(self._position, position))

    def _judges(self, point_type: PointType) -> tuple[Sequence[Judge], Sequence[Judge]]:
        if point_type.asks:
            with self._kernel.isolate_errors("judges"):
                tiers, on_trial = self._kernel.judges(point_type)
                return self._permitted(tiers), self._permitted(on_trial)
        return (), ()

    def _permitted(self, judges: Sequence[Judge]) -> Sequence[Judge]:
        """Consent covers one workspace, so a session that has seen another gets only local judges."""
        local = [judge for judge in judges if not judge.traits.remote]
        if len(local) == len(judges):
            return judges
        folders = {event.cwd for event in self._history.events if event.cwd}
        return judges if set(map(workspace_of, folders)) <= {self._kernel.site.workspace} else local

    def _note_original(self, original: str) -> None:
        self._session.add(Kept((original,)))

    def _run_all(self, queue: list[Work]) -> None:
        for work in queue:  # It grows as shadow points add work of their own.
            with self._kernel.isolate_errors("outcomes"):
                work()
        queue.clear()  # The work refers back to this object, which would wait for the garbage collector.
