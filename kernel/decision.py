"""The whole life of one decision. Hooks, calls, replays and trials all go through `decide`."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Generic

from msgspec import Struct, structs, to_builtins

from jevk.kernel.allowing import SUGGEST_AFTER, times_approved
from jevk.kernel.effects import Confirm, Deny, Effect, Honours, Replace, Rewrite, degrade
from jevk.kernel.errors import JudgeError, NoJudge, StoreError, Unfit
from jevk.kernel.events import Compaction, Event, Message, ToolResult
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.point import Point, S, V
from jevk.kernel.questions import Usage
from jevk.kernel.records import FORMAT, NO_COST, Judgment, Source, TrialRecord, VerdictRecord
from jevk.kernel.settings import Mode
from jevk.kernel.tiers import Answers, consult

_RECORDED_PROBABILITIES = 20


class Decision(Struct, Generic[S, V], frozen=True):
    id: str
    point: Point[S, V]
    subject: S
    verdict: V
    effect: Effect | None  # What the point asks for.
    changed: bool  # A judge changed the effect that the rules alone would have had.
    rounds: tuple[Answers, ...]
    ms: float
    delivered: Effect | None = None  # What the host gets; in shadow, what it would have got.
    allow: tuple[str, ...] = ()  # The ids of the rules that would end this stop.
    record: Judgment | None = None  # None only for a trial whose judge was not asked.

    @property
    def failure(self) -> JudgeError | None:
        """Why a judge's answer is missing. For a hook point, having no fit judge is not a failure."""
        failures = (answers.failure for answers in self.rounds if answers.failure)
        usual = (Unfit, NoJudge) if self.point.events else ()
        return next((failure for failure in failures if not isinstance(failure, usual)), None)

    @property
    def judge(self) -> str:
        """The last judge that answered; empty when the rules decided."""
        return next((answers.judge.name for answers in reversed(self.rounds) if answers.judge), "")

    def as_json(self) -> dict[str, Any]:
        """The verdict as a caller gets it, with the ledger id as its receipt."""
        extra = {
            "judge": self.judge,
            "fallback": self.failure.code if self.failure else "",
            "receipt": self.id,
        }
        fields = {**to_builtins(self.verdict), **{key: value for key, value in extra.items() if value}}
        return {key: value for key, value in fields.items() if key != "rule" or value}


class Trigger(Struct, frozen=True, kw_only=True):
    """What asks for a decision: a host's event, a direct call, or a judge's trial."""

    subject: Callable[[], Any]
    judges: Callable[[], Sequence[Judge]]
    deadline: Deadline
    record: Callable[[Judgment], object]
    source: Source
    mode: Mode = Mode.ACTIVE
    event: Event | None = None  # None for a call.
    honours: Honours = ()
    # Has the last word on an effect that the host supports: returns it, or None to withhold it.
    deliver: Callable[[Effect], Effect | None] = lambda _: None
    trial_of: str = ""  # The id of the verdict that a judge on trial is compared with.


def decide(point: Point[S, V], trigger: Trigger) -> Decision[S, V] | None:
    """Subject, rules, judges, policy, effect, mode, record. None when there is nothing to decide."""
    started = time.perf_counter()
    point.deadline = trigger.deadline

    subject = trigger.subject()
    if subject is None:
        return None

    verdict = by_rules = point.rules(subject)

    rounds: list[Answers] = []
    judges = trigger.judges()
    if judges or not point.events:  # A tool reports why it has no answer, so it asks even with no judge.
        try:
            for questions in (point.questions, point.follow_up):
                ask = questions(subject, verdict)
                if ask and ask.questions:
                    rounds.append(answers := consult(judges, ask, trigger.deadline))
                    verdict = (point.policy(subject, verdict, answers) if answers else None) or verdict
        except Exception:
            if not point.events:
                raise
            # A bug in a hook point's questions or policy must not lose the verdict of its rules.
            verdict, rounds = by_rules, [Answers()]
            rounds[0].fail(JudgeError(f"The policy of {point.name} failed."))

    effect = point.effect(subject, verdict)
    changed = verdict is not by_rules and _differ(effect, point.effect(subject, by_rules))
    elapsed = (time.perf_counter() - started) * 1000
    decision = Decision(point.verdict_id, point, subject, verdict, effect, changed, tuple(rounds), elapsed)

    supported = degrade(effect, trigger.honours) if effect and trigger.event else None
    if isinstance(effect, Confirm | Deny):
        decision = structs.replace(decision, allow=_store_allow_rules(decision))
    if supported:
        decision = structs.replace(decision, delivered=trigger.deliver(_with_suggestion(supported, decision)))
    applied = trigger.mode is Mode.ACTIVE and decision.delivered is not None

    if not trigger.trial_of or decision.judge or decision.failure:
        judge = decision.judge or (judges[0].traits.name if trigger.trial_of else "")
        trigger.record(record := _record(decision, trigger, supported, applied, judge))
        decision = structs.replace(decision, record=record)
    return decision


