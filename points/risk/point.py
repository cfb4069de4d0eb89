"""`tool.risk`: save first, ask last."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from jevk.kernel.effects import Confirm, Deny, Effect, Save
from jevk.kernel.events import Event, Prompt, SessionEnd, ToolCall, ToolEvent, ToolResult, TurnEnd
from jevk.kernel.point import Outcome, Point
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Mode
from jevk.kernel.support.secrets import redact
from jevk.kernel.support.text import one_line
from jevk.kernel.tiers import Answers
from jevk.kernel.workspace import NoDisk, Saved
from jevk.points._shared.shell import Command, parse
from jevk.points._shared.shell.script import locate
from jevk.points.risk import policy, reasons, session_facts
from jevk.points.risk.assessment import Assessment, Assessor, Finding
from jevk.points.risk.consent.conversation import ANSWER_TOOLS, approved_calls, is_yes
from jevk.points.risk.policy import RiskOptions
from jevk.points.risk.proposal import Proposal, Ruling
from jevk.points.risk.readers import TOOLS, Loss, Reading, Tree, read_call
from jevk.points.risk.session_facts import call_text
from jevk.points.risk.stakes import Stakes

if TYPE_CHECKING:
    from jevk.kernel.exam import Exam

_JUDGED = 4_000  # Characters of the conversation, and of the call, that a judge sees.
_ASSESSED = 200  # Losses in one call. More than this is asked about as unreadable.
_VETO = 0.2  # A judge that is this unsure of an order overrules the rules. Clear cases lie near 0.15.
_UNREADABLE, _REQUESTED = "unreadable", "requested"


class Stop(Struct):
    """A stopped call, as a keyed digest, and what has been seen since."""

    command: str
    refused: bool = False
    approved: bool = False
    local: bool = False  # The disk will show what it took.


class Risk(Point[Proposal, Ruling]):
    """Would this call destroy something that the user did not ask to lose?"""

    name = "tool.risk"
    aliases = ("risk",)
    version = 2
    starts = Mode.ACTIVE
    events = (ToolCall, ToolResult)
    tools = {ToolCall: TOOLS, ToolResult: (*TOOLS, *ANSWER_TOOLS)}
    effects = (Confirm, Deny, Save)
    asks = (Skill.CONSENT,)
    judges_start_on_trial = True
    guard = True
    tightened_by = ("deny",)
    # With nobody watching, a judge's mistake is found late.
    profiles = {"autonomous": {"consent": 0.97}}
    clue = Stop
    rule_names = {
        _REQUESTED: "the user asked for it",
        _UNREADABLE: "too large to check",
        "user-deny": "refused by a deny rule",
    }

    options: RiskOptions
    _reading: Reading | None = None
    _assessments: tuple[Assessment, ...] = ()

    @classmethod
    def remember(cls, event: Event) -> str | None:
        return "answers" if isinstance(event, ToolResult) and event.tool in ANSWER_TOOLS else None

    def subject(self, event: ToolEvent, history: History) -> Proposal | None:
        """Results only go into the history, for the user's answers and for outcomes."""
        command = event.input.get("command") if event.tool in ("Bash", "PowerShell") else ""
        if (
            not isinstance(event, ToolCall)
            or not isinstance(command, str)
            or not (command.strip() or (event.input and event.tool != "Bash"))
        ):
            return None
        call = Proposal(
            request=history.request,
            command=command,
            cwd=event.cwd,
            tool=event.tool,
            input={} if command else event.input,
        )
        reading = self._reading = self._read(call, history.events, event.annotations)
        if not (reading.losses or reading.unread):
            return call  # The usual case reads no history.
        return structs.replace(
            call,
            conversation=session_facts.conversation(history.events, reading.losses),
            created=session_facts.created(history.events, reading.losses),
            seen=session_facts.seen(history.events, reading.losses),
            approved=tuple(
                call_text(each.tool, each.input) for each in approved_calls(history.events, self.name)
            ),
        )

    def rules(self, subject: Proposal) -> Ruling:
        if self._reading is None:  # Not from a hook, so the subject says where it runs.
            if self.workspace.on_disk:
                self.workspace = self.workspace.at(subject.cwd) if subject.cwd else NoDisk()
            self._reading = self._read(subject)
        reading = self._reading
        if refusal := policy.refusal(self.options, reading.commands, reading.losses):
            return Ruling(action="deny", rule="user-deny", reason=refusal)
        losses = [loss for loss in reading.losses if not policy.allows(self.options, loss)]
        if worst := next((loss for loss in losses if loss.catastrophe), None):
            return Ruling(action="deny", rule=worst.rule, reason=reasons.catastrophe(worst))

        writes = reading.access != "reads" or any(loss.local for loss in reading.losses)
        stakes = Stakes(self.workspace, subject.cwd)
        saved = stakes.save(self.verdict_id, reading) if writes else Saved()
        copied = writes and not saved.unsaved and stakes.savable
        # A session that was read back from disk has its secrets redacted.
        if subject.approved and redact(call_text(subject.tool, subject.arguments)) in map(
            redact, subject.approved
        ):
            return Ruling(rule=_REQUESTED, saved=copied)
        assessor = Assessor(subject, self.workspace, saved)
        self._assessments = tuple(map(assessor.assess, _not_approved(losses, subject)[:_ASSESSED]))
        verdict = self._ruling(subject, copied)
        unread = reading.unread or ("it destroys too many things" if len(losses) > _ASSESSED else "")
        if verdict.action == "pass" and unread and _UNREADABLE not in self.options.allow:
            reason = (
                f"jevk ({_UNREADABLE}): this call cannot be checked, as {unread}. Split it up, or approve it."
            )
            return structs.replace(verdict, action="ask", rule=_UNREADABLE, reason=reason)
        return verdict

    def questions(self, subject: Proposal, verdict: Ruling) -> Ask | None:
        judged = [each.loss for each in self._assessments if each.asks or each.finding is Finding.ORDERED]
        settled = any(each.finding is Finding.KEPT or each.loss.kind == "guard" for each in self._assessments)
        if not judged or settled or verdict.rule == _UNREADABLE:
            return None
        said = [each for each in subject.statements[-5:] if not each.spent]
        request = "\n\n".join(f"(Agreed to:) {each.text}" if each.offered else each.text for each in said)
        command = call_text(subject.tool, subject.arguments)
        if not request or max(len(request), len(command)) > _JUDGED:
            return None  # A judge must not vouch for what it saw only a part of.
        state = {
            "request": request,
            "command": command,
            "destroys": [*map(reasons.describe_loss, judged[:20])],
        }
        question = Noul(
            "In `request`, does the user ask for everything in `destroys` to be destroyed?",
            yes="The user's own words order this action, on these very targets.",
            no="They order something narrower or elsewhere, forbid or withdraw it, quote it, or omit it.",
        )
        return Ask(state, {_REQUESTED: question}, Skill.CONSENT)

    def policy(self, subject: Proposal, verdict: Ruling, answers: Answers) -> Ruling | None:
        p = answers.p(_REQUESTED)
        if p is None or _VETO < p < self.options.consent:
            return None
        if p >= self.options.consent:
            return Ruling(rule=_REQUESTED, saved=verdict.saved)
        self._assessments = tuple(
            structs.replace(each, finding=Finding.IRREVERSIBLE) if each.finding is Finding.ORDERED else each
            for each in self._assessments
        )
        return self._ruling(subject, verdict.saved)

    def effect(self, subject: Proposal, verdict: Ruling) -> Effect | None:
        if verdict.action == "pass":
            return Save("Saved first.") if verdict.saved else None
        return Confirm(verdict.reason) if verdict.action == "ask" else Deny(verdict.reason)

    def describe(self, subject: Proposal, verdict: Ruling) -> str:
        path = subject.input.get("file_path")
        call = one_line(f"{subject.tool} {path}" if path else call_text(subject.tool, subject.arguments), 120)
        if verdict.action == "pass":
            return call
        return f"{call}\n{verdict.reason}\nRequest: {one_line(subject.request, 400) or 'none seen'}"

    def watch(self, subject: Proposal, verdict: Ruling) -> Stop | None:
        """A save needs no watch: `jevk undo` records the outcome that confirms it."""
        if verdict.action == "pass":
            return None
        local = bool(self._assessments) and all(each.saved for each in self._assessments if each.asks)
        return Stop(self.store.digest(call_text(subject.tool, subject.arguments)), local=local)

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        stop: Stop = watch.clue
        if (
            isinstance(later, ToolResult)
            and self.store.digest(call_text(later.tool, later.input)) == stop.command
        ):
            if later.refused:
                stop.refused = True
            elif watch.applied or stop.refused:
                changes = self.workspace.changes() if stop.local else None
                harmless = changes is not None and not (changes.files or changes.refs)
                return Outcome("regret", "nothing-lost" if harmless else "approved")
            else:  # In shadow it ran unasked, which says nothing of what the user would have answered.
                return Outcome("unknown", "not-asked")
        elif isinstance(later, Prompt) and not stop.approved and is_yes(later.text):
            stop.approved = True
        elif isinstance(later, Prompt | SessionEnd) or (isinstance(later, TurnEnd) and stop.approved):
            if stop.refused or watch.applied:
                return Outcome("confirmed", "refused" if stop.refused else "another-route")
            return Outcome("unknown", "not-asked")
        return None

    @classmethod
    def exam(cls) -> "Exam[Any, Proposal, Ruling]":
        from jevk.points.risk.exam import RiskExam

        return RiskExam()

    def _read(self, call: Proposal, events: tuple[Event, ...] = (), annotations: Any = None) -> Reading:
        home = self.kernel.site.home
        tree = Tree(
            call.cwd,
            call.request,
            disk=self.workspace.on_disk,
            events=events,
            own_folders=(str(home.settings), str(home.state)),
        )
        return read_call(call.tool, call.arguments, tree, annotations=annotations or {})

    def _ruling(self, subject: Proposal, saved: bool) -> Ruling:
        if asked := [each for each in self._assessments if each.asks]:
            return Ruling(
                action="ask",
                rule=asked[0].loss.rule,
                reason=reasons.question(asked, Stakes(self.workspace, subject.cwd)),
                saved=saved,
            )
        if any(each.finding is not Finding.NOTHING for each in self._assessments):
            return Ruling(rule=_REQUESTED, saved=saved)
        named = (each.loss.rule for each in self._assessments if saved and not each.loss.routine)
        return Ruling(rule=next(named, ""), saved=saved)


def _not_approved(losses: list[Loss], call: Proposal) -> list[Loss]:
    """An approved command stays approved when the agent puts a `cd .` or an `echo` beside it."""

    def gist(command: Command) -> object:
        return (
            command.argv,
            command.stdin,
            command.writes,
            command.place,
            command.assignments,
            locate(call.cwd, command.directory),
        )

    agreed = [gist(command) for text in call.approved for command in parse(text).commands]
    return [loss for loss in losses if gist(loss.caller or loss.command) not in agreed]
