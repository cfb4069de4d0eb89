"""Claude Code's hook protocol, which Codex, Gemini CLI and VS Code have copied with small changes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

import msgspec

from jevk.hosts.adapters._shared.recent import Recent
from jevk.hosts.adapters._shared.rows import tail, text
from jevk.hosts.adapters._shared.translation import effect_text, non_empty, permission, unknown_event
from jevk.kernel.effects import Confirm, Continue, Deny, Effect, Note, Notice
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
from jevk.kernel.host import Host, Request, Row

_MAX_UNSEEN = 20


class ClaudeStyleHost(Host):
    """A subclass translates its own tools and results, and overrides whatever else differs."""

    renamed_events: ClassVar[Mapping[str, str]] = {}  # The host's name for an event -> Claude Code's.

    def __init__(self) -> None:
        self._unseen: Recent[str, list[str]] = Recent()  # By session: notices that a headless run hid.

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        origin, name = self.origin(payload), self.event_name(payload)
        match self.renamed_events.get(name, name):
            case "SessionStart":
                return SessionStart(**origin, source=text(payload.get("source")) or "startup")
            case "UserPromptSubmit":
                words = "" if origin["agent"] else self.user_text(payload)
                return Prompt(**origin, text=words) if words else None
            case "PreToolUse":
                return self.call(request, origin)
            case "PostToolUse" | "PostToolUseFailure":
                call = self.call(request, origin)
                return call.result(**self.result(payload, call))
            case "Stop" | "SubagentStop":
                continued = bool(payload.get("stop_hook_active"))
                return TurnEnd(**origin, continued=continued, **self.turn_end(payload))
            case "PreCompact":
                focus = text(payload.get("custom_instructions"))
                return Compaction(**origin, messages=self.messages(payload), focus=focus)
            case "SessionEnd":
                return SessionEnd(**origin)
        raise unknown_event(name)

    def event_name(self, payload: Row) -> str:
        return text(payload.get("hook_event_name"))

    def origin(self, payload: Row) -> Row:
        """The fields that every event has."""
        keys = {"session": "session_id", "agent": "agent_id", "cwd": "cwd"}
        return {field: text(payload.get(key)) for field, key in keys.items()}

    def user_text(self, payload: Row) -> str:
        """What the user typed. Empty if the host or a model wrote the prompt."""
        raise NotImplementedError

    def call(self, request: Request, origin: Row) -> ToolCall:
        raise NotImplementedError

    def result(self, payload: Row, call: ToolCall) -> Row:
        """The fields that a ToolResult adds to its call."""
        raise NotImplementedError

    def turn_end(self, payload: Row) -> Row:
        """The fields of a TurnEnd."""
        return {"text": text(payload.get("last_assistant_message"))}

    def messages(self, payload: Row) -> tuple[Message, ...]:
        """The history that the host is about to summarise."""
        return ()

    def earlier(self, request: Request) -> Iterable[Event]:
        events = self.replay(tail(request.payload.get("transcript_path")))
        return [event for event in events if isinstance(event, Prompt | ToolResult)]

    def unseen_notices(self, request: Request) -> msgspec.Raw | None:
        """For the hook at a session's end, which prints them on the host's stderr."""
        notices = self._unseen.pop(self.origin(request.payload)["session"], None)
        lines = (it if it.startswith("jevk") else f"jevk: {it}" for it in notices or ())
        return msgspec.Raw("\n".join(lines).encode()) if notices else None

    def standard_reply(self, request: Request, effects: Sequence[Effect], **specific: object) -> Row:
        """The reply for every effect but Replace. `specific` adds fields to `hookSpecificOutput`."""
        reason, notice = effect_text(effects, Continue), effect_text(effects, Notice)
        if notice and self.hides_notices(request):
            session = self.origin(request.payload)["session"]
            self._unseen[session] = [*self._unseen.get(session, ())[-_MAX_UNSEEN:], notice]
        fields = non_empty(
            permissionDecision=permission(effects),
            permissionDecisionReason=effect_text(effects, Deny, Confirm),
            additionalContext=effect_text(effects, Note),
            **specific,
        )
        return non_empty(
            hookSpecificOutput=fields and {"hookEventName": self.event_name(request.payload), **fields},
            decision=reason and "block",
            reason=reason,
            systemMessage=notice,
        )
