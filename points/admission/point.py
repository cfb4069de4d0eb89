import re

from jevk.kernel.effects import Replace
from jevk.kernel.errors import StoreError
from jevk.kernel.events import ToolResult
from jevk.kernel.point import Point, Subject, Verdict
from jevk.kernel.session import History
from jevk.points.omission.gaps import RECALL, Gap, excerpt, note

_SHAPED = re.compile(r"(?:^|[|;&]\s*)(?:cat|head|tail|grep|rg|jq|sed|awk|diff|git (?:diff|show))\b")
_ALARM = re.compile(r"error|fail|exception|panic", re.IGNORECASE)


class Output(Subject, frozen=True, kw_only=True):
    task: str = ""
    tool: str = "Bash"
    command: str = ""
    exit_code: int | None = None
    output: str


class View(Verdict, frozen=True, kw_only=True):
    text: str
    original: str = ""
    gaps: tuple[Gap, ...] = ()


class Admission(Point[Output, View]):
    """Which lines of long output does the agent need?"""

    name = "tool.admission"
    events = (ToolResult,)
    effects = (Replace,)

    def subject(self, event: ToolResult, history: History) -> Output | None:
        if not event.command or len(event.output) < 4000:
            return None
        return Output(
            task=history.request, command=event.command, exit_code=event.exit_code, output=event.output
        )

    def rules(self, subject: Output) -> View:
        chosen = _SHAPED.search(subject.command) or RECALL.search(subject.command)
        if subject.tool != "Bash" or len(subject.output) < 4000 or chosen:
            return View(text=subject.output, rule="whole")
        lines = subject.output.split("\n")
        alarms = [index for index, line in enumerate(lines) if _ALARM.search(line)][-20:]
        near = {at + step for at in [*alarms, len(lines) - 4] for step in range(-2, 4)}
        kept = [-1, *sorted(near & set(range(len(lines)))), len(lines)]
        gaps = tuple((a + 2, b) for a, b in zip(kept, kept[1:]) if b - a > 1)
        try:
            original = self.store.keep(subject.output)
        except StoreError:
            return View(text=subject.output, rule="not-stored")
        return View(
            text=f"{note(original)}\n{excerpt(lines, gaps)}", original=original, gaps=gaps, rule="thinned"
        )

    def effect(self, subject: Output, verdict: View) -> Replace | None:
        return Replace(verdict.text) if verdict.gaps else None
