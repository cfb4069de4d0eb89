"""VS Code's Local and Copilot harnesses, and so Copilot CLI, built to their documented contracts.

One file reaches both. They read different parts of a reply, so each reply says it both ways.
"""

import json
import re
from collections import deque
from collections.abc import Sequence

from jevk.hosts.adapters._shared.claude_style import ClaudeStyleHost
from jevk.hosts.adapters._shared.rows import blocks, mapping, tail, text
from jevk.hosts.adapters._shared.translation import (
    Tools,
    effect_text,
    is_push_back,
    json_object,
    translate_tool,
)
from jevk.hosts.install.entries import HOOK_SECONDS, application_folder, fail_safe_line, is_present
from jevk.kernel.effects import Confirm, Continue, Deny, Effect, Honours, Note, Replace
from jevk.kernel.events import Event, Prompt, SessionStart, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.installation import File, Piece, Setting, Target
from jevk.kernel.plugins import hookimpl

# Gemini CLI has a SessionStart of the same shape, so that one proves nothing about who sent it.
_TELLING = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")
_FILE = {"filePath": "file_path", "path": "file_path"}
_EDIT = _FILE | {"oldString": "old_string", "newString": "new_string", "input": "patch"}
_EDIT |= {"old_str": "old_string", "new_str": "new_string"}
_TOOLS: Tools = {
    **dict.fromkeys(("run_in_terminal", "bash"), ("Bash", {"isBackground": "run_in_background"})),
    **dict.fromkeys(("read_file", "view", "Read"), ("Read", _FILE)),
    **dict.fromkeys(("create_file", "create", "Write"), ("Write", _FILE | {"file_text": "content"})),
    **dict.fromkeys(("replace_string_in_file", "insert_edit_into_file", "apply_patch"), ("Edit", _EDIT)),
    **dict.fromkeys(("edit", "Edit"), ("Edit", _EDIT)),
    **dict.fromkeys(("fetch_webpage", "web_fetch"), ("WebFetch", {})),
    **dict.fromkeys(("grep_search", "grep"), ("Grep", {"query": "pattern"})),
}
_EXIT = r"\n?(?:Command exited with code -?\d+|<.* with exit code -?\d+>)\s*\Z"


class VsCode(ClaudeStyleHost):
    name = "vscode"
    title = "VS Code"
    tested = False
    honours = {
        SessionStart: (Note,),
        Prompt: (),
        ToolCall: (Deny, Confirm),
        ToolResult: (Replace, Note),
        TurnEnd: (Continue,),
    }

    def __init__(self) -> None:
        # The Local harness submits a subagent's brief as a prompt, with nothing to mark it.
        self._briefs: deque[str] = deque(maxlen=64)

    def origin(self, payload: Row) -> Row:
        """In Copilot CLI a subagent has its own session id. It belongs to its parent's session."""
        session = payload.get("parent_agent_id") or payload.get("session_id", payload.get("sessionId"))
        return {
            "session": text(session),
            "agent": text(payload.get("agent_id")),
            "cwd": text(payload.get("cwd")),
        }

    def claims(self, payload: Row) -> bool:
        return "timestamp" in payload and "permission_mode" not in payload and _name(payload) in _TELLING

    def event_name(self, payload: Row) -> str:
        return _name(payload)

    def user_text(self, payload: Row) -> str:
        prompt = text(payload.get("prompt"))
        by_host = prompt.startswith("<system_notification>") or is_push_back(prompt)
        return "" if by_host or prompt.strip() in self._briefs else prompt

    def call(self, request: Request, origin: Row) -> ToolCall:
        call = ToolCall(**origin, **_tool(request.payload))
        if call.tool.lower().endswith("subagent"):
            self._briefs.append(text(call.input.get("prompt", call.input.get("query"))).strip())
        return call

    def result(self, payload: Row, call: ToolCall) -> Row:
        return _result(payload)

    def turn_end(self, payload: Row) -> Row:
        return {"text": _answer(payload)}

    def honoured(self, request: Request, event: Event) -> Honours:
        """Only the Copilot harness, which calls it `tool_result`, lets a result be replaced."""
        if _name(request.payload) == "PostToolUseFailure":
            return ()
        if isinstance(event, ToolResult) and not {"tool_result", "toolResult"} & request.payload.keys():
            return (Note,)
        return super().honoured(request, event)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> Row | None:
        reason = effect_text(effects, Continue)
        reply = self.standard_reply(request, effects, decision=reason and "block", reason=reason)
        reply |= reply.get("hookSpecificOutput", {})
        reply.pop("hookEventName", None)
        for effect in effects:
            if isinstance(effect, Replace):
                thinned = effect.text + _ending(request.payload)[1]
                reply["modifiedResult"] = {"resultType": "success", "textResultForLlm": thinned}
        return reply or None

    def present(self, target: Target) -> bool:
        return is_present(
            target, "copilot", target.home / ".copilot", application_folder(target) / "Code/User"
        )

    def pieces(self, target: Target) -> Sequence[Piece]:
        line = fail_safe_line(target, self.name)
        handler = {"type": "command", "command": line, "timeout": HOOK_SECONDS}
        handler |= {"bash": line, "timeoutSec": HOOK_SECONDS}
        hooks = {event: [handler] for event in ("SessionStart", *_TELLING)}
        body = json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n"
        project, copilot = target.project, target.folder("COPILOT_HOME", ".copilot")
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


