"""`tool.risk`: save first, ask last."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from jevk.kernel.allowing import MAX_RULES
from jevk.kernel.effects import Confirm, Deny, Effect, Save
from jevk.kernel.events import (
    SHELL_TOOLS,
    Event,
    Prompt,
    SessionEnd,
    ToolCall,
    ToolEvent,
    ToolResult,
    TurnEnd,
)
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
from jevk.points.risk import reasons, session_facts
from jevk.points.risk.assessment import Assessment, Assessor, Finding
from jevk.points.risk.consent.conversation import ANSWER_TOOLS, approved_calls, is_yes
from jevk.points.risk.consent.strict import STANDING
from jevk.points.risk.policy import allow
from jevk.points.risk.policy.options import RiskOptions
from jevk.points.risk.policy.rules import ASKED, BROKEN, DENIED, LISTS, PROTECTED, Hit, policy_of
from jevk.points.risk.proposal import Proposal, Ruling
from jevk.points.risk.readers import TOOLS, Loss, Reading, Tree, read_call
from jevk.points.risk.session_facts import call_text
from jevk.points.risk.stakes import Stakes

if TYPE_CHECKING:
    from jevk.kernel.exam import Exam

_JUDGED = 4_000  # Characters of the conversation, and of the call, that a judge sees.
_ASSESSED = 200  # Losses in one call. More than this is asked about as unreadable.
_SHOWN = 3  # Rules of the policy, in one question.
_VETO = 0.2  # A judge that is this unsure of an order overrules the rules. Clear cases lie near 0.15.
_UNREADABLE, _REQUESTED = "unreadable", "requested"


class Stop(Struct):
    """A stopped call, as a keyed digest, and what has been seen since."""

    command: str
    refused: bool = False
    approved: bool = False
    local: bool = False  # The disk will show what it took.
    by_policy: bool = False  # Someone wants this question, so an approval does not make it a mistake.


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
    tightened_by = tuple(LISTS)
    # With nobody watching, a judge's mistake is found late.
    profiles = {"autonomous": {"consent": 0.97}}
    clue = Stop
    rule_names = {
        _REQUESTED: "the user asked for it",
        _UNREADABLE: "too large to check",
        DENIED: "refused by a deny rule",
        ASKED: "an ask rule",
        PROTECTED: "a change to a protected path",
        BROKEN: "the organisation's policy could not be read",
    }

    options: RiskOptions
    _reading: Reading | None = None
    _assessments: tuple[Assessment, ...] = ()
    _hits: tuple[Hit, ...] = ()  # The rules of the policy that stop this call.
    _unread = ""

    @classmethod
    def remember(cls, event: Event) -> str | None:
        return "answers" if isinstance(event, ToolResult) and event.tool in ANSWER_TOOLS else None

    def subject(self, event: ToolEvent, history: History) -> Proposal | None:
        """Results only go into the history, for the user's answers and for outcomes."""
        command = event.input.get("command") if event.tool in SHELL_TOOLS else ""
        if (
            not isinstance(event, ToolCall)
            or not isinstance(command, str)
            or not (
                command.strip() or (event.input and event.tool != "Bash") or event.tool.startswith("mcp__")
            )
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
        if not (reading.losses or reading.unread or self._hits):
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
        if self._hits and self._hits[0].rule.id == DENIED:
            return Ruling(action="deny", rule=DENIED, reason=self._hits[0].text)
        losses = [loss for loss in reading.losses if not allow.allows(self.options.allow, loss)]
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
            self._hits = ()
            return Ruling(rule=_REQUESTED, saved=copied)
        losses = self._not_allowed(_not_approved(losses, subject), subject)
        self._hits = tuple(
            hit
            for hit in self._hits
            if _not_approved([hit.loss], subject)
            and (hit.rule.binding or self._not_allowed([hit.loss], subject))
        )
        self._assessments = tuple(map(Assessor(subject, self.workspace, saved).assess, losses[:_ASSESSED]))
        unread = reading.unread or ("it destroys too many things" if len(losses) > _ASSESSED else "")
        # What cannot be read may break an organisation's rule, so the user's settings do not excuse it.
        if unread and (
            self._pinned
            or not (_UNREADABLE in self.options.allow or self.is_allowed(self._whole_rule(subject)))
        ):
            self._unread = unread
        return self._ruling(subject, copied)

    def questions(self, subject: Proposal, verdict: Ruling) -> Ask | None:
        judged = [each.loss for each in self._assessments if each.asks or each.finding is Finding.ORDERED]
        settled = any(each.finding is Finding.KEPT or each.loss.kind == "guard" for each in self._assessments)
        if not judged or settled or self._hits or self._unread:
            return None
        said = [each for each in subject.statements[-STANDING:] if not each.spent]
        request = "\n\n".join(f"(Agreed to:) {each.text}" if each.offered else each.text for each in said)
        command = call_text(subject.tool, subject.arguments)
        if not request or max(len(request), len(command)) > _JUDGED:
            return None  # A judge must not vouch for what it saw only a part of.
        state = {
            "request": request,
            "command": command,
            "effects": [*map(reasons.effect_of, judged[:20])],
        }
        question = Noul(
            "In `request`, does the user order everything in `effects`?",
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

    def allow_rules(self, subject: Proposal, verdict: Ruling) -> list[str]:
        binding = any(hit.rule.binding for hit in self._hits) or (self._unread and self._pinned)
        if verdict.action != "ask" or binding:
            return []
        losses = [*(hit.loss for hit in self._hits), *(each.loss for each in self._assessments if each.asks)]
        if self._unread or len(losses) > MAX_RULES:
            return [self._whole_rule(subject)]
        return [self._exact_rule(loss, subject) for loss in losses]

    def watch(self, subject: Proposal, verdict: Ruling) -> Stop | None:
        """A save needs no watch: `jevk undo` records the outcome that confirms it."""
        if verdict.action == "pass":
            return None
        local = bool(self._assessments) and all(each.saved for each in self._assessments if each.asks)
        call = self.store.digest(call_text(subject.tool, subject.arguments))
        return Stop(call, local=local, by_policy=bool(self._hits))

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        stop: Stop = watch.clue
        if (
            isinstance(later, ToolResult)
            and self.store.digest(call_text(later.tool, later.input)) == stop.command
        ):
            if later.refused:
                stop.refused = True
            elif stop.by_policy and watch.applied:
                return Outcome("unknown", "approved")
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
        site = self.kernel.site
        tree = Tree(
            call.cwd,
            call.request,
            disk=self.workspace.on_disk,
            events=events,
            own_folders=(str(site.home.settings), str(site.home.state), *policy_of(self.kernel).files),
        )
        reading = read_call(call.tool, call.arguments, tree, annotations=annotations or {})
        self._hits = tuple(policy_of(self.kernel).hits(reading, tree, self.workspace))
        return reading

    @property
    def _pinned(self) -> bool:
        return self.name in self.kernel.site.pinned

    def _not_allowed(self, losses: list[Loss], call: Proposal) -> list[Loss]:
        """Those that the user has not ended with `jevk allow`."""
        if not (losses and self.kernel.site.allowed):
            return losses
        if self.is_allowed(self._whole_rule(call)):
            return []
        return [loss for loss in losses if not self.is_allowed(self._exact_rule(loss, call))]

    def _exact_rule(self, loss: Loss, call: Proposal) -> str:
        if call.tool.startswith("mcp__") and not loss.local and loss.command.program == call.tool:
            return f"{loss.rule}: {call_text(call.tool, call.arguments)}"  # Its command omits long arguments.
        return allow.exact_rule(loss, self.kernel.site.relative(locate(call.cwd, loss.command.directory)))

    def _whole_rule(self, call: Proposal) -> str:
        digest = self.store.digest(call_text(call.tool, call.arguments))
        return f"{call.tool}: exactly that call (digest {digest}; in {self.kernel.site.relative(call.cwd)})"

    def _ruling(self, subject: Proposal, saved: bool) -> Ruling:
        texts = list(dict.fromkeys(hit.text for hit in self._hits[:_SHOWN]))
        if asked := [each for each in self._assessments if each.asks]:
            texts.append(reasons.question(asked, Stakes(self.workspace, subject.cwd)))
        elif self._hits:
            texts.append(reasons.APPROVE)
        elif self._unread:
            texts.append(
                f"jevk ({_UNREADABLE}): this call cannot be checked, as {self._unread}. "
                "Split it up, or approve it."
            )
        if texts:
            rule = next((each.loss.rule for each in self._hits or asked), _UNREADABLE)
            return Ruling(action="ask", rule=rule, reason=" ".join(texts), saved=saved)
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
