"""Claude Code's hook payloads and replies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from jevk.hosts.adapters._shared import history, rows
from jevk.hosts.adapters._shared.claude_style import ClaudeStyleHost
from jevk.hosts.adapters._shared.rows import blocks, mapping, saved_output, text
from jevk.hosts.adapters._shared.translation import effect_text
from jevk.hosts.adapters.claude_code import installation, module, relay, results, transcript, wording
from jevk.hosts.adapters.claude_code.late_events import late_events
from jevk.hosts.adapters.claude_code.relay import Relay
from jevk.hosts.adapters.claude_code.scheduled import is_scheduled
from jevk.hosts.install.entries import NOTICES_FLAG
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
    ToolEvent,
    ToolResult,
    TurnEnd,
)
from jevk.kernel.host import Request, Row
from jevk.kernel.installation import Piece, Target
from jevk.kernel.point import Services
from jevk.kernel.session import History
from jevk.kernel.support.validation import read_json

_TASK_LOG_CHARS = 4_000  # Enough for the summary of a test run.


class ClaudeCode(ClaudeStyleHost):
    name = "claude-code"
    title = "Claude Code"
    rewrites_edits = True
    flags = frozenset({NOTICES_FLAG, relay.FLAG})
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

    def __init__(self) -> None:
        super().__init__()
        self._relay = Relay()

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        if self._relay.is_answered(request):
            return None
        match self.event_name(payload):
            case "UserPromptSubmit" if tags := wording.task_end(text(payload.get("prompt"))):
                return _task_end(tags, self.origin(payload))
            case "SubagentStop" if payload.get("agent_type") == "":  # The summariser of a compaction.
                return None
            case "TaskCompleted":
                claim = f"Done. The task is complete: {text(payload.get('task_subject'))}"
                return None if _tasks_remain(request) else TurnEnd(**self.origin(payload), text=claim)
            case module.COMPACT:
                return history.compaction(
                    self.origin(payload), payload, history.messages(payload.get("messages"))
                )
            case module.PRESSURE | relay.CONNECT:
                return None
        return super().event(request)

    def user_text(self, payload: Row) -> str:
        by_user = payload.get("source", "user") in ("user", "sdk")
        return wording.user_text(text(payload.get("prompt"))) if by_user else ""

    def call(self, request: Request, origin: Row) -> ToolCall:
        payload = request.payload
        tool = text(payload.get("tool_name"))
        return ToolCall(
            **origin,
            id=text(payload.get("tool_use_id")),
            tool=tool,
            input=wording.arguments(tool, payload.get("tool_input")),
            replaceable="always" if self._relay.has_module(request) else "on-success",
        )

    def result(self, payload: Row, call: ToolCall) -> Row:
        name = self.event_name(payload)
        if name == "PostToolUse":
            return results.read(call, payload.get("tool_response"))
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

    def hides_notices(self, request: Request) -> bool:
        entry_point = request.env.get("CLAUDE_CODE_ENTRYPOINT")
        return entry_point == "sdk-cli" or request.env.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"

    def missed(self, request: Request, event: Event, history: History) -> Iterable[Event]:
        first_step = isinstance(event, ToolEvent | TurnEnd) and not event.agent
        return late_events(request.payload.get("transcript_path"), history.events) if first_step else ()

    def resolve(self, request: Request, event: Event, history: History) -> Event | None:
        if isinstance(event, Prompt) and "source" not in request.payload:
            return None if is_scheduled(event, history.events) else event
        if isinstance(event, ToolResult) and self.event_name(request.payload) == "UserPromptSubmit":
            for start in reversed(history.events):
                if isinstance(start, ToolEvent) and start.id == event.id:
                    given = wording.foreground(start.input)
                    return structs.replace(
                        event, tool=start.tool, input=given, agent=start.agent, cwd=start.cwd
                    )
        return event

    def honoured(self, request: Request, event: Event) -> Honours:
        name = request.payload.get("hook_event_name")
        if name in module.HONOURS:
            return module.HONOURS[name]
        if name == "PreCompact":
            return (Checkpoint,)
        if isinstance(event, ToolResult):
            # In a replay there is no payload, and a background task's end has no room for a replacement.
            possible = name == "PostToolUse" if name else event.max_replacement_chars != 0
            if not (possible and results.replaceable(event.tool, request.payload.get("tool_response"))):
                return (Note, Notice)
        return super().honoured(request, event)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        if self.event_name(request.payload) in module.HONOURS:
            return module.reply(event, effects)
        if NOTICES_FLAG in request.args:
            return self.unseen_notices(request)
        if relay.FLAG in request.args:
            return self._relay.hold(request, effects)
        return self._hook_reply(request, effects)

    def _hook_reply(self, request: Request, effects: Sequence[Effect]) -> Row | None:
        output = effect_text(effects, Replace)
        updated = output and results.with_output(request.payload, output)
        return self.standard_reply(request, effects, updatedToolOutput=updated) or None

    def serve(self, request: Request, kernel: Services) -> object:
        name = self.event_name(request.payload)
        if name == module.PRESSURE:
            return {"due": history.compaction_due(kernel, request.payload)}
        if name == relay.CONNECT:
            return self._relay.connect(request, self.name)
        return self._hook_reply(request, self._relay.release(request))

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
        return installation.folder(target.env).is_dir()

    def pieces(self, target: Target) -> Sequence[Piece]:
        return installation.pieces(target, self.name)


def _task_end(tags: Row, origin: Row) -> ToolResult:
    """`resolve` fills in the call that started the task, if the session knows it."""
    fields = wording.task_result(tags)
    if tags["exit_code"] is not None and (log := saved_output(tags["output-file"])):
        # The model has only the summary so far.
        fields |= {"output": f"{log[-_TASK_LOG_CHARS:]}\n{fields['output']}", "shown": len(fields["output"])}
    given = {"task_id": tags["task-id"]}
    return ToolResult(**origin, id=tags["tool-use-id"], tool="TaskOutput", input=given, **fields)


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
