"""`recall`: the way back to what was thinned or compacted."""

from collections import deque
from typing import Annotated

from msgspec import Meta

from jevk.kernel.point import Subject
from jevk.kernel.store import spans
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import Tool, ToolVerdict

# Claude Code refuses an MCP result of over 25,000 tokens, and a dense log takes a token per two characters.
_PAGE = 40_000


class RecallInput(Subject, frozen=True, kw_only=True):
    id: Annotated[str, Meta(description="From the marker")]
    range: Annotated[str, Meta(description="Lines, such as 120-180")] = ""


class RecallResult(ToolVerdict, frozen=True, kw_only=True):
    text: str
    total_lines: int
    next: str = ""  # The range that is left, where it did not all fit in one result.


class Recall(Tool[RecallInput, RecallResult]):
    """Read the original of output that jevk shortened, instead of running the command again."""

    name = "recall"
    asks = ()

    def result(self, wanted: RecallInput, answers: Answers) -> RecallResult:
        lines = self.store.recall(wanted.id).split("\n")
        waiting = deque(spans(wanted.range.strip() or "1-", len(lines)))
        shown: list[str] = []
        room = _PAGE
        while waiting and (not shown or len(lines[waiting[0][0] - 1]) < room):
            first, last = waiting.popleft()
            shown.append(lines[first - 1])
            room -= len(shown[-1]) + 1
            if first < last:
                waiting.appendleft((first + 1, last))
        rest = ",".join(f"{first}-{last}" for first, last in waiting)
        return RecallResult(text="\n".join(shown), total_lines=len(lines), next=rest)
