"""VS Code's Local and Copilot harnesses, and Copilot CLI, which is the second one's engine.

One file of hooks reaches them all. They read different parts of a reply, so each reply has both forms.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from jevk.hosts.adapters._shared.claude_style import ClaudeStyleHost
from jevk.hosts.adapters._shared.recent import Recent
from jevk.hosts.adapters._shared.rows import mapping, tail, text
from jevk.hosts.adapters._shared.translation import effect_text, json_object, tool_call
from jevk.hosts.adapters.vscode import log, tasks, tools
from jevk.hosts.install.entries import HOOK_SECONDS, application_folder, fail_safe_line, is_present
from jevk.kernel.effects import Confirm, Continue, Deny, Effect, Honours, Note, Notice, Replace
from jevk.kernel.events import Event, Prompt, SessionEnd, SessionStart, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.installation import File, Piece, Setting, Target
from jevk.kernel.plugins import hookimpl
from jevk.kernel.support.files import user_folder

# Gemini CLI sends the session's events in the same shape, so only the turn's show who is calling.
_SESSION_EVENTS = ("SessionStart", "SessionEnd")
_TURN_EVENTS = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "SubagentStop")


class VsCode(ClaudeStyleHost):
    name = "vscode"
    title = "Copilot and VS Code"
    honours = {
        SessionStart: (Note, Notice),
        Prompt: (Note, Notice),
        ToolCall: (Deny, Confirm, Note, Notice),
        ToolResult: (Replace, Note, Notice),
        TurnEnd: (Continue, Notice),
        SessionEnd: (),
    }

    def __init__(self) -> None:
        super().__init__()
        # The Local harness submits a subagent's brief as a prompt, with nothing to mark it.
        self._briefs: Recent[str, bool] = Recent()
        self._sessions: Recent[str, str] = Recent()  # The user's session, for each subagent.

    def claims(self, payload: Row) -> bool:
        return (
            "timestamp" in payload
            and "permission_mode" not in payload
            and self.event_name(payload) in _TURN_EVENTS
        )

    def event(self, request: Request) -> Event | None:
        # For a subagent, Copilot CLI sends Stop and then SubagentStop, which has its answer.
        repeated = self.event_name(request.payload) == "Stop" and request.payload.get("agent_id")
        return None if repeated else super().event(request)

    def event_name(self, payload: Row) -> str:
        """A hook that was registered in camelCase gets a payload that does not name its event."""
        implied = "PostToolUse" if "toolResult" in payload else "PreToolUse" if "toolName" in payload else ""
        return text(payload.get("hook_event_name", payload.get("hookEventName"))) or implied

    def origin(self, payload: Row) -> Row:
        """In Copilot CLI a subagent has its own session id. It belongs to its parent's session."""
        origin = super().origin(payload)
        origin["session"] = origin["session"] or text(payload.get("sessionId"))
        if origin["agent"] and (parent := text(payload.get("parent_agent_id"))):
            origin["session"] = self._sessions[origin["agent"]] = self._sessions.get(parent, parent)
        return origin

    def user_text(self, payload: Row) -> str:
        prompt = text(payload.get("prompt"))
        return prompt if log.is_from_user(prompt) and prompt.strip() not in self._briefs else ""

    def call(self, request: Request, origin: Row) -> ToolCall:
        payload = request.payload
        name = text(payload.get("tool_name", payload.get("toolName")))
        given = payload.get("tool_input", payload.get("toolArgs"))
        tool = (
            tasks.tool(json_object(given), origin["cwd"]) if name in tasks.TOOLS else tools.tool(name, given)
        )
        if tool["tool"] == "Agent" and not _is_copilot(request):
            self._briefs[text(tool["input"].get("prompt")).strip()] = True
        tool["replaceable"] = "always" if _is_copilot(request) else "never"
        return tool_call(origin, text(payload.get("tool_use_id")), tool)

    def result(self, payload: Row, call: ToolCall) -> Row:
        if self.event_name(payload) == "PostToolUseFailure":
            return {"output": text(payload.get("error")), "error": True}
        return tools.result(call, _result_text(payload))

    def turn_end(self, payload: Row) -> Row:
        return super().turn_end(payload) if payload.get("agent_id") else {"text": log.closing_text(payload)}

    def honoured(self, request: Request, event: Event) -> Honours:
        """Only Copilot CLI's engine, which sends `tool_result`, lets a result be replaced."""
        payload = request.payload
        if isinstance(event, ToolResult) and payload and not {"tool_result", "toolResult"} & payload.keys():
            return (Note, Notice)
        return super().honoured(request, event)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        reason = effect_text(effects, Continue)
        reply = self.standard_reply(request, effects, decision=reason and "block", reason=reason)
        reply |= reply.get("hookSpecificOutput", {})
        reply.pop("hookEventName", None)
        if (output := effect_text(effects, Replace)) and isinstance(event, ToolResult):
            exit_line = _result_text(request.payload).removeprefix(event.output)
            reply["modifiedResult"] = {"resultType": "success", "textResultForLlm": output + exit_line}
        if _is_copilot(request) and (notice := reply.pop("systemMessage", "")):
            # Copilot CLI ignores `systemMessage`, but shows a progress line that comes before the reply.
            lines = [{"type": "progress", "message": notice}, reply]
            return msgspec.Raw(msgspec.json.Encoder().encode_lines(lines))
        return reply or None

    def earlier(self, request: Request) -> Iterable[Event]:
        if not _is_copilot(request) or not (session := self.origin(request.payload)["session"]):
            return ()
        events = log.events(tail(str(_home(request.env) / "session-state" / session / "events.jsonl")))
        return [event for event in events if isinstance(event, Prompt | ToolResult)]

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        return _home(env).glob("session-state/*/events.jsonl")

    def recognises(self, row: Row) -> bool:
        return row.get("type") == "session.start" and "sessionId" in mapping(row.get("data"))

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        return log.events(rows)

    def present(self, target: Target) -> bool:
        return is_present(target, "copilot", _home(target.env), application_folder(target) / "Code/User")

    def pieces(self, target: Target) -> Sequence[Piece]:
        line = fail_safe_line(target, self.name)
        handler = {"type": "command", "command": line, "timeout": HOOK_SECONDS}
        handler |= {"bash": line, "timeoutSec": HOOK_SECONDS}
        hooks = {event: [handler] for event in (*_SESSION_EVENTS, *_TURN_EVENTS)}
        body = json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n"
        project, copilot = target.project, _home(target.env)
        servers = (
            project / ".vscode/mcp.json" if project else application_folder(target) / "Code/User/mcp.json"
        )
        pieces: list[Piece] = [
            File((project / ".github" if project else copilot) / "hooks/jevk.json", body),
            Setting(servers, ("servers", "jevk"), target.server(type="stdio"), trailing_commas=True),
        ]
        if not project:
            server = target.server(type="stdio", tools=["*"])
            pieces.append(Setting(copilot / "mcp-config.json", ("mcpServers", "jevk"), server))
        return pieces


def _is_copilot(request: Request) -> bool:
    return "COPILOT_CLI" in request.env


def _home(env: Mapping[str, str]) -> Path:
    return user_folder(env, "COPILOT_HOME", ".copilot")


def _result_text(payload: Row) -> str:
    result = mapping(payload.get("tool_result", payload.get("toolResult")))
    return text(
        result.get("text_result_for_llm", result.get("textResultForLlm", payload.get("tool_response")))
    )


@hookimpl
def jevk_hosts() -> list[Host]:
    return [VsCode()]
