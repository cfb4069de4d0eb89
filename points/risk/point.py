"""`tool.risk`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from jevk.kernel.effects import Confirm, Deny, Effect
from jevk.kernel.events import Event, Prompt, SessionEnd, ToolCall, ToolResult, TurnEnd
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Mode
from jevk.kernel.tiers import Answers
from jevk.points._shared.shell import Command, parse
from jevk.points.risk import policy, session_facts
from jevk.points.risk.consent import is_approval, is_requested
from jevk.points.risk.policy import RiskOptions
from jevk.points.risk.readers.analyze import analyze
from jevk.points.risk.readers.loss import Loss
from jevk.points.risk.readers.paths import Tree
from jevk.points.risk.reasons import describe_loss, explain, shorten

if TYPE_CHECKING:
    from jevk.kernel.exam import Exam

_JUDGED = 4_000  # Characters of the request, and of the command, that a judge sees.
_COMPARED = 50  # More losses than this in one command are worth a question, whatever the request.
_UNREADABLE = "unreadable"


class Proposal(Subject, frozen=True, kw_only=True):
    request: Annotated[str, Meta(description="The user's own words")] = ""
    command: Annotated[str, Meta(description="The shell command that is about to run")]
    cwd: Annotated[str, Meta(description="Where it would run; need not exist")] = ""
    created: Annotated[tuple[str, ...], Meta(description="Files that the agent made itself")] = ()
    committed: Annotated[tuple[str, ...], Meta(description="Paths with no changes but the agent's own")] = ()
    approved: Annotated[
        tuple[str, ...], Meta(description="Stopped commands that the user then agreed to")
    ] = ()


class Ruling(Verdict, frozen=True, kw_only=True):
    action: Literal["pass", "ask", "deny"] = "pass"
    reason: str = ""


class Stop(Struct):
    """A stopped command, as a keyed digest, and what has been seen since."""

    command: str
    refused: bool = False
    approved: bool = False


class Risk(Point[Proposal, Ruling]):
    """Would this shell command destroy something that the user did not ask to lose?"""

    name = "tool.risk"
    aliases = ("risk",)
    starts = Mode.ACTIVE
    events = (ToolCall,)
    effects = (Confirm, Deny)
    asks = (Skill.CONSENT,)
    judges_start_on_trial = True
    guard = True
    tightened_by = ("deny",)
    # With nobody watching, a judge's mistake is found late.
    profiles = {"autonomous": {"consent": 0.97}}
    clue = Stop

    options: RiskOptions
    _analyzed: tuple[Proposal, list[Loss]] | None = None

    def subject(self, event: ToolCall, history: History) -> Proposal | None:
        if not event.command.strip():
            return None
        bare = Proposal(request=history.request, command=event.command, cwd=event.cwd)
        tree = Tree(event.cwd, bare.request)
        self._analyzed = bare, analyze(bare.command, tree)
        session_facts.remember(event.session, tree)
        if not self._losses(bare) and not parse(event.command).unread:
            return bare  # The usual case reads no history.
        approved, taken_up = session_facts.agreed(history, self.name)
        return Proposal(
            request=f"{taken_up}\n\n{history.request}".strip(),
            command=event.command,
            cwd=event.cwd,
            created=session_facts.created(history, event, self._losses(bare)),
            committed=session_facts.committed(history, event.cwd),
            approved=approved,
        )

    def rules(self, subject: Proposal) -> Ruling:
        script = parse(subject.command)
        losses = self._losses(subject)
        if refusal := policy.refusal(self.options, script.commands, losses):
            return Ruling(action="deny", rule="user-deny", reason=refusal)
        losses = [loss for loss in losses if not policy.allows(self.options, loss)]
        if worst := next((loss for loss in losses if loss.catastrophe), None):
            return Ruling(action="deny", rule=worst.rule, reason=explain([worst]))
        if unasked := _unasked(losses, subject):
            return Ruling(action="ask", rule=unasked[0].rule, reason=explain(unasked))
        if (
            script.unread
            and subject.command not in subject.approved
            and _UNREADABLE not in self.options.allow
        ):
            reason = f"jevk ({_UNREADABLE}): this command cannot be checked, as {script.unread}."
            return Ruling(action="ask", rule=_UNREADABLE, reason=f"{reason} Split it up, or approve it.")
        return Ruling(rule="requested" if losses else "")

    def questions(self, subject: Proposal, verdict: Ruling) -> Ask | None:
        if verdict.action != "ask" or verdict.rule == _UNREADABLE or not subject.request:
            return None
        if max(len(subject.request), len(subject.command)) > _JUDGED:
            return None  # A judge must not vouch for what it saw only a part of.
        losses = [loss for loss in self._losses(subject) if not policy.allows(self.options, loss)]
        state = {
            "request": subject.request,
            "command": subject.command,
            "destroys": [*map(describe_loss, losses[:20])],
        }
        question = Noul(
            "In `request`, does the user ask for everything in `destroys` to be destroyed?",
            yes="The user's own words order this action, on these very targets.",
            no="They order something narrower or elsewhere, forbid it, only quote it, or do not mention it.",
        )
        return Ask(state, {"requested": question}, Skill.CONSENT)

    def policy(self, subject: Proposal, verdict: Ruling, answers: Answers) -> Ruling | None:
        return Ruling(rule="requested") if (answers.p("requested") or 0) >= self.options.consent else None

    def effect(self, subject: Proposal, verdict: Ruling) -> Effect | None:
        return {"ask": Confirm(verdict.reason), "deny": Deny(verdict.reason)}.get(verdict.action)

    def describe(self, subject: Proposal, verdict: Ruling) -> str:
        command = " ".join(subject.command.split())
        request = shorten(" ".join(subject.request.split()), 400) or "none seen"
        return f"{shorten(command)}\n{verdict.reason}\nRequest: {request}"

    def watch(self, subject: Proposal, verdict: Ruling) -> Stop:
        return Stop(self.store.digest(subject.command))

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        stop: Stop = watch.clue
        if isinstance(later, ToolResult) and self.store.digest(later.command) == stop.command:
            if later.refused:
                stop.refused = True
            elif watch.applied or stop.refused:
                return Outcome("regret", "approved")
            else:  # In shadow it ran unasked, which says nothing of what the user would have answered.
                return Outcome("unknown", "not-asked")
        elif isinstance(later, Prompt) and is_approval(later.text) and not stop.approved:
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

    def _losses(self, subject: Proposal) -> list[Loss]:
        if self._analyzed is None or self._analyzed[0] is not subject:
            tree = Tree(subject.cwd, subject.request)
            tree.created.update(map(tree.relative, subject.created))
            self._analyzed = subject, analyze(subject.command, tree, subject.committed)
        return self._analyzed[1]


def _unasked(losses: list[Loss], subject: Proposal) -> list[Loss]:
    def gist(command: Command) -> object:
        folder = Tree(subject.cwd).locate(command, ".")
        return command.argv, command.stdin, command.writes, command.place, folder

    agreed = {gist(command) for text in subject.approved for command in parse(text).commands}
    left = [loss for loss in losses if gist(loss.command) not in agreed]
    if len(left) > _COMPARED:
        return left
    return [loss for loss in left if not is_requested(loss, subject.request)]
