"""The declaration of `tool.admission`."""

import math
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from jevk.kernel.effects import Replace
from jevk.kernel.errors import StoreError
from jevk.kernel.events import Event, ToolResult
from jevk.kernel.exam import Exam
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.questions import Ask, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Options
from jevk.kernel.tiers import Answers
from jevk.points._shared.omission import regret
from jevk.points._shared.omission.markers import Gap, excerpt, note, size
from jevk.points.admission.exempt import reason_to_pass

if TYPE_CHECKING:
    from jevk.points.admission.plan import Plan

MAX_BYTES, MAX_LINES = 16_000_000, 400_000  # More could not be read within a hook's deadline.
_SAVED_SHARE, _SAVED_BYTES = 0.25, 2500  # A view that saves less is not worth a possible recall.
_WATCHED_STEPS, _RECENT_EVENTS = 15, 200


class AdmissionOptions(Options, frozen=True, kw_only=True):
    min_bytes: Annotated[int, Meta(ge=0, description="Shorter output passes whole")] = 4000
    strictness: Annotated[
        float, Meta(gt=0, description="Higher keeps fewer of the lines that no rule requires")
    ] = 1.2


class Output(Subject, frozen=True, kw_only=True):
    task: Annotated[str, Meta(description="What the agent is trying to do")] = ""
    tool: Annotated[str, Meta(description="Only the output of Bash is thinned")] = "Bash"
    command: Annotated[str, Meta(description="The shell command")] = ""
    exit_code: Annotated[int | None, Meta(description="Its exit status, if known")] = None
    output: Annotated[str, Meta(description="stdout and stderr together")]
    shown: Annotated[int | None, Meta(description="Bytes that the host would show, if not all")] = None
    room: Annotated[int | None, Meta(description="The longest text that the host passes on")] = None


class View(Verdict, frozen=True, kw_only=True):
    text: str
    original: str = ""  # For `jevk recall`.
    gaps: tuple[Gap, ...] = ()


class Admission(Point[Output, View]):
    """Thin long shell output to the lines that the agent needs. The rest can be recalled."""

    name = "tool.admission"
    events = (ToolResult,)
    effects = (Replace,)
    asks = (Skill.REASON,)
    clue = regret.Dropped
    # A long run fills its window, and nobody waits on a recall.
    profiles = {"autonomous": {"min_bytes": 3000}}

    options: AdmissionOptions
    _plan: "Plan | None" = None
    _history = History()
    _agent = ""

    def subject(self, event: ToolResult, history: History) -> Output | None:
        if not event.command or event.refused or size(event.output) < self.options.min_bytes:
            return None
        self._history, self._agent = history, event.agent
        return Output(
            task=history.request,
            command=event.command,
            exit_code=int(event.error) if event.exit_code is None else event.exit_code,
            output=event.output,
            shown=event.shown,
            room=event.max_replacement_chars,
        )

    def rules(self, subject: Output) -> View:
        if rule := self._exempt(subject):
            return View(text=subject.output, rule=rule)
        from jevk.points.admission.plan import Plan

        self._plan = Plan(subject.output, subject.task, subject.exit_code)
        self._plan.choose(self.options.strictness, subject.shown or math.inf)
        return self._view(subject, self._plan)

    def questions(self, subject: Output, verdict: View) -> Ask | None:
        return self._plan.ask(subject.task, subject.command) if self._plan else None

    def policy(self, subject: Output, verdict: View, answers: Answers) -> View | None:
        return self._view(subject, self._plan) if self._plan and self._plan.revise(answers) else None

    def effect(self, subject: Output, verdict: View) -> Replace | None:
        return Replace(verdict.text) if verdict.gaps else None

    def describe(self, subject: Output, verdict: View) -> str:
        command = " ".join(subject.command[:400].split())[:80]
        return f"{size(subject.output):,} bytes to {size(verdict.text):,}: {command}\n\n{verdict.text}"

    def watch(self, subject: Output, verdict: View) -> regret.Dropped:
        lines = subject.output.split("\n")
        dropped = "\n".join(line for first, last in verdict.gaps for line in lines[first - 1 : last])
        own = [event for event in self._history.events if event.agent == self._agent]
        earlier = map(regret.text_of, own[-_RECENT_EVENTS:])
        seen = "\n".join([verdict.text, subject.command, *self._history.requests, *earlier])
        runs = [regret.call_checksum("Bash", {"command": subject.command})]
        return regret.summarise(dropped, seen, [verdict.original], runs, _WATCHED_STEPS)

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        return regret.follow(watch, later)

    @classmethod
    def exam(cls) -> Exam[Any, Output, View]:
        from jevk.points.admission.exam import AdmissionExam

        return AdmissionExam()

    def _exempt(self, subject: Output) -> str:
        if subject.tool.lower() != "bash":
            return "not-shell"
        if size(subject.output) < self.options.min_bytes:
            return "short"
        if size(subject.output) > MAX_BYTES or subject.output.count("\n") > MAX_LINES:
            return "too-large"
        return reason_to_pass(subject.command, subject.output)

    def _view(self, subject: Output, plan: "Plan") -> View:
        gaps, repeats = plan.gaps(math.inf if subject.room is None else subject.room)
        lines = plan.layout.lines
        text = excerpt(lines, gaps, repeats=repeats)
        whole = size(subject.output)
        limit = whole - max(_SAVED_SHARE * whole, min(_SAVED_BYTES, self.options.min_bytes))
        # The host's own cut might hide a failure, so only a failure's view may be longer than that cut.
        if not plan.failed:
            limit = min(limit, subject.shown or whole)
        if not gaps or gaps[0] == (1, len(lines)) or size(note("0" * 12)) + size(text) >= limit:
            return View(text=subject.output, rule="dense")
        try:
            original = self.store.keep(subject.output)
        except StoreError:
            return View(text=subject.output, rule="not-stored")
        return View(text=f"{note(original)}\n{text}", original=original, gaps=tuple(gaps), rule=plan.kind)
