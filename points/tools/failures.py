"""`judge.failure` and `judge.attempts`: what to make of one failure, and of two in a row."""

from pathlib import PurePath
from typing import Annotated, Literal

from msgspec import Meta

from jevk.kernel.point import Subject
from jevk.kernel.questions import Ask, Noul
from jevk.kernel.settings import Probability
from jevk.kernel.tiers import Answers
from jevk.points.tools.completion import Task
from jevk.points.tools.tool import (
    MAX_EVIDENCE,
    BandOptions,
    Part,
    Tool,
    ToolVerdict,
    check_size,
    make_ask,
    signals,
)

_FAILURE_QUESTIONS = {
    "related_to_current_change": Noul("Was `failure` caused by the change described here?"),
    "likely_localized": Noul("Does `failure` point to one place in the code?"),
    "likely_preexisting": Noul("Would `failure` also happen without the change described here?"),
    "requirement_related": Noul("Does `failure` concern something that `task` asks for?"),
    "needs_deeper_reasoning": Noul("Is the cause of `failure` hard to see from its output?"),
    "same_as_previous_failure": Noul("Is `failure` the same fault as `previous_failure`?"),
}
_ATTEMPT_QUESTIONS = {
    "same_failure": Noul("Did `current_attempt` fail in the same way as `previous_attempt`?"),
    "same_strategy": Noul("Did `current_attempt` take the same approach as `previous_attempt`?"),
    "meaningful_new_evidence": Noul("Did `current_attempt` reveal something new about the cause?"),
    "meaningful_progress": Noul("Did `current_attempt` get further than `previous_attempt`?"),
    "reconsider_approach": Noul("Would another try along the lines of `current_attempt` fail too?"),
}


class Failure(Part, frozen=True, kw_only=True):
    command: str = ""
    exit_code: int | None = None
    summary: str = ""
    output: str = ""

    @classmethod
    def of(cls, given: "str | Failure") -> "Failure":
        return cls(output=given) if isinstance(given, str) else given

    @property
    def text(self) -> str:
        return f"{self.summary}\n{self.output}".strip()


class FailureInput(Subject, frozen=True, kw_only=True):
    failure: str | Failure
    task: str | Task = ""
    current_step: str = ""
    changed_files: tuple[str, ...] = ()
    diff_summary: str = ""
    previous_failure: str | Failure = ""


class FailureResult(ToolVerdict, frozen=True, kw_only=True):
    relationship: Literal["likely_related", "uncertain", "likely_unrelated"]
    scope: Literal["likely_local", "uncertain", "likely_broad"]
    escalation: Literal["elevated", "normal", "review"]
    kind: str  # By the rules, as are the next two.
    line: str = ""
    changed_files_named: tuple[str, ...] = ()
    signals: dict[str, float] = {}


class TriageOptions(BandOptions, frozen=True, kw_only=True):
    elevate_at: Annotated[Probability, Meta(description="needs_deeper_reasoning that elevates")] = 0.7


class Triage(Tool[FailureInput, FailureResult]):
    """Triage a failed test, build or command before investigating: its kind, whether your change caused
    it, and how local it is. It proposes no fix."""

    name = "judge.failure"
    profiles = {"autonomous": {"elevate_at": 0.55}}
    options: TriageOptions

    def prepare(self, given: FailureInput) -> None:
        check_size(MAX_EVIDENCE, "The evidence", given)
        failure = Failure.of(given.failure)
        run = {"output": failure.text, "command": failure.command, "exit_code": failure.exit_code}
        self._outcome = self.rules_of("tool.outcome", **run, error=failure.exit_code is None)
        text = failure.text
        self._named = tuple(path for path in given.changed_files if path and PurePath(path).name in text)

    def questions(self, given: FailureInput, verdict: FailureResult) -> Ask:
        unasked = "" if given.previous_failure else "same_as_previous_failure"
        return make_ask(
            given, {name: question for name, question in _FAILURE_QUESTIONS.items() if name != unasked}
        )

    def result(self, given: FailureInput, answers: Answers) -> FailureResult:
        found, bands = signals(answers, _FAILURE_QUESTIONS), self.options
        related, local, older, _, deep, _ = map(found.get, _FAILURE_QUESTIONS)
        is_local = bands.yes(local) and bands.no(older)
        return FailureResult(
            relationship="likely_related"
            if bands.yes(related)
            else "likely_unrelated"
            if bands.no(related)
            else "uncertain",
            scope="likely_local" if is_local else "likely_broad" if bands.no(local) else "uncertain",
            escalation="review" if deep is None else "elevated" if deep >= bands.elevate_at else "normal",
            kind=self._outcome.kind,
            line=self._outcome.line,
            changed_files_named=self._named,
            signals=found,
        )


