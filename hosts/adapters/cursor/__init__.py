"""Cursor, built to its documentation and to the source of its SDK."""

from collections.abc import Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.recent import Recent
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import (
    effect_text,
    first_folder,
    host_names,
    is_push_back,
    json_object,
    non_empty,
    permission,
    tool_call,
)
from jevk.hosts.adapters.cursor import tools
from jevk.hosts.install.entries import HOOK_SECONDS, LAUNCHER_MARK, fail_safe_line, is_present, matcher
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
    "beforeMCPExecution",
    "postToolUse",
    "postToolUseFailure",
    "afterAgentResponse",
    "stop",
    "sessionEnd",
)
# These follow `preToolUse` for the same call, and are better: one can ask the user, one names the server.
_LATER_EVENTS = {"Bash": "beforeShellExecution", "mcp": "beforeMCPExecution"}


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    tested = False
    honours = {
        SessionStart: (Note,),
        Prompt: (Note,),
        ToolCall: (Deny, Confirm),
        ToolResult: (Replace, Note),
        TurnEnd: (Continue,),
        SessionEnd: (),
    }

    def __init__(self) -> None:
        self._answers: Recent[str, str] = Recent()  # `stop` has no text; the event just before it has.
        self._tools: Recent[str, Row] = Recent()  # By call id. A result says less about its call.

    def claims(self, payload: Row) -> bool:
        return "cursor_version" in payload

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        session, call_id = text(payload.get("conversation_id")), text(payload.get("tool_use_id"))
        root = first_folder(payload.get("workspace_roots"))
        origin: Row = {"session": session, "cwd": text(payload.get("cwd")) or root}
        match payload.get("hook_event_name"):
            case "sessionStart":
                return SessionStart(**origin)
            case "beforeSubmitPrompt" if not is_push_back(body := text(payload.get("prompt"))):
                return Prompt(**origin, text=body)
            case "beforeShellExecution":
                tool: Row = {"tool": "Bash", "input": {"command": payload.get("command")}}
                return ToolCall(**origin, id=call_id, **tool, replaceable="never")
            case "preToolUse" | "beforeMCPExecution" as name:
                tool = tools.tool(payload)
                later = _LATER_EVENTS.get(tool["tool"].partition("__")[0])
                if name == "preToolUse" and later and _is_installed(later, request.env.get("HOME", ""), root):
                    return None
                tool = tools.as_edit(tool, origin["cwd"]) if tool["tool"] == "Write" else tool
                self._tools[call_id] = tool
                replaceable = "on-success" if tool["tool"].startswith("mcp__") else "never"
                return tool_call(origin, call_id, tool | {"replaceable": replaceable})
            case "postToolUse" | "postToolUseFailure":
                tool = (call_id and self._tools.get(call_id)) or tools.tool(payload)
                return tool_call(origin, call_id, tool).result(**tools.result(payload, tool["tool"]))
            case "afterAgentResponse":
                self._answers[session] = text(payload.get("text"))
            case "stop" if payload.get("status") == "completed":
                body = self._answers.get(session, "")
                return TurnEnd(**origin, text=body, continued=bool(payload.get("loop_count")))
            case "sessionEnd":
                return SessionEnd(**origin)
        return None

    def honoured(self, request: Request, event: Event) -> Honours:
        name = request.payload.get("hook_event_name")
        if name in ("preToolUse", "beforeMCPExecution"):  # On "ask", the SDK runs the call without asking.
            return (Deny,)
        if isinstance(event, ToolResult) and (
            name == "postToolUseFailure" or not event.tool.startswith("mcp__")
        ):
            return (Note,)
        return super().honoured(request, event)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        """On a permission event, a reply that is not JSON blocks the call."""
        if isinstance(event, SessionEnd):
            return None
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
        names = host_names(tools.TOOLS) | {"mcp__*": ["MCP:.*"]}
        others = [tool for tool in target.tools[ToolCall] if tool.partition("__")[0] not in _LATER_EVENTS]
        before = handler | non_empty(matcher=matcher(others, names))
        return [
            Setting(hooks, ("version",), 1, shared=True),
            Setting(hooks, ("hooks", "preToolUse"), before, member=True),
            *(Setting(hooks, ("hooks", event), handler, member=True) for event in _EVENTS),
            Setting(hooks.with_name("mcp.json"), ("mcpServers", "jevk"), target.server()),
        ]


def _is_installed(event: str, *roots: str) -> bool:
    """Will this event reach jevk through Cursor's own hooks?

    A line without braces, as jevk 0.1.0 wrote it, may never get its payload, so it does not count.
    """
    for file in (Path(root, ".cursor/hooks.json") for root in roots):
        hooks = mapping(json_object(file.read_bytes()).get("hooks")) if file.is_file() else {}
        lines = (text(hook.get("command")) for hook in blocks(hooks.get(event)))
        if any(line.startswith("{ ") and LAUNCHER_MARK in line for line in lines):
            return True
    return False


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Cursor()]
