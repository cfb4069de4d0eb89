"""What happens in an agent's session, in words that no host owns.

Tools carry Claude Code's names and input keys (`Bash` with `command`, `Edit` with `file_path`,
`mcp__server__tool`); each adapter translates its host's own. A field's `name=` is its key in the
stored session files.
"""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct, field, structs

SHELL_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch")
BYTES_PER_TOKEN = 2.8  # Of tool results in real Claude Code sessions: 2.2 to 3.0, by model.


class Call(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    tool: str
    input: dict[str, Any] = {}


class Result(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    text: str = ""
    error: bool = False


class Message(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One message of a history. Results arrive in a `user` message."""

    role: Literal["user", "assistant", "system", "developer"]
    text: str
    calls: tuple[Call, ...] = ()
    results: tuple[Result, ...] = ()


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True):
    host: str = ""
    session: str = ""
    agent: str = ""  # A subagent's id; empty on the main thread.
    cwd: str = ""
    id: str = ""  # The host's own id for the call or message, where it has one.
    at: float = 0.0  # Seconds since the epoch, for a recorded event; zero means now.


class SessionStart(Event, frozen=True, kw_only=True):
    source: str = "startup"  # Or "resume", "clear", "compact".


class Prompt(Event, frozen=True, kw_only=True):
    """The user's own words. Host notices, our push-backs and a subagent's brief are never a Prompt."""

    text: str


class ToolEvent(Event, frozen=True, kw_only=True):
    tool: str
    input: dict[str, Any] = {}
    # The prose that led up to the call, where a transcript gives it.
    preceding_text: str = field(default="", name="said")
    annotations: dict[str, Any] = {}  # An MCP tool's own hints, where the host passes them on.
    replaceable: Literal["always", "on-success", "never"] = "always"  # Can the host replace its result?

    @property
    def command(self) -> str:
        """The shell command, or nothing for any other tool."""
        command = self.input.get("command") if self.tool == "Bash" else None
        return command if isinstance(command, str) else ""


class ToolCall(ToolEvent, frozen=True, kw_only=True):
    """A tool is about to run."""

    def result(self, **fields: Any) -> "ToolResult":
        return ToolResult(**{**structs.asdict(self), **fields})


class ToolResult(ToolEvent, frozen=True, kw_only=True):
    """A tool has run, or was refused."""

    output: str = ""
    error: bool = False
    exit_code: int | None = None  # None where the host does not say.
    running: bool = False  # Moved to the background: this is not its end.
    refused: bool = False  # The user or a permission rule stopped it, so it never ran.
    shown: int | None = None  # Bytes that the host would show the model, where that is less than all.
    # The longest replacement, in characters, that the host passes on whole.
    max_replacement_chars: int | None = field(default=None, name="room")
    # Reported before; the host offers it once more, now that it can be replaced.
    redelivered: bool = field(default=False, name="again")


class TurnEnd(Event, frozen=True, kw_only=True):
    """The agent, or a subagent, wants to stop."""

    text: str = ""
    continued: bool = False  # A hook has already sent this turn back.
    background: bool = False  # Work that it started is still running.
    scheduled: tuple[str, ...] = ()  # Prompts that the agent has scheduled for itself.


class ModelCall(Event, frozen=True, kw_only=True):
    """One request to the model, as a transcript reports it. It is counted, and never given to a point."""

    model: str = ""
    input: int = 0  # Tokens that were neither read from the prompt cache nor written to it.
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # The part of `cache_write` that is kept for an hour.
    output: int = 0


class Offer(Struct, frozen=True, kw_only=True):
    """The host need not shorten its history yet, but could do so now."""

    tokens: int = 0  # In the context window.
    percent: float = 0.0  # Of the window, where the host knows its size.
    idle: float = 0.0  # Seconds since the last request to the model.
    cache_seconds: float = 3600.0  # How long the provider keeps an unused prompt cache.


class Compaction(Event, frozen=True, kw_only=True):
    """The host is about to shorten its history."""

    messages: tuple[Message, ...] = ()
    focus: str = ""
    edits: bool = False  # The host can replace the input of an old edit too.
    offer: Offer | None = None  # None: the host is about to summarise.


class Commit(Event, frozen=True, kw_only=True):
    diff: str


class SessionEnd(Event, frozen=True, kw_only=True):
    pass


class Acted(Event, frozen=True, kw_only=True):
    """jevk's own mark in a session: a point's verdict had an effect, or would have had one."""

    point: str
    action: str
    applied: bool = False


def as_messages(events: Iterable[Event]) -> tuple[Message, ...]:
    """Events as the history that a model would hold. A call is known by its result."""
    messages: list[Message] = []
    ids: set[str] = set()
    for number, event in enumerate(events):
        if isinstance(event, Prompt):
            messages.append(Message("user", event.text))
        elif isinstance(event, TurnEnd):
            messages.append(Message("assistant", event.text))
        elif isinstance(event, ToolResult):
            # A command that runs in the background gives two results under one id.
            call = f"{event.id or 'call'}-{number}" if not event.id or event.id in ids else event.id
            ids.add(call)
            failed = event.error or event.refused or bool(event.exit_code)
            asked = event.input | {"run_in_background": True} if event.running else event.input
            messages.append(
                Message("assistant", event.preceding_text, calls=(Call(call, event.tool, asked),))
            )
            messages.append(Message("user", "", results=(Result(call, event.output, failed),)))
    return tuple(messages)
