"""`tool.outcome`: record how a call failed."""

import re
from typing import Annotated

from msgspec import Meta

from jevk.kernel.events import ToolResult
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Point, PointType, Subject, Verdict
from jevk.kernel.questions import Ask, Choice, Skill
from jevk.kernel.session import History
from jevk.kernel.support.tables import Table
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.shell import parse
from jevk.points._shared.text import ends
from jevk.points._shared.turn.output_patterns import read_output, went_wrong

_KINDS = Table(__file__, "kinds.toml", re.IGNORECASE)
_READ = 4_000
_EDGE_LINES = 12  # A failure is explained at the start of the output or at its end.
_BY_STATUS = {124: "timeout", 126: "permission", 127: "dependency", 137: "resource", 139: "crash"}


class Run(Subject, frozen=True, kw_only=True):
    output: str
    tool: str = "Bash"
    command: str = ""
    exit_code: int | None = None
    error: Annotated[bool, Meta(description="The host reported the call as failed")] = False


class Result(Verdict, frozen=True, kw_only=True):
    failed: bool
    kind: str
    line: str = ""  # The line of output that shows it.


class ToolOutcome(Point[Run, Result]):
    """Did this call really fail, and how? The label is only recorded."""

    name = "tool.outcome"
    version = 2
    events = (ToolResult,)
    asks = (Skill.CLASSIFY,)
    profiles = {"autonomous": {"sure": 0.7}}
    options: JudgeOptions

    def subject(self, event: ToolResult, history: History) -> Run | None:
        if not went_wrong(event):
            return None
        output = ends(event.output, _READ)
        return Run(
            output=output,
            tool=event.tool,
            command=event.command,
            exit_code=event.exit_code,
            error=event.error,
        )

    def rules(self, run: Run) -> Result:
        output = read_output(ends(run.output, _READ))
        status = run.exit_code or output.exit_code or int(run.error)
        if output.shows("failed"):
            return _result("test", output.shows("failed"))
        unreported = run.exit_code is None and output.trouble and not output.shows("passed")
        if not (status or unreported or output.shows("broken")):
            return _result("none")
        # In a chain, the status may be that of an earlier command, which then says why.
        commands = parse(run.command).commands
        answer = status == 1 and commands and _KINDS["answering"].match(commands[-1].line)
        if answer and not (commands[-1].after and output.lines):
            return _result("none")
        if kind := _KINDS.label(
            "kinds", *output.lines[:_EDGE_LINES], *output.lines[_EDGE_LINES:][-_EDGE_LINES:]
        ):
            return _result(kind, next(filter(_KINDS[f"kinds.{kind}"].search, reversed(output.lines))))
        return _result(_BY_STATUS.get(status, "other"), output.trouble or output.last)

    def questions(self, run: Run, verdict: Result) -> Ask | None:
        if verdict.kind != "other":
            return None
        item = f"$ {ends(run.command, 300) or run.tool}\n{ends(run.output, 1_500)}"
        return Ask(
            {}, {"kind": Choice("How did this call end?", _KINDS.data["meanings"], item=item)}, Skill.CLASSIFY
        )

    def policy(self, run: Run, verdict: Result, answers: Answers) -> Result | None:
        kind = answers["kind"]
        return _result(kind.choice, verdict.line) if kind.p >= self.options.sure else None


def _result(kind: str, line: str = "") -> Result:
    return Result(rule=kind, kind=kind, failed=kind != "none", line=line)


@hookimpl
def jevk_points() -> list[PointType]:
    return [ToolOutcome]
