"""`judge.completion`: which requirements does the work seem to cover?"""

from typing import Annotated, Any, Literal

from msgspec import Meta

from jevk.kernel.errors import InputError
from jevk.kernel.events import EDIT_TOOLS, Message
from jevk.kernel.point import Subject
from jevk.kernel.questions import Ask, Noul, Question
from jevk.kernel.support.validation import as_text
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import (
    MAX_ITEM,
    BandOptions,
    Part,
    Text,
    Tool,
    ToolVerdict,
    check_each_size,
    make_ask,
    signals,
    texts_by_id,
)

Status = Literal["appears_complete", "review_required", "incomplete"]
Requirements = Annotated[tuple[str | Text, ...], Meta(max_length=50)]

# The rules of turn.completion under which the work needs no further check. It lets more than these through.
_CHECKED = ("verified", "no-edits", "minor")
_REQUIREMENT_QUESTIONS = {
    "appears_satisfied": "Does the work shown meet this requirement?",
    "evidence_present": "Does a check or an observation shown here confirm this requirement?",
    "possible_gap": "Is some part of this requirement left undone?",
}
_TASK_QUESTIONS = {
    "scope_appropriate": Noul("Does the work shown keep to what `goal` asks for?"),
    "unresolved_requirement": Noul("Is something that `goal` asks for left undone?"),
}


class Task(Part, frozen=True, kw_only=True):
    goal: str
    requirements: Requirements = ()


class CompletionInput(Subject, frozen=True, kw_only=True):
    task: Annotated[str | Task, Meta(description="The goal")] = ""
    requirements: Requirements = ()
    implementation: Annotated[str | dict[str, Any], Meta(description="A diff, or what was changed")] = ""
    verification: Annotated[str | dict[str, Any], Meta(description="Output of tests and other checks")] = ""
    messages: Annotated[
        tuple[Message, ...], Meta(description="The turn, to see whether a check passed after the last edit")
    ] = ()


class RequirementStatus(Part, frozen=True, kw_only=True):
    id: str
    status: Status
    signals: dict[str, float] = {}


class CompletionResult(ToolVerdict, frozen=True, kw_only=True):
    status: Status
    requirements: tuple[RequirementStatus, ...] = ()
    signals: dict[str, float] = {}
    checks: str = ""  # What the rules make of the checks: verified, given, failing, stale, absent...
    reason: str = ""


class Completion(Tool[CompletionInput, CompletionResult]):
    """Check each requirement against the work and its checks: appears_complete, review_required or
    incomplete. appears_complete is not approval."""

    name = "judge.completion"
    version = 2
    action_field = "status"
    options: BandOptions

    def prepare(self, work: CompletionInput) -> None:
        task = work.task if isinstance(work.task, Task) else Task(goal=work.task)
        requests = [message.text for message in work.messages if message.role == "user" and message.text]
        self._goal = task.goal or "".join(requests[-1:])
        self._requirements = texts_by_id(
            (*task.requirements, *work.requirements) or [self._goal], "requirements"
        )
        if not all(text.strip() for text in self._requirements.values()):
            raise InputError(
                "The task or a requirement is empty.", "Give `task`, `requirements` or `messages`."
            )
        check_each_size(MAX_ITEM, "requirements", self._requirements)
        self._turn = self.rules_of("turn.completion", messages=work.messages) if work.messages else None
        shown = {self.check_status(as_text(work.verification))}
        # The whole object can only show a failure, by a count or a code. Its values can show more.
        if isinstance(work.verification, dict):
            parts = {self.check_status(as_text(part)) for part in work.verification.values() if part}
            shown = shown & {"failing"} | parts
        self._checks = self._turn.rule if self._turn else "given" if "given" in shown else "absent"
        if "failing" in shown:
            self._checks = "failing"

    def questions(self, work: CompletionInput, verdict: CompletionResult) -> Ask:
        edits = [call.input for message in work.messages for call in message.calls if call.tool in EDIT_TOOLS]
        state = {
            "goal": self._goal,
            "implementation": work.implementation or edits,
            "verification": work.verification or (self._turn and self._turn.checks),
        }
        questions: dict[str, Question] = {
            f"{key}:{name}": Noul(question, item=text)
            for key, text in self._requirements.items()
            for name, question in _REQUIREMENT_QUESTIONS.items()
        }
        return make_ask(state, questions | (_TASK_QUESTIONS if self._goal else {}))

    def result(self, work: CompletionInput, answers: Answers) -> CompletionResult:
        covered = tuple(self._covered(key, answers) for key in self._requirements)
        whole, statuses = signals(answers, _TASK_QUESTIONS), {each.status for each in covered}
        unresolved = whole.get("unresolved_requirement")
        in_scope = not self._goal or (
            self.options.no(unresolved) and self.options.yes(whole.get("scope_appropriate"))
        )
        checked = self._checks != "absent" and (not self._turn or self._turn.rule in _CHECKED)
        status: Status = "review_required"
        if (
            "incomplete" in statuses
            or self._checks in ("failing", "weakened")
            or self.options.yes(unresolved)
        ):
            status = "incomplete"
        elif statuses == {"appears_complete"} and in_scope and checked:
            status = "appears_complete"
        reason = self._turn.reason if self._turn else ""
        return CompletionResult(
            status=status, requirements=covered, signals=whole, checks=self._checks, reason=reason
        )

    def _covered(self, key: str, answers: Answers) -> RequirementStatus:
        found, bands = signals(answers, _REQUIREMENT_QUESTIONS, f"{key}:"), self.options
        satisfied, shown, gap = map(found.get, _REQUIREMENT_QUESTIONS)
        status: Status = "review_required"
        if bands.no(satisfied) or bands.yes(gap):
            status = "incomplete"
        elif bands.yes(satisfied) and bands.yes(shown) and bands.no(gap):
            status = "appears_complete"
        return RequirementStatus(id=key, status=status, signals=found)
