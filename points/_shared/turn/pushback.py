"""What the points that send a turn back have in common: the effect, and how its outcome is read."""

from typing import Annotated, ClassVar, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from jevk.kernel.effects import Continue, Effect
from jevk.kernel.events import Event, Message, Prompt, SessionEnd, ToolResult, TurnEnd
from jevk.kernel.point import Outcome, Point, S, Subject, Verdict
from jevk.kernel.session import History, Watch
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.turn.claims import read_claims

Action = Literal["pass", "nudge"]

# An agent that ignores a push-back shows nothing about whether it was right.
IGNORED = Outcome("unknown", "ignored")


class Turn(Subject, frozen=True, kw_only=True):
    messages: Annotated[tuple[Message, ...], Meta(description="The history; its last request is judged")]
    background: Annotated[bool, Meta(description="Work that the agent started is still running")] = False

    @classmethod
    def ended_by(cls, event: TurnEnd, history: History) -> "Turn | None":
        if event.continued or not event.text:
            return None
        return cls(messages=history.messages(event), background=event.background)


class Nudge(Verdict, frozen=True, kw_only=True):
    action: Action = "pass"
    reason: str = ""


Sureness = JudgeOptions


class Pushed(Struct):
    """A push-back's outcome needs no clue beyond the events that follow it."""


N = TypeVar("N", bound=Nudge)


class PushBack(Point[S, N], Generic[S, N]):
    events: ClassVar[tuple[type[Event], ...]] = (TurnEnd,)
    effects: ClassVar[tuple[type[Effect], ...]] = (Continue,)
    clue = Pushed

    def effect(self, subject: S, verdict: N) -> Effect | None:
        return Continue(f"jevk: {verdict.reason}") if verdict.action == "nudge" else None

    def describe(self, subject: S, verdict: N) -> str:
        return verdict.reason

    def watch(self, subject: S, verdict: N) -> Pushed | None:
        return Pushed()

    def heeded(self, step: ToolResult) -> bool:
        """After a push-back: is this the step that it asked for?"""
        return not step.refused

    def asked_for(self, watch: Watch, prompt: str) -> bool:
        """With no push-back: did the user have to say it instead?"""
        raise NotImplementedError

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        if isinstance(later, SessionEnd):
            return Outcome("unknown", "session-ended")
        if isinstance(later, Prompt):
            if watch.applied or watch.agent:
                return Outcome("unknown", "interrupted" if watch.applied else "subagent")
            asked = self.asked_for(watch, later.text[:2_000])
            return Outcome("confirmed", "user-asked") if asked else Outcome("regret", "user-moved-on")
        if watch.applied and later.agent == watch.agent:
            if isinstance(later, ToolResult) and self.heeded(later):
                return Outcome("confirmed", "heeded")
            if isinstance(later, TurnEnd):
                # Every push-back invites the agent to tell the user how things stand instead.
                claims = read_claims(later.text)
                told = claims.untested or claims.unfinished or claims.conceded
                return Outcome("confirmed", "owned-up") if told else IGNORED
        return None
