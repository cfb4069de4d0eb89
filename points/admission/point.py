"""The declaration of `tool.admission`."""

import math
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from jevk.kernel.effects import Replace
from jevk.kernel.errors import StoreError
from jevk.kernel.events import SHELL_TOOLS, Event, ToolResult
from jevk.kernel.exam import Exam
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.questions import Ask, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Options
from jevk.kernel.support.text import one_line
from jevk.kernel.tiers import Answers
from jevk.points._shared.omission import regret
from jevk.points._shared.omission.markers import Gap, excerpt, note, size
from jevk.points._shared.omission.mentions import written
from jevk.points.admission.exempt import reason_to_pass
from jevk.points.admission.repeats import earlier_read

if TYPE_CHECKING:
    from jevk.points.admission.plan import Plan

MAX_BYTES, MAX_LINES = 16_000_000, 400_000  # More could not be read within a hook's deadline.
_SAVED_SHARE, _SAVED_BYTES = 0.25, 1500  # A view that saves less is not worth a possible recall.
_WATCHED_STEPS, _RECENT_EVENTS = 15, 200
# Tools whose output has a size that nobody chose.
_THINNED = (*SHELL_TOOLS, "mcp__*", "WebFetch", "WebSearch", "Agent", "Task", "TaskOutput", "BashOutput")


class AdmissionOptions(Options, frozen=True, kw_only=True):
    min_bytes: Annotated[int, Meta(ge=0, description="Shorter output is not thinned")] = 4000
    strictness: Annotated[
        float, Meta(gt=0, description="Higher keeps fewer of the lines that no rule requires")
    ] = 1.2
    skip: Annotated[
        tuple[str, ...], Meta(description="Tools whose output always passes whole, such as mcp__docs__*")
    ] = ()


class Output(Subject, frozen=True, kw_only=True):
    task: Annotated[str, Meta(description="What the agent is trying to do")] = ""
    tool: Annotated[str, Meta(description="A shell, web, subagent or MCP tool. Others pass whole")] = "Bash"
    command: Annotated[str, Meta(description="The shell command, or what another tool was asked")] = ""
    exit_code: Annotated[int | None, Meta(description="Its exit status, if known")] = None
    output: Annotated[str, Meta(description="stdout and stderr together")]
    shown: Annotated[int | None, Meta(description="Bytes that the host would show, if not all")] = None
    room: Annotated[int | None, Meta(description="The longest text that the host passes on")] = None
    repeats: Annotated[str, Meta(description="Where the same text already stands in the context")] = ""


class View(Verdict, frozen=True, kw_only=True):
    text: str
    original: str = ""  # For `jevk recall`.
    gaps: tuple[Gap, ...] = ()


