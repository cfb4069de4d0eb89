"""OpenAI's Codex CLI."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.rows import tail, text
from jevk.hosts.adapters._shared.translation import filled, permission, said, specific, unknown_event
from jevk.hosts.adapters.codex import rollout, settings, tools
from jevk.hosts.install.entries import found
from jevk.kernel.effects import Checkpoint, Continue, Deny, Effect, Honours, Note, Notice, Replace
from jevk.kernel.events import (
    Compaction,
    Event,
    Prompt,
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


class Codex(Host):
    name = "codex"
    title = "Codex"
    lends_hooks = False
    # No Confirm: Codex takes "ask" for a broken hook, and runs the command.
    honours = {
        SessionStart: (Note, Notice),
        Prompt: (Note, Notice),
        ToolCall: (Deny, Note),
        ToolResult: (Replace, Note),
        TurnEnd: (Continue, Notice),
        Compaction: (Checkpoint,),
    }

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        agent, path = text(payload.get("agent_id")), payload.get("transcript_path")
        place: Row = {"session": text(payload.get("session_id")), "cwd": text(payload.get("cwd"))}
        place |= {"agent": agent, "id": text(payload.get("tool_use_id"))}
        match payload.get("hook_event_name"):
            case "SessionStart":
                return SessionStart(**place, source=text(payload.get("source")))
            case "UserPromptSubmit" if not agent and rollout.is_prompt(body := text(payload.get("prompt"))):
                return Prompt(**place, text=body)
            case "PreToolUse":
                return ToolCall(**place, **tools.tool(payload.get("tool_name"), payload.get("tool_input")))
            case "PostToolUse":
                tool = tools.tool(payload.get("tool_name"), payload.get("tool_input"))
                code = rollout.exit_code(path, place["id"]) if tool["tool"] == "Bash" else None
                return ToolResult(**place, **tool, **tools.result(payload.get("tool_response"), code))
            case "Stop" | "SubagentStop":
                body = text(payload.get("last_assistant_message"))
                return TurnEnd(**place, text=body, continued=bool(payload.get("stop_hook_active")))
            case "PreCompact" if not agent:
                reader = rollout.Rollout()
                for _ in reader.events(tail(path, _CONTEXT_BYTES)):
                    pass
                return Compaction(**place, messages=as_messages(reader.context))
            case name if text(name) not in settings.EVENTS:
                raise unknown_event(name)
        return None

    def honoured(self, request: Request, event: Event) -> Honours:
        if isinstance(event, ToolResult) and tools.in_code_mode(event.id):
            return (Note,)
        return super().honoured(request, event)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        """One key that Codex does not expect voids the whole reply."""
        reply = filled(
            hookSpecificOutput=specific(
                request.payload["hook_event_name"],
                permissionDecision=permission(effects),
                permissionDecisionReason=said(effects, Deny),
                additionalContext=said(effects, Note),
            ),
            systemMessage=said(effects, Notice),
        )
        if reason := said(effects, Continue):
            reply |= {"decision": "block", "reason": reason}
        for effect in effects:
            if isinstance(effect, Replace) and isinstance(event, ToolResult):
                status = "" if event.exit_code is None else f"Process exited with code {event.exit_code}\n"
                reply |= {"continue": False, "stopReason": f"{status}Output:\n{effect.text}"}
        return reply or None

    def earlier(self, request: Request) -> Iterable[Event]:
        if request.payload.get("agent_id"):  # Its rollout begins with a brief, not with the user's words.
            return ()
        events = self.replay(tail(request.payload.get("transcript_path")))
        return [event for event in events if isinstance(event, Prompt | ToolResult)]

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        home = Path(env.get("CODEX_HOME") or Path(env.get("HOME", "~"), ".codex"))
        return sorted(home.glob("*sessions/**/rollout-*.jsonl"))

    def recognises(self, row: Row) -> bool:
        return row.get("type") in rollout.ROW_TYPES and isinstance(row.get("payload"), dict)

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        return rollout.Rollout().events(rows)

    def present(self, target: Target) -> bool:
        return found(target, "codex", settings.home(target))

    def pieces(self, target: Target) -> Sequence[Piece]:
        return settings.pieces(target)

    def diagnose(self, target: Target) -> Iterable[Finding]:
        return settings.trust(target)


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Codex()]
