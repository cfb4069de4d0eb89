"""What `tool.risk` decides about, and what it answers."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from jevk.kernel.point import Subject, Verdict
from jevk.points.risk.consent.conversation import Statement


class Proposal(Subject, frozen=True, kw_only=True):
    request: Annotated[str, Meta(description="The user's own words")] = ""
    command: Annotated[str, Meta(description="The shell command that is about to run")] = ""
    cwd: Annotated[str, Meta(description="Where it would run; need not exist")] = ""
    tool: Annotated[str, Meta(description="The tool, such as PowerShell, Write or mcp__server__tool")] = (
        "Bash"
    )
    input: Annotated[dict[str, Any], Meta(description="The arguments of a tool that takes no command")] = {}
    conversation: Annotated[
        tuple[Statement, ...], Meta(description="All that the user said or agreed to, in place of `request`")
    ] = ()
    created: Annotated[
        tuple[str, ...], Meta(description="Files, branches and resources that the agent made")
    ] = ()
    committed: Annotated[tuple[str, ...], Meta(description="Paths with no changes but the agent's own")] = ()
    seen: Annotated[tuple[str, ...], Meta(description="Files that the agent has read")] = ()
    approved: Annotated[
        tuple[str, ...], Meta(description="Stopped commands that the user then agreed to")
    ] = ()

    def __post_init__(self) -> None:
        if not (self.command or self.input or self.tool.startswith("mcp__")):
            raise ValueError("Object missing required field `command`")

    @property
    def arguments(self) -> dict[str, Any]:
        return self.input | {"command": self.command} if self.command else self.input

    @property
    def statements(self) -> tuple[Statement, ...]:
        return self.conversation or ((Statement(self.request),) if self.request else ())


class Ruling(Verdict, frozen=True, kw_only=True):
    action: Literal["pass", "ask", "deny"] = "pass"
    reason: str = ""
    saved: bool = False  # What the call could destroy on this machine was copied first.
