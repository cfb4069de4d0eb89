"""Claude Code's hook payloads and replies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from jevk.hosts.adapters._shared import history, rows
from jevk.hosts.adapters._shared.claude_style import ClaudeStyleHost
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import effect_text
from jevk.hosts.adapters.claude_code import installation, module, results, transcript, wording
from jevk.hosts.adapters.claude_code.scheduled import is_scheduled
from jevk.kernel.core import Kernel
from jevk.kernel.effects import (
    Checkpoint,
    Confirm,
    Continue,
    Deny,
    Effect,
    Honours,
    Note,
    Notice,
    Replace,
    Rewrite,
)
from jevk.kernel.errors import InputError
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
)
from jevk.kernel.host import Request, Row
from jevk.kernel.installation import Piece, Target
from jevk.kernel.session import History
from jevk.kernel.support.validation import read_json


class ClaudeCode(ClaudeStyleHost):
    name = "claude-code"
    title = "Claude Code"
    renamed_events = {module.FAILED: "PostToolUseFailure"}
    honours = {
        SessionStart: (Note, Notice),
        Prompt: (Note, Notice),
        ToolCall: (Deny, Confirm, Note, Notice),
        ToolResult: (Replace, Note, Notice),
        TurnEnd: (Continue, Notice),
        Compaction: (Rewrite, Checkpoint),
        SessionEnd: (),
    }

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        match self.event_name(payload):
            case "SubagentStop" if payload.get("agent_type") == "":  # The summariser of a compaction.
                return None
            case "TaskCompleted":
                claim = f"Done. The task is complete: {text(payload.get('task_subject'))}"
                return None if _tasks_remain(request) else TurnEnd(**self.origin(payload), text=claim)
            case module.COMPACT:
                messages = history.messages(payload.get("messages"))
                return Compaction(**self.origin(payload), messages=messages, focus=text(payload.get("focus")))
            case module.PRESSURE:
                return None
        return super().event(request)

    def user_text(self, payload: Row) -> str:
        by_user = payload.get("source", "user") in ("user", "sdk")
        return wording.user_text(text(payload.get("prompt"))) if by_user else ""

    def call(self, request: Request, origin: Row) -> ToolCall:
        payload = request.payload
        tool, arguments = text(payload.get("tool_name")), mapping(payload.get("tool_input"))
        return ToolCall(**origin, id=text(payload.get("tool_use_id")), tool=tool, input=arguments)

    def result(self, payload: Row, call: ToolCall) -> Row:
        name = self.event_name(payload)
        if name == "PostToolUse":
            return results.read(call.tool, payload.get("tool_response"))
        return wording.failure(text(payload.get("error"))) | {"redelivered": name == module.FAILED}

    def turn_end(self, payload: Row) -> Row:
        closing = payload.get("last_assistant_message")
        if closing is None:  # Older versions do not send it.
            written = rows.tail(payload.get("agent_transcript_path") or payload.get("transcript_path"))
            closing = next(
                (getattr(event, "text", "") for event in list(transcript.events(written))[-1:]), ""
            )
        running = [
            task for task in blocks(payload.get("background_tasks")) if task.get("status") == "running"
        ]
        return {
            "text": text(closing),
            # For a subagent, the list also holds itself and its siblings.
            "background": any(
                not payload.get("agent_id") or task.get("type") != "subagent" for task in running
            ),
            "scheduled": tuple(text(cron.get("prompt")) for cron in blocks(payload.get("session_crons"))),
        }

    def messages(self, payload: Row) -> tuple[Message, ...]:
        return module.transcript_messages(payload.get("transcript_path"))

    def resolve(self, request: Request, event: Event, history: History) -> Event | None:
        if isinstance(event, Prompt) and "source" not in request.payload:
            return None if is_scheduled(event, history.events) else event
        return event

    def honoured(self, request: Request, event: Event) -> Honours:
        name = request.payload.get("hook_event_name")
        if name in module.HONOURS:
            return module.HONOURS[name]
        if name == "PreCompact":
            return (Checkpoint,)
        if isinstance(event, ToolResult):
            shaped = results.replaceable(event.tool, request.payload.get("tool_response"))
            if name == "PostToolUseFailure" or not shaped or event.max_replacement_chars == 0:
                return (Note, Notice)
        return self.honours[type(event)]

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> Row | None:
        if self.event_name(request.payload) in module.HONOURS:
            return module.reply(event, effects)
        output = effect_text(effects, Replace)
        updated = output and results.with_output(request.payload, output)
        return self.standard_reply(request, effects, updatedToolOutput=updated) or None

    def serve(self, request: Request, kernel: Kernel) -> object:
        if request.payload["hook_event_name"] != module.PRESSURE:
            return None
        return {"due": history.compaction_due(kernel, request.payload.get("percent"))}

    def earlier(self, request: Request) -> Iterable[Event]:
        if request.payload.get("hook_event_name") in ("SessionEnd", *module.HONOURS):
            return ()
        events = list(transcript.events(rows.tail(request.payload.get("transcript_path"))))
        # Text at the end of the file belongs to the current stop or call, not to an earlier turn.
        stops_now = request.payload.get("hook_event_name") not in ("UserPromptSubmit", "SessionStart")
        return events[:-1] if stops_now and events and isinstance(events[-1], TurnEnd) else events

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        return (installation.folder(env) / "projects").rglob("*.jsonl")

    def recognises(self, row: Row) -> bool:
        return row.get("type") in ("user", "assistant") and "role" in mapping(row.get("message"))

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        return transcript.events(rows)

    def present(self, target: Target) -> bool:
        return installation.folder(target.env, target.home).is_dir()

    def pieces(self, target: Target) -> Sequence[Piece]:
        return installation.pieces(target, self.name)


def _tasks_remain(request: Request) -> bool:
    """Finishing one task of a list is no claim of success: a later task may be the check."""
    payload = request.payload
    name = text(payload.get("team_name")) or text(payload.get("session_id"))
    for path in (installation.folder(request.env) / "tasks" / name).glob("*.json"):
        with suppress(OSError, InputError):
            task = mapping(read_json(path.read_bytes()))
            if task.get("id") != payload.get("task_id") and task.get("status") in ("pending", "in_progress"):
                return True
    return False
