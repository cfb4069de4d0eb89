"""Claude Code's hook payloads and replies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from jevk.hosts.adapters._shared import history, rows
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import filled, permission, said, specific, unknown_event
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
    Prompt,
    SessionEnd,
    SessionStart,
    ToolCall,
    ToolResult,
    TurnEnd,
)
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.installation import Piece, Target
from jevk.kernel.session import History
from jevk.kernel.support.validation import read_json


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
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
        origin: dict[str, Any] = {
            "session": text(payload.get("session_id")),
            "agent": text(payload.get("agent_id")),
            "cwd": text(payload.get("cwd")),
        }
        match payload.get("hook_event_name"):
            case "PreToolUse":
                return ToolCall(**origin, **_call(payload))
            case "PostToolUse":
                call = _call(payload)
                return ToolResult(
                    **origin, **call, **results.read(call["tool"], payload.get("tool_response"))
                )
            case "PostToolUseFailure" | module.FAILED as name:
                failure = wording.failure(text(payload.get("error")))
                return ToolResult(**origin, **_call(payload), **failure, redelivered=name == module.FAILED)
            case "UserPromptSubmit":
                words = wording.own_words(text(payload.get("prompt")))
                by_user = payload.get("source", "user") in ("user", "sdk") and not origin["agent"]
                return Prompt(**origin, text=words) if words and by_user else None
            case "Stop" | "SubagentStop":
                return _stop(payload, origin)
            case "TaskCompleted":
                claim = f"Done. The task is complete: {text(payload.get('task_subject'))}"
                return None if _tasks_remain(request) else TurnEnd(**origin, text=claim)
            case "SessionStart":
                return SessionStart(**origin, source=text(payload.get("source")) or "startup")
            case "PreCompact":
                messages = module.transcript_messages(payload.get("transcript_path"))
                return Compaction(**origin, messages=messages, focus=text(payload.get("custom_instructions")))
            case module.COMPACT:
                return Compaction(
                    **origin,
                    messages=history.messages(payload.get("messages")),
                    focus=text(payload.get("focus")),
                )
            case "SessionEnd":
                return SessionEnd(**origin)
            case module.PRESSURE:
                return None
        raise unknown_event(payload.get("hook_event_name"))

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

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        name = request.payload["hook_event_name"]
        if name in module.HONOURS:
            return module.reply(event, effects)
        fields = specific(
            name,
            permissionDecision=permission(effects),
            permissionDecisionReason=said(effects, Deny, Confirm),
            additionalContext=said(effects, Note),
            updatedToolOutput=(thinned := said(effects, Replace))
            and results.replaced(request.payload, thinned),
        )
        reason = said(effects, Continue)
        notice = said(effects, Notice)
        return (
            filled(
                hookSpecificOutput=fields, decision=reason and "block", reason=reason, systemMessage=notice
            )
            or None
        )

    def serve(self, request: Request, kernel: Kernel) -> object:
        if request.payload["hook_event_name"] != module.PRESSURE:
            return None
        return {"due": history.compaction_due(kernel, request.payload.get("percent"))}

    def earlier(self, request: Request) -> Iterable[Event]:
        if request.payload.get("hook_event_name") in ("SessionEnd", *module.HONOURS):
            return ()
        events = list(transcript.events(rows.tail(request.payload.get("transcript_path"))))
        # Closing words on disk are those of this very stop, or prose that leads up to this call.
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


def _call(payload: Row) -> dict[str, Any]:
    tool, given = text(payload.get("tool_name")), mapping(payload.get("tool_input"))
    return {"id": text(payload.get("tool_use_id")), "tool": tool, "input": given}


def _stop(payload: Row, origin: dict[str, Any]) -> TurnEnd | None:
    if payload.get("agent_type") == "":  # The summariser of a compaction.
        return None
    closing = payload.get("last_assistant_message")
    if closing is None:
        written = rows.tail(payload.get("agent_transcript_path") or payload.get("transcript_path"))
        closing = next((getattr(event, "text", "") for event in list(transcript.events(written))[-1:]), "")
    running = [task for task in blocks(payload.get("background_tasks")) if task.get("status") == "running"]
    # A subagent is listed among the running tasks itself, and so are its siblings.
    background = any(not origin["agent"] or task.get("type") != "subagent" for task in running)
    return TurnEnd(
        **origin,
        text=text(closing),
        continued=payload.get("stop_hook_active") is True,
        background=background,
        scheduled=tuple(text(cron.get("prompt")) for cron in blocks(payload.get("session_crons"))),
    )


def _tasks_remain(request: Request) -> bool:
    """Ticking off one step of a list claims nothing yet: a later step may well be the check."""
    payload = request.payload
    name = text(payload.get("team_name")) or text(payload.get("session_id"))
    for path in (installation.folder(request.env) / "tasks" / name).glob("*.json"):
        with suppress(OSError, InputError):
            task = mapping(read_json(path.read_bytes()))
            if task.get("id") != payload.get("task_id") and task.get("status") in ("pending", "in_progress"):
                return True
    return False