def _with_suggestion(effect: Effect, decision: Decision[Any, Any]) -> Effect:
    kernel = decision.point.kernel
    times = times_approved(kernel.store, kernel.workspace_id, decision.allow) if decision.allow else 0
    if times < SUGGEST_AFTER:
        return effect
    hint = (
        f"The user has approved this {times} times, and can end the question with `jevk allow {decision.id}`."
    )
    return structs.replace(effect, text=f"{effect.text} {hint}")


def _differ(one: Effect | None, other: Effect | None) -> bool:
    """Two warnings in different words are the same effect; two different cuts are not."""
    return one != other if isinstance(one, Replace | Rewrite) else type(one) is not type(other)


def _record(
    decision: Decision[Any, Any], trigger: Trigger, supported: Effect | None, applied: bool, judge: str
) -> Judgment:
    point, event, kernel = decision.point, trigger.event, decision.point.kernel
    latest_first = decision.rounds[::-1]
    probabilities = [answer.p for answers in latest_first for answer in answers.values()]
    usage = sum((answers.usage for answers in latest_first), Usage())
    failure = decision.failure
    make = (
        partial(TrialRecord, of=trigger.trial_of)
        if trigger.trial_of
        else partial(VerdictRecord, mode=trigger.mode, applied=applied)
    )
    return make(
        v=FORMAT,
        id=decision.id,
        at=time_of(event),
        point=point.name,
        version=point.version,
        source=trigger.source,
        action=supported.action if supported else _action(decision),
        ms=round(decision.ms, 2),
        host=event.host if event else "",
        workspace=kernel.workspace_id,
        session=kernel.store.digest(event.session) if event else "",
        agent=kernel.store.digest(event.agent) if event and event.agent else "",
        event=kernel.store.digest(event.id) if event and event.id else "",
        rule=decision.verdict.rule,
        judge=judge,
        model=next((answers.model for answers in latest_first if answers.judge), ""),
        changed=decision.changed,
        fallback=failure.code if failure else "",
        probabilities=tuple(round(p, 3) for p in probabilities[:_RECORDED_PROBABILITIES]),
        tokens=usage.tokens,
        cost=usage.cost or NO_COST,
        unsupported=bool(event and decision.effect and not supported),
        saved=_saved_bytes(event, supported),
        subject=_store_description(decision) if (decision.effect and event) or not point.events else "",
        allow=decision.allow,
    )


def time_of(event: Event | None) -> float:
    return round((event and event.at) or time.time(), 3)


def _action(decision: Decision[Any, Any]) -> str:
    if decision.effect:
        return decision.effect.action
    if decision.point.events:
        return "pass"
    unanswered = decision.failure and not any(decision.rounds)
    return "unanswered" if unanswered else decision.point.action(decision.verdict)


def _store_description(decision: Decision[Any, Any]) -> str:
    """Keep what the verdict was about, for `jevk ledger show`, and return its id."""
    kernel = decision.point.kernel
    if kernel.site.keeps_subjects:
        with suppress(StoreError):
            description = decision.point.describe(decision.subject, decision.verdict)
            return kernel.store.keep_subject(description) if description else ""
    return ""


def _store_allow_rules(decision: Decision[Any, Any]) -> tuple[str, ...]:
    kernel = decision.point.kernel
    rules = dict.fromkeys(decision.point.allow_rules(decision.subject, decision.verdict))
    with suppress(StoreError):
        for rule in rules if kernel.site.keeps_subjects else ():
            kernel.store.keep_subject(rule)
    return tuple(map(kernel.store.digest, rules))


def _saved_bytes(event: Event | None, effect: Effect | None) -> int:
    """Bytes that an effect keeps out of the context, against what the host would have shown."""
    if isinstance(event, ToolResult) and isinstance(effect, Replace):
        shown = len(event.output.encode()) if event.shown is None else event.shown
        return shown - len(effect.text.encode())
    if isinstance(event, Compaction) and isinstance(effect, Rewrite):
        if effect.saved is not None:
            return effect.saved
        return _result_bytes(event.messages) - _result_bytes(effect.messages)
    return 0


def _result_bytes(messages: Sequence[Message]) -> int:
    return sum(len(result.text.encode()) for message in messages for result in message.results)