class Attempt(Part, frozen=True, kw_only=True):
    failure: str | Failure
    hypothesis: str = ""
    approach: str = ""
    changed_files: tuple[str, ...] = ()
    diff_summary: str = ""


class AttemptsInput(Subject, frozen=True, kw_only=True):
    previous_attempt: Attempt
    current_attempt: Attempt
    task_goal: str = ""


class AttemptsResult(ToolVerdict, frozen=True, kw_only=True):
    status: Literal["progressing", "uncertain", "likely_stuck"]
    control_signal: Literal["continue", "review", "reassess", "escalate"]
    signals: dict[str, float] = {}
    reason: str = ""  # From the rules, where they decided.


class AttemptsOptions(BandOptions, frozen=True, kw_only=True):
    same_failure: Annotated[Probability, Meta(description="Needed for likely_stuck")] = 0.85
    same_strategy: Annotated[Probability, Meta(description="Needed for likely_stuck")] = 0.8
    new_strategy: Annotated[Probability, Meta(description="same_strategy up to which it is new")] = 0.4
    escalate_at: Annotated[Probability, Meta(description="reconsider_approach that escalates")] = 0.97


class Attempts(Tool[AttemptsInput, AttemptsResult]):
    """Compare two failed attempts: progressing, uncertain or likely_stuck. A failure that has moved on
    is progress."""

    name = "judge.attempts"
    action_field = "status"
    profiles = {"autonomous": {"escalate_at": 0.9}}
    options: AttemptsOptions

    def prepare(self, given: AttemptsInput) -> None:
        check_size(MAX_EVIDENCE, "The evidence", given)
        attempts = [_for_the_rules(given.previous_attempt), _for_the_rules(given.current_attempt)]
        self._ruled = self.rules_of("turn.stuck", task=given.task_goal, attempts=attempts)

    def questions(self, given: AttemptsInput, verdict: AttemptsResult) -> Ask:
        return make_ask(given, _ATTEMPT_QUESTIONS)

    def result(self, given: AttemptsInput, answers: Answers) -> AttemptsResult:
        found, bars = signals(answers, _ATTEMPT_QUESTIONS), self.options
        if not found and self._ruled.state != "unclear":
            status: Literal["likely_stuck", "progressing"] = (
                "likely_stuck" if self._ruled.state == "stuck" else "progressing"
            )
            return AttemptsResult(status=status, control_signal="review", reason=self._ruled.reason)
        if len(found) < len(_ATTEMPT_QUESTIONS):
            return AttemptsResult(status="uncertain", control_signal="review", signals=found)
        failure, strategy, evidence, progress, reconsider = found.values()
        if (
            failure >= bars.same_failure
            and strategy >= bars.same_strategy
            and bars.no(max(evidence, progress))
        ):
            urgent = reconsider >= bars.escalate_at
            return AttemptsResult(
                status="likely_stuck", control_signal="escalate" if urgent else "reassess", signals=found
            )
        moving = bars.yes(progress) or (bars.yes(evidence) and strategy <= bars.new_strategy)
        return AttemptsResult(
            status="progressing" if moving else "uncertain", control_signal="continue", signals=found
        )


def _for_the_rules(attempt: Attempt) -> dict[str, str]:
    failure = Failure.of(attempt.failure)
    approach = f"{attempt.approach}\n{attempt.diff_summary}".strip()
    return {"output": failure.text, "command": failure.command, "approach": approach}
