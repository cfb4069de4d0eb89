"""`judge.compact` and `judge.reduce`: `context.compaction` and `tool.admission`, on request."""

from typing import Annotated

from msgspec import Meta

from jevk.kernel.events import Message
from jevk.kernel.point import Subject
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import Tool, ToolVerdict, check_size, rounded

_MAX_CHARACTERS = 20_000_000


class History(Subject, frozen=True, kw_only=True):
    messages: Annotated[tuple[Message, ...], Meta(description="Oldest first. Results are in a user message")]
    goal: Annotated[str, Meta(description="What the work will turn to next")] = ""


class Compacted(ToolVerdict, frozen=True, kw_only=True):
    messages: tuple[Message, ...]
    reduction: float
    reason: str
    originals: dict[str, str] = {}  # The id to recall, by the id of a call.


class Compact(Tool[History, Compacted]):
    """Shorten a history's old tool results to the lines likely to be needed. All else stays verbatim,
    and `recall` gives back what went."""

    name = "judge.compact"
    asks = ()

    def result(self, given: History, answers: Answers) -> Compacted:
        check_size(_MAX_CHARACTERS, "The history", given.messages)
        done = self.ask_point("context.compaction", {"messages": given.messages, "focus": given.goal}).verdict
        return Compacted(
            messages=done.messages,
            reduction=done.reduction,
            reason=done.reason,
            originals=done.originals,
            rule=done.rule,
        )


class LongText(Subject, frozen=True, kw_only=True):
    text: str
    goal: Annotated[str, Meta(description="What you need from it")] = ""


class Reduced(ToolVerdict, frozen=True, kw_only=True):
    text: str
    reduction: float
    original: str = ""  # The id to recall.


class Reduce(Tool[LongText, Reduced]):
    """Reduce a long log or listing to the lines that a goal needs. Gaps are marked, and `recall` gives
    them back. Short text comes back whole."""

    name = "judge.reduce"
    asks = ()

    def result(self, given: LongText, answers: Answers) -> Reduced:
        check_size(_MAX_CHARACTERS, "The text", given.text)
        view = self.ask_point("tool.admission", {"task": given.goal, "output": given.text}).verdict
        reduction = rounded(1 - len(view.text) / len(given.text)) if given.text else 0.0
        return Reduced(text=view.text, reduction=reduction, original=view.original, rule=view.rule)
