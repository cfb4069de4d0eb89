"""The life of one decision: rules, judges, policy, effect, record."""

import os
import time
from collections.abc import Sequence
from typing import Any, Generic

from msgspec import Struct, to_builtins

from jevk.kernel.effects import Effect, Replace, Rewrite
from jevk.kernel.errors import JudgeError, NoJudge, Unfit
from jevk.kernel.events import Compaction, Event, Message, ToolResult
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.point import Point, S, V
from jevk.kernel.questions import Usage
from jevk.kernel.records import FORMAT
from jevk.kernel.tiers import Answers, consult

_RECORDED_PROBABILITIES = 20


class Decision(Struct, Generic[S, V], frozen=True):
    id: str
    point: Point[S, V]
    subject: S
    verdict: V
    effect: Effect | None
    changed: bool  # By a judge, from what the rules alone would do.
    rounds: tuple[Answers, ...]
    ms: float

    @property
    def failure(self) -> JudgeError | None:
        """Why a judge's answer is missing. Having no fit judge is no failure of a hook point."""
        failures = (answers.failure for answers in self.rounds if answers.failure)
        usual = (Unfit, NoJudge) if self.point.events else ()
        return next((failure for failure in failures if not isinstance(failure, usual)), None)

    @property
    def judge(self) -> str:
        """The last judge that had a say; empty when the rules decided."""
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

    def _action(self) -> str:
        """A tool has no effect on a host, so its receipt holds what it told its caller."""
        if self.effect or self.point.events:
            return self.effect.action if self.effect else "pass"
        if self.failure and not any(self.rounds):
            return "unanswered"
        told = getattr(self.verdict, "action", "") or getattr(self.verdict, "status", "")
        return told if told and isinstance(told, str) else "pass"

    def facts(self) -> dict[str, Any]:
        """The fields of its record that do not depend on where it was made."""
        probabilities = [answer.p for answers in reversed(self.rounds) for answer in answers.values()]
        usage = sum((answers.usage for answers in self.rounds), Usage())
        return {
            "v": FORMAT,
            "id": self.id,
            "point": self.point.name,
            "version": self.point.version,
            "action": self._action(),
            "ms": round(self.ms, 2),
            "rule": self.verdict.rule,
            "judge": self.judge,
            "model": next((answers.model for answers in reversed(self.rounds) if answers.judge), ""),
            "changed": self.changed,
            "fallback": self.failure.code if self.failure else "",
            "probabilities": tuple(round(p, 3) for p in probabilities[:_RECORDED_PROBABILITIES]),
            "tokens": usage.tokens,
            **({"cost": usage.cost} if usage.cost else {}),
        }


def decide(
    point: Point[S, V], subject: S, judges: Sequence[Judge], deadline: Deadline, started: float = 0.0
) -> Decision[S, V]:
    """`started` is when work on the subject began, if that was earlier."""
    started = started or time.perf_counter()
    point.deadline = deadline
    verdict = ruled = point.rules(subject)
    rounds: list[Answers] = []
    if judges or not point.events:
        try:
            verdict = _judged(point, subject, ruled, judges, deadline, rounds)
        except Exception:
            if not point.events:
                raise
            # A fault in a hook point's questions or policy must not cost it the verdict of its rules.
            rounds = [Answers()]
            rounds[0].fail(JudgeError(f"The policy of {point.name} failed."))
    effect = point.effect(subject, verdict)
    changed = verdict is not ruled and _gist(effect) != _gist(point.effect(subject, ruled))
    elapsed = (time.perf_counter() - started) * 1000
    return Decision(os.urandom(6).hex(), point, subject, verdict, effect, changed, tuple(rounds), elapsed)


def _judged(
    point: Point[S, V],
    subject: S,
    verdict: V,
    judges: Sequence[Judge],
    deadline: Deadline,
    rounds: list[Answers],
) -> V:
    for questions in (point.questions, point.follow_up):
        ask = questions(subject, verdict)
        if ask and ask.questions:
            answers = consult(judges, ask, deadline)
            rounds.append(answers)
            if answers:
                verdict = point.policy(subject, verdict, answers) or verdict
    return verdict


def _gist(effect: Effect | None) -> object:
    """Two warnings in other words are the same effect; two different cuts are not."""
    return effect if isinstance(effect, Replace | Rewrite) else type(effect)


def saved(event: Event, effect: Effect | None) -> int:
    """Bytes that an effect keeps out of the context, against what the host would have shown."""
    if isinstance(event, ToolResult) and isinstance(effect, Replace):
        shown = len(event.output.encode()) if event.shown is None else event.shown
        return shown - len(effect.text.encode())
    if isinstance(event, Compaction) and isinstance(effect, Rewrite):
        return _result_bytes(event.messages) - _result_bytes(effect.messages)
    return 0


def _result_bytes(messages: Sequence[Message]) -> int:
    return sum(len(result.text.encode()) for message in messages for result in message.results)
