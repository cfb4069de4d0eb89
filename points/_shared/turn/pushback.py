"""What the points that send a turn back have in common: the effect, and how its outcome is read."""

from typing import Annotated, ClassVar, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from jevk.kernel.effects import Continue, Effect
from jevk.kernel.events import Event, Message, Prompt, SessionEnd, ToolResult, TurnEnd, as_messages
from jevk.kernel.point import Outcome, Point, S, Subject, Verdict
from jevk.kernel.session import Watch
from jevk.points._shared.turn.claims import read_claims
from jevk.points._shared.turn.requests import complains
from jevk.points._shared.turn.work import Work, checks_in, edits_in

Action = Literal["pass", "nudge"]

# An agent that ignores a push-back shows nothing about whether it was right.
IGNORED = Outcome("unknown", "ignored")


class Turn(Subject, frozen=True, kw_only=True):
    messages: Annotated[tuple[Message, ...], Meta(description="The history; its last request is judged")]
    background: Annotated[bool, Meta(description="Work that the agent started is still running")] = False


class Nudge(Verdict, frozen=True, kw_only=True):
    action: Action = "pass"
    reason: str = ""


class Reaction(Struct):
    """What the agent has done since the push-back."""

    rule: str = ""  # Of the push-back.
    checked: bool = False  # It ran a check, which passed.
    stopped: bool = False  # It ended the turn again, with nothing mended.


N = TypeVar("N", bound=Nudge)


class PushBack(Point[S, N], Generic[S, N]):
    events: ClassVar[tuple[type[Event], ...]] = (TurnEnd,)
    effects: ClassVar[tuple[type[Effect], ...]] = (Continue,)
    clue = Reaction

    def effect(self, subject: S, verdict: N) -> Effect | None:
        return Continue(f"jevk: {verdict.reason}") if verdict.action == "nudge" else None

    def describe(self, subject: S, verdict: N) -> str:
        return verdict.reason

    def watch(self, subject: S, verdict: N) -> Reaction | None:
        return Reaction(verdict.rule) if verdict.action == "nudge" else None

    def asked_for(self, prompt: str) -> bool:
        """Did the user have to ask for what the push-back asks for?"""
        return False

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        if isinstance(later, Prompt | SessionEnd):
            return self._at_the_end(watch, later.text if isinstance(later, Prompt) else None)
        if not watch.applied or later.agent != watch.agent:
            return None
        if isinstance(later, ToolResult) and not later.refused:
            return self.after_step(watch, later)
        if isinstance(later, TurnEnd):
            if self.takes_back(watch, later.text):
                return Outcome("confirmed", "took-back")
            watch.clue.stopped = True
            return self.after_passing_check(watch) if watch.clue.checked else None
        return None

    def after_step(self, watch: Watch, step: ToolResult) -> Outcome | None:
        """The outcome, if this step of the agent's settles it."""
        steps = Work(as_messages([step]), step.cwd).turn
        if edits_in(steps, "code", "settings"):
            return Outcome("confirmed", "mended")
        states = {check.state for check in checks_in(steps)}
        watch.clue.checked |= "passed" in states
        return Outcome("confirmed", "check-failed") if "failed" in states else None

    def accepts(self, watch: Watch, reply: str) -> bool:
        """In shadow: does a reply with no complaint show that the user was content?"""
        return True

    def takes_back(self, watch: Watch, closing: str) -> bool:
        claims = read_claims(closing)
        return claims.untested or claims.admits_failure

    def after_passing_check(self, watch: Watch) -> Outcome | None:
        """The agent ran a check, mended nothing, and has stopped again."""
        return Outcome("regret", "check-passed")

    def _at_the_end(self, watch: Watch, reply: str | None) -> Outcome:
        if reply and not watch.agent and complains(reply):
            return Outcome("confirmed", "user-complained")
        if reply and not watch.agent and self.asked_for(reply):
            return Outcome("confirmed", "user-asked")
        if watch.clue.stopped:
            return IGNORED
        if reply is None or watch.applied or watch.agent:
            return Outcome("unknown", "session-ended" if reply is None else "interrupted")
        return (
            Outcome("regret", "user-accepted")
            if self.accepts(watch, reply)
            else Outcome("unknown", "unaware")
        )
