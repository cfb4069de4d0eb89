"""Cursor, built to its documented contract."""

from collections.abc import Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import (
    Tools,
    filled,
    first,
    is_push_back,
    parsed,
    permission,
    said,
    tool_of,
)
from jevk.hosts.install.entries import HOOK_SECONDS, LAUNCHER_MARK, found, guarded_line
from jevk.kernel.effects import Confirm, Continue, Deny, Effect, Honours, Note, Replace
from jevk.kernel.events import Event, Prompt, SessionEnd, SessionStart, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.installation import Piece, Setting, Target
from jevk.kernel.plugins import hookimpl

# One name that Cursor does not know is reported to switch off the whole file.
_EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "beforeShellExecution",
    "postToolUse",
    "postToolUseFailure",
    "afterAgentResponse",
    "stop",
    "sessionEnd",
)
_TOOLS: Tools = {
    "Shell": ("Bash", {}),
    "Read": ("Read", {"path": "file_path"}),
    "Write": ("Write", {"path": "file_path", "contents": "content"}),
    "StrReplace": ("Edit", {"path": "file_path"}),
    "Delete": ("Edit", {"path": "file_path"}),
    "Task": ("Agent", {}),
}
_UNENDED_TURNS = 64


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    tested = False
    honours = {
        SessionStart: (Note,),
        Prompt: (),
        ToolCall: (Deny, Confirm),
        ToolResult: (Replace, Note),
        TurnEnd: (Continue,),
        SessionEnd: (),
    }

    def __init__(self) -> None:
        self._answers: dict[str, str] = {}  # `stop` has no text; the event just before it has.

    def claims(self, payload: Row) -> bool:
        return "cursor_version" in payload

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        session = text(payload.get("conversation_id"))
        root = first(payload.get("workspace_roots"))
        place: Row = {"session": session, "cwd": text(payload.get("cwd")) or root}
        match payload.get("hook_event_name"):
            case "sessionStart":
                return SessionStart(**place)
            case "beforeSubmitPrompt" if not is_push_back(body := text(payload.get("prompt"))):
                return Prompt(**place, text=body)
            case "beforeShellExecution":
                return ToolCall(**place, tool="Bash", input={"command": payload.get("command")})
            case "preToolUse" if not _has_own_hooks(request.env.get("HOME", ""), root):
                return ToolCall(**place, **_tool(payload))
            case "postToolUse" | "postToolUseFailure":
                return ToolResult(**place, **_tool(payload), **_result(payload))
            case "afterAgentResponse":
                if len(self._answers) >= _UNENDED_TURNS:
                    self._answers.clear()
                self._answers[session] = text(payload.get("text"))
            case "stop" if payload.get("status") == "completed":
                body = self._answers.get(session, "")
                return TurnEnd(**place, text=body, continued=bool(payload.get("loop_count")))
            case "sessionEnd":
                return SessionEnd(**place)
        return None

    def honoured(self, request: Request, event: Event) -> Honours:
        name = request.payload.get("hook_event_name")
        if name == "preToolUse":
            return (Deny,)
        if name == "postToolUseFailure":
            return ()
        if isinstance(event, ToolResult) and not event.tool.startswith("mcp__"):
            return (Note,)
        return super().honoured(request, event)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        """Always an object: on a permission event, what is not JSON blocks the call."""
        reason = said(effects, Deny, Confirm)
        parts = [{"type": "text", "text": effect.text} for effect in effects if isinstance(effect, Replace)]
        return filled(
            permission=permission(effects),
            user_message=reason,
            agent_message=reason,
            additional_context=said(effects, Note),
            updated_mcp_tool_output=parts and {"content": parts[-1:]},
            followup_message=said(effects, Continue),
        )

    def present(self, target: Target) -> bool:
        return found(target, "cursor-agent", target.home / ".cursor")

    def pieces(self, target: Target) -> Sequence[Piece]:
        hooks = (target.project or target.home) / ".cursor/hooks.json"
        handler = {"command": guarded_line(target, self.name, otherwise="{}"), "timeout": HOOK_SECONDS}
        return [
            Setting(hooks, ("version",), 1, shared=True),
            *(Setting(hooks, ("hooks", event), handler, member=True) for event in _EVENTS),
            Setting(hooks.with_name("mcp.json"), ("mcpServers", "jevk"), target.server()),
        ]


def _tool(payload: Row) -> Row:
    name, server = text(payload.get("tool_name")), text(payload.get("mcp_server_name"))
    if server or name.startswith("MCP:"):
        name = f"mcp__{server or 'cursor'}__{name.removeprefix('MCP:')}"
    return tool_of(_TOOLS, name, payload.get("tool_input")) | {"id": text(payload.get("tool_use_id"))}


def _result(payload: Row) -> Row:
    if payload.get("hook_event_name") == "postToolUseFailure":
        refused = payload.get("failure_type") == "permission_denied"
        return {"output": text(payload.get("error_message")), "error": True, "refused": refused}
    output = parsed(payload.get("tool_output"))
    code = output.get("exitCode")
    if isinstance(code, int):
        body = "\n".join(filter(None, (text(output.get(key)) for key in ("stdout", "stderr", "output"))))
        return {"output": body, "exit_code": code, "error": bool(code)}
    return {
        "output": text(output.get("content")) or text(payload.get("tool_output")),
        "error": bool(output.get("isError")),
    }


def _has_own_hooks(*roots: str) -> bool:
    """Will `beforeShellExecution` reach jevk? It can ask the user, which `preToolUse` cannot.

    A line without braces, as jevk 0.1.0 wrote it, may never get its payload, so it does not count.
    """
    for file in (Path(root, ".cursor/hooks.json") for root in roots):
        hooks = mapping(parsed(file.read_bytes()).get("hooks")) if file.is_file() else {}
        lines = (text(hook.get("command")) for hook in blocks(hooks.get("beforeShellExecution")))
        if any(line.startswith("{ ") and LAUNCHER_MARK in line for line in lines):
            return True
    return False


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Cursor()]
