"""Cursor, built to its documented contract."""

from collections.abc import Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import (
    Tools,
    effect_text,
    first_folder,
    is_push_back,
    json_object,
    non_empty,
    permission,
    translate_tool,
)
from jevk.hosts.install.entries import HOOK_SECONDS, LAUNCHER_MARK, fail_safe_line, is_present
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
        root = first_folder(payload.get("workspace_roots"))
        origin: Row = {"session": session, "cwd": text(payload.get("cwd")) or root}
        match payload.get("hook_event_name"):
            case "sessionStart":
                return SessionStart(**origin)
            case "beforeSubmitPrompt" if not is_push_back(body := text(payload.get("prompt"))):
                return Prompt(**origin, text=body)
            case "beforeShellExecution":
                return ToolCall(**origin, tool="Bash", input={"command": payload.get("command")})
            case "preToolUse" if not _has_own_hooks(request.env.get("HOME", ""), root):
                return ToolCall(**origin, **_tool(payload))
            case "postToolUse" | "postToolUseFailure":
                return ToolResult(**origin, **_tool(payload), **_result(payload))
            case "afterAgentResponse":
                if len(self._answers) >= _UNENDED_TURNS:
                    self._answers.clear()
                self._answers[session] = text(payload.get("text"))
            case "stop" if payload.get("status") == "completed":
                body = self._answers.get(session, "")
                return TurnEnd(**origin, text=body, continued=bool(payload.get("loop_count")))
            case "sessionEnd":
                return SessionEnd(**origin)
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
        reason = effect_text(effects, Deny, Confirm)
        parts = [{"type": "text", "text": effect.text} for effect in effects if isinstance(effect, Replace)]
        return non_empty(
            permission=permission(effects),
            user_message=reason,
            agent_message=reason,
            additional_context=effect_text(effects, Note),
            updated_mcp_tool_output=parts and {"content": parts[-1:]},
            followup_message=effect_text(effects, Continue),
        )

    def present(self, target: Target) -> bool:
        return is_present(target, "cursor-agent", target.home / ".cursor")

    def pieces(self, target: Target) -> Sequence[Piece]:
        hooks = (target.project or target.home) / ".cursor/hooks.json"
        handler = {"command": fail_safe_line(target, self.name, otherwise="{}"), "timeout": HOOK_SECONDS}
        return [
            Setting(hooks, ("version",), 1, shared=True),
            *(Setting(hooks, ("hooks", event), handler, member=True) for event in _EVENTS),
            Setting(hooks.with_name("mcp.json"), ("mcpServers", "jevk"), target.server()),
        ]


def _tool(payload: Row) -> Row:
    name, server = text(payload.get("tool_name")), text(payload.get("mcp_server_name"))
    if server or name.startswith("MCP:"):
        name = f"mcp__{server or 'cursor'}__{name.removeprefix('MCP:')}"
    return translate_tool(_TOOLS, name, payload.get("tool_input")) | {"id": text(payload.get("tool_use_id"))}


def _result(payload: Row) -> Row:
    if payload.get("hook_event_name") == "postToolUseFailure":
        refused = payload.get("failure_type") == "permission_denied"
        return {"output": text(payload.get("error_message")), "error": True, "refused": refused}
    output = json_object(payload.get("tool_output"))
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
        hooks = mapping(json_object(file.read_bytes()).get("hooks")) if file.is_file() else {}
        lines = (text(hook.get("command")) for hook in blocks(hooks.get("beforeShellExecution")))
        if any(line.startswith("{ ") and LAUNCHER_MARK in line for line in lines):
            return True
    return False


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Cursor()]
