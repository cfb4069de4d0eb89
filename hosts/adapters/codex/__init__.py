"""OpenAI's Codex CLI."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from jevk.hosts.adapters._shared.claude_style import ClaudeStyleHost
from jevk.hosts.adapters._shared.recent import Recent
from jevk.hosts.adapters._shared.rows import Rows, mapping, tail, text
from jevk.hosts.adapters._shared.translation import effect_text, non_empty, tool_call
from jevk.hosts.adapters.codex import rollout, settings, tools
from jevk.hosts.install.entries import NOTICES_FLAG, is_present
from jevk.kernel.effects import Checkpoint, Continue, Deny, Effect, Honours, Note, Notice, Replace
from jevk.kernel.events import (
    Compaction,
    Event,
    Message,
    Prompt,
    SessionEnd,
    SessionStart,
    ToolCall,
    ToolResult,
    TurnEnd,
    as_messages,
)
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.installation import Finding, Piece, Target
from jevk.kernel.plugins import hookimpl

_CONTEXT_BYTES = 16_000_000  # A full context window takes a few MB of rollout.


class Codex(ClaudeStyleHost):
    name = "codex"
    title = "Codex"
    lends_hooks = False
    flags = frozenset({NOTICES_FLAG})
    # No Confirm: Codex takes "ask" for a broken hook, and runs the command.
    honours = {
        SessionStart: (Note, Notice),
        Prompt: (Note, Notice),
        ToolCall: (Deny, Note, Notice),
        ToolResult: (Replace, Note, Notice),
        TurnEnd: (Continue, Notice),
        Compaction: (Checkpoint,),
        SessionEnd: (),
    }

    def __init__(self) -> None:
        super().__init__()
        self._workdirs: Recent[str, str] = Recent()  # By call id.

    def event(self, request: Request) -> Event | None:
        event = super().event(request)
        return None if isinstance(event, Compaction) and event.agent else event

    def user_text(self, payload: Row) -> str:
        prompt = text(payload.get("prompt"))
        return prompt if rollout.is_prompt(prompt) else ""

    def call(self, request: Request, origin: Row) -> ToolCall:
        payload = request.payload
        tool = tools.tool(payload.get("tool_name"), payload.get("tool_input"))
        call_id = text(payload.get("tool_use_id"))
        if tool["tool"] == "Bash":
            if self.event_name(payload) == "PreToolUse":
                command = text(tool["input"].get("command"))
                self._workdirs[call_id] = rollout.workdir(payload.get("transcript_path"), call_id, command)
            tool["input"] |= non_empty(workdir=self._workdirs.get(call_id))
        return tool_call(
            origin, call_id, tool | {"replaceable": "never" if tools.in_code_mode(call_id) else "always"}
        )

    def result(self, payload: Row, call: ToolCall) -> Row:
        code = rollout.exit_code(payload.get("transcript_path"), call.id) if call.tool == "Bash" else None
        fields = tools.result(payload.get("tool_response"), code)
        return fields | tools.answers(call, fields["output"])

    def messages(self, payload: Row) -> tuple[Message, ...]:
        reader = rollout.Rollout()
        for _ in reader.events(tail(payload.get("transcript_path"), _CONTEXT_BYTES)):
            pass
        return as_messages(reader.context)

    def hides_notices(self, request: Request) -> bool:
        """`codex exec` does. It names itself in the rollout's first row, or keeps no rollout."""
        with suppress(OSError):
            for row in Rows(Path(text(request.payload.get("transcript_path")))):
                return mapping(row.get("payload")).get("originator") == "codex_exec"
        return True

    def honoured(self, request: Request, event: Event) -> Honours:
        if isinstance(event, ToolResult) and tools.in_code_mode(event.id):
            return (Note, Notice)
        return super().honoured(request, event)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        """Codex ignores the whole reply if it has one unexpected key."""
        if NOTICES_FLAG in request.args:
            return self.unseen_notices(request)
        reply = self.standard_reply(request, effects)
        if (output := effect_text(effects, Replace)) and isinstance(event, ToolResult):
            status = "" if event.exit_code is None else f"Process exited with code {event.exit_code}\n"
            reply |= {"continue": False, "stopReason": f"{status}Output:\n{output}"}
        return reply or None

    def earlier(self, request: Request) -> Iterable[Event]:
        # A subagent's rollout begins with a brief, not with the user's words.
        return () if request.payload.get("agent_id") else super().earlier(request)

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        return sorted(settings.home(env).glob("*sessions/**/rollout-*.jsonl"))

    def recognises(self, row: Row) -> bool:
        return row.get("type") in rollout.ROW_TYPES and isinstance(row.get("payload"), dict)

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        return rollout.Rollout().events(rows)

    def present(self, target: Target) -> bool:
        return is_present(target, "codex", settings.home(target.env))

    def pieces(self, target: Target) -> Sequence[Piece]:
        return settings.pieces(target)

    def diagnose(self, target: Target) -> Iterable[Finding]:
        return settings.trust_findings(target)


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Codex()]