class Admission(Point[Output, View]):
    """Thin long tool output to the lines that the agent needs. The rest can be recalled."""

    name = "tool.admission"
    version = 2
    events = (ToolResult,)
    tools = {ToolResult: (*_THINNED, "Read")}
    effects = (Replace,)
    asks = (Skill.REASON,)
    clue = regret.Dropped
    # A long run fills its window, and nobody waits on a recall.
    profiles = {"autonomous": {"min_bytes": 3000}}
    rule_names = {
        "failure": "a run that failed",
        "passed": "a run that passed",
        "clean-run": "a routine log",
        "search": "a listing, cut to what was asked",
        "listing": "a repetitive listing",
        "repeat": "the same read again",
        "folded-json": "repetitive JSON",
    }

    options: AdmissionOptions
    _plan: "Plan | None" = None
    _history = History()
    _event: ToolResult | None = None

    def subject(self, event: ToolResult, history: History) -> Output | None:
        length = size(event.output)
        if event.refused or length < self.options.min_bytes // 4 or _is_one_of(event.tool, self.options.skip):
            return None
        self._history, self._event = history, event
        command = _asked(event)
        repeats = self._earlier_copy(event, history, command)
        if not repeats and (length < self.options.min_bytes or not _is_one_of(event.tool, _THINNED)):
            return None
        return Output(
            task=history.request,
            tool=event.tool,
            command=command,
            exit_code=int(event.error) if event.exit_code is None else event.exit_code,
            output=event.output,
            shown=event.shown,
            room=event.max_replacement_chars,
            repeats=repeats,
        )

    def rules(self, subject: Output) -> View:
        if subject.repeats:
            same = f"it is the same as {subject.repeats} above"
            text = (
                f"[jevk shortened only this view: {same}. To see it again: jevk recall {self._id(subject)}]"
            )
            return self._stored(subject, text, "repeat")
        if rule := self._exempt(subject):
            return View(text=subject.output, rule=rule)
        from jevk.points.admission import json_folding
        from jevk.points.admission.plan import Plan

        in_json = json_folding.is_json(subject.output)
        if rule := reason_to_pass(subject.tool.lower(), subject.command, subject.output, in_json):
            return View(text=subject.output, rule=rule)
        from_shell = _is_one_of(subject.tool, SHELL_TOOLS)
        keywords = subject.task if from_shell else f"{subject.command} {subject.task}"
        if in_json:
            folded = json_folding.fold(subject.output, keywords, self._id(subject))
            if (
                folded
                and size(folded) < min(self._limit(subject, False), subject.room or math.inf)
                and subject.room != 0
            ):
                return self._stored(subject, folded, "folded-json")
            return View(text=subject.output, rule="json")
        self._plan = Plan(subject.output, keywords, subject.exit_code, from_shell)
        self._plan.choose(self.options.strictness, subject.shown or math.inf)
        return self._view(subject, self._plan)

    def questions(self, subject: Output, verdict: View) -> Ask | None:
        return self._plan.ask(subject.task, subject.command) if self._plan else None

    def policy(self, subject: Output, verdict: View, answers: Answers) -> View | None:
        return self._view(subject, self._plan) if self._plan and self._plan.revise(answers) else None

    def effect(self, subject: Output, verdict: View) -> Replace | None:
        return Replace(verdict.text) if verdict.original else None

    def describe(self, subject: Output, verdict: View) -> str:
        command = " ".join(subject.command[:400].split())[:80]
        return f"{size(subject.output):,} bytes to {size(verdict.text):,}: {command}\n\n{verdict.text}"

    def watch(self, subject: Output, verdict: View) -> regret.Dropped:
        event = self._event or ToolResult(tool=subject.tool, input={"command": subject.command})
        own = [each for each in self._history.events if each.agent == event.agent]
        earlier = map(regret.text_of, own[-_RECENT_EVENTS:])
        seen = "\n".join([verdict.text, subject.command, *self._history.requests, *earlier])
        calls = [regret.call_checksum(event.tool, event.input)]
        dropped = "" if subject.repeats else subject.output
        return regret.summarise(dropped, seen, [verdict.original], calls, _WATCHED_STEPS)

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        return regret.follow(watch, later)

    @classmethod
    def exam(cls) -> Exam[Any, Output, View]:
        from jevk.points.admission.exam import AdmissionExam

        return AdmissionExam()

    def _earlier_copy(self, event: ToolResult, history: History, command: str) -> str:
        """Where this text already stands in the context, in words. Empty if it does not."""
        # Only what the host shows whole can stand in for a later copy. A program's run is not a read.
        shown_whole = event.shown is None and not (event.error or event.exit_code or event.running)
        rule = reason_to_pass(event.tool.lower(), command, event.output, True)
        if not shown_whole or rule == "recalled" or (event.tool in SHELL_TOOLS and rule != "chosen"):
            return ""
        # A short part of a file is a closer look that the agent chose, so it is shown again.
        found = earlier_read(
            event, history, self.name, part=size(event.output) >= self.options.min_bytes // 2
        )
        if not found:
            return ""
        earlier, lines = found
        where = f"the result of `{one_line(f'{earlier.tool} {_asked(earlier)}', 200)}`"
        return f"lines {lines[0]}-{lines[1]} of {where}" if lines else where

    def _exempt(self, subject: Output) -> str:
        if not _is_one_of(subject.tool, _THINNED) or _is_one_of(subject.tool, self.options.skip):
            return "not-shell"
        if size(subject.output) < self.options.min_bytes:
            return "short"
        if size(subject.output) > MAX_BYTES or subject.output.count("\n") > MAX_LINES:
            return "too-large"
        return ""

    def _limit(self, subject: Output, failed: bool) -> float:
        """A view must be shorter than this."""
        whole = size(subject.output)
        limit = whole - max(_SAVED_SHARE * whole, min(_SAVED_BYTES, self.options.min_bytes))
        # The host's own cut might hide a failure, so only a failure's view may be longer than that cut.
        return limit if failed else min(limit, subject.shown or whole)

    def _view(self, subject: Output, plan: "Plan") -> View:
        gaps, repeats = plan.gaps(math.inf if subject.room is None else subject.room)
        lines = plan.layout.lines
        text = f"{note(self._id(subject))}\n{excerpt(lines, gaps, repeats=repeats)}"
        if not gaps or gaps[0] == (1, len(lines)) or size(text) > self._limit(subject, plan.failed):
            return View(text=subject.output, rule="dense")
        return self._stored(subject, text, plan.kind, tuple(gaps))

    def _id(self, subject: Output) -> str:
        return self.store.digest(subject.output)

    def _stored(self, subject: Output, text: str, rule: str, gaps: tuple[Gap, ...] = ()) -> View:
        try:
            return View(text=text, original=self.store.keep(subject.output), gaps=gaps, rule=rule)
        except StoreError:
            return View(text=subject.output, rule="not-stored")


def _is_one_of(tool: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(tool.lower(), pattern.lower()) for pattern in patterns)


def _asked(event: ToolResult) -> str:
    """The command, or the text of another tool's input."""
    return str(event.input.get("command", "")) if event.tool in SHELL_TOOLS else written(event.input)[:2000]