def _name(payload: Row) -> str:
    """A hook that was registered in camelCase gets a camelCase payload, which does not name its event."""
    implied = "PostToolUse" if "toolResult" in payload else "PreToolUse" if "toolName" in payload else ""
    return text(payload.get("hook_event_name", payload.get("hookEventName"))) or implied


def _tool(payload: Row) -> Row:
    name = text(payload.get("tool_name", payload.get("toolName")))
    arguments = json_object(payload.get("tool_input", payload.get("toolArgs")))
    if name == "multi_replace_string_in_file" and (parts := blocks(arguments.get("replacements"))):
        edits = [translate_tool(_TOOLS, "Edit", part)["input"] for part in parts]
        paths = [edit.get("file_path") for edit in edits]
        name, arguments = "Edit", {"file_path": paths[0], "file_paths": paths, "edits": edits}
    name = re.sub(r"\Amcp_([^_]+)_", r"mcp__\1__", name)
    return translate_tool(_TOOLS, name, arguments) | {"id": text(payload.get("tool_use_id"))}


def _result(payload: Row) -> Row:
    if _name(payload) == "PostToolUseFailure":
        return {"output": text(payload.get("error")), "error": True}
    output, ending = _ending(payload)
    code = int(re.findall(r"-?\d+", ending)[-1]) if ending else None
    return {"output": output, "exit_code": code, "error": bool(code)}


def _ending(payload: Row) -> tuple[str, str]:
    """A result, and the line below it that gives a command's exit code."""
    result = mapping(payload.get("tool_result", payload.get("toolResult")))
    whole = text(
        result.get("text_result_for_llm", result.get("textResultForLlm", payload.get("tool_response")))
    )
    last = re.search(_EXIT, whole[-100:])
    return (whole.removesuffix(last[0]), last[0]) if last else (whole, "")


def _answer(payload: Row) -> str:
    """Stop has no text, and the transcript's format is declared unstable: finding none is no error."""
    rows = tail(payload.get("transcript_path"), 200_000)
    messages = [row for row in rows if row.get("type") in ("user.message", "assistant.message")]
    return (
        text(mapping(messages[-1].get("data")).get("content"))
        if messages and messages[-1]["type"] == "assistant.message"
        else ""
    )


@hookimpl
def jevk_hosts() -> list[Host]:
    return [VsCode()]
