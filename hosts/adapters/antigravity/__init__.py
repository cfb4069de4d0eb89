"""Google's Antigravity, built to its documented contract. A payload does not name its event; a flag does."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.recent import Recent
from jevk.hosts.adapters._shared.rows import mapping, tail, text
from jevk.hosts.adapters._shared.translation import (
    Tools,
    effect_text,
    first_folder,
    is_push_back,
    non_empty,
    permission,
    translate_tool,
)
from jevk.hosts.install.entries import HOOK_SECONDS, fail_safe_line, is_present
from jevk.kernel.effects import Confirm, Continue, Deny, Effect, Honours, Note
from jevk.kernel.events import Event, Prompt, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.installation import Finding, Piece, Setting, Target
from jevk.kernel.plugins import hookimpl

_EDIT = {"TargetFile": "file_path", "TargetContent": "old_string", "ReplacementContent": "new_string"}
_TOOLS: Tools = {
    "run_command": ("Bash", {"CommandLine": "command"}),
    "view_file": ("Read", {"AbsolutePath": "file_path"}),
    "write_to_file": ("Write", {"TargetFile": "file_path", "CodeContent": "content"}),
    "replace_file_content": ("Edit", _EDIT),
    "multi_replace_file_content": ("Edit", _EDIT),
    "read_url_content": ("WebFetch", {"Url": "url"}),
    "search_web": ("WebSearch", {}),
}
# PreToolUse has no way to abstain: `{}` denies and "allow" grants. This leaves it to the user's approvals.
_NO_OBJECTION = {"decision": "ask"}
_DECISIONS = {"deny": "deny", "ask": "force_ask"}
_ANSWERED = ("NO_TOOL_CALL", "model_stop")  # Both are reported for a turn that ends normally.


class Antigravity(Host):
    name = "antigravity"
    title = "Antigravity"
    tested = False
    flags = frozenset({"PreInvocation", "PreToolUse", "PostToolUse", "Stop"})
    honours = {Prompt: (Note,), ToolResult: (), TurnEnd: (Continue,)}

    def __init__(self) -> None:
        self._requests: Recent[str, object] = Recent()  # PreInvocation fires before every call to the model.

    def claims(self, payload: Row) -> bool:
        return "conversationId" in payload and "hook_event_name" not in payload

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        call = mapping(payload.get("toolCall"))
        tool: Row = translate_tool(_TOOLS, call.get("name"), call.get("args")) | {
            "id": str(payload.get("stepIdx", ""))
        }
        cwd = text(tool["input"].get("Cwd")) or first_folder(payload.get("workspacePaths"))
        origin: Row = {"session": text(payload.get("conversationId")), "cwd": cwd}
        match request.args[:1]:
            case ["PreInvocation"] if body := self._new_request(payload):
                return Prompt(**origin, text=body)
            case ["PreToolUse"]:
                return ToolCall(**origin, **tool, replaceable="never")
            case ["PostToolUse"] if call:
                error = text(payload.get("error"))
                code = re.search(r"exit (?:status|code) (\d+)", error)
                exit_code = int(code[1]) if code else None if error or tool["tool"] != "Bash" else 0
                return ToolResult(**origin, **tool, output=error, error=bool(error), exit_code=exit_code)
            case ["Stop"] if payload.get("terminationReason") in _ANSWERED:
                last = _last_step(payload, "USER_INPUT", "PLANNER_RESPONSE")
                body = text(last.get("content")) if last.get("type") == "PLANNER_RESPONSE" else ""
                return TurnEnd(**origin, text=body, background=payload.get("fullyIdle") is False)
        return None

    def honoured(self, request: Request, event: Event) -> Honours:
        return (Gate.honours if isinstance(event, ToolCall) else self.honours).get(type(event), ())

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        if decision := permission(effects):
            return {"decision": _DECISIONS[decision], "reason": effect_text(effects, Deny, Confirm)}
        if isinstance(event, ToolCall):
            return _NO_OBJECTION
        reason, note = effect_text(effects, Continue), effect_text(effects, Note)
        steps = note and [{"ephemeralMessage": note}]
        return non_empty(decision=reason and "continue", reason=reason, injectSteps=steps)

    def present(self, target: Target) -> bool:
        return is_present(target, "agy", *target.home.glob(".gemini/antigravity*"))

    def pieces(self, target: Target) -> Sequence[Piece]:
        hooks = _hooks_file(target)
        entries = {event: _handler(target, event, {}) for event in ("PreInvocation", "PostToolUse", "Stop")}
        entries["PostToolUse"] = {"matcher": "*", "hooks": [entries["PostToolUse"]]}
        pieces = [Setting(hooks, ("jevk", event), entry, member=True) for event, entry in entries.items()]
        if not target.project:
            new, old = hooks.with_name("mcp_config.json"), target.home / ".gemini/antigravity/mcp_config.json"
            servers = old if old.exists() and not new.exists() else new
            pieces.append(Setting(servers, ("mcpServers", "jevk"), target.server()))
        return pieces

    def diagnose(self, target: Target) -> Iterable[Finding]:
        if "jevk-gate" not in _hooks_file(target).read_text(errors="replace"):
            yield Finding(self.name, "ok", "tool.risk is not connected", "jevk install antigravity-gate")

    def _new_request(self, payload: Row) -> str:
        step = _last_step(payload, "USER_INPUT")
        body = text(payload.get("lastUserInput")) or text(step.get("content"))
        body = body.removeprefix("<USER_REQUEST>").partition("</USER_REQUEST>")[0].strip()
        session, request = text(payload.get("conversationId")), (body, step.get("step_index"))
        if is_push_back(body) or self._requests.get(session) == request:
            return ""
        self._requests[session] = request
        return body


class Gate(Host):
    """The hook for tool.risk. It is a separate choice, as its "ask" is reported to break `agy -p`."""

    name = "antigravity-gate"
    title = "Antigravity's command gate"
    tested = False
    honours = {ToolCall: (Deny, Confirm)}

    def pieces(self, target: Target) -> Sequence[Piece]:
        """Reads are left out: this hook cannot abstain, so it could make the host ask about each one."""
        writers = [name for name, (tool, _) in _TOOLS.items() if tool in ("Bash", "Write", "Edit")]
        group = {"matcher": "|".join(writers), "hooks": [_handler(target, "PreToolUse", _NO_OBJECTION)]}
        return [Setting(_hooks_file(target), ("jevk-gate", "PreToolUse"), group, member=True)]


def _hooks_file(target: Target) -> Path:
    return (
        target.project / ".agents/hooks.json" if target.project else target.home / ".gemini/config/hooks.json"
    )


def _handler(target: Target, event: str, otherwise: Row) -> Row:
    line = fail_safe_line(target, Antigravity.name, event, otherwise=json.dumps(otherwise))
    return {"command": line, "timeout": HOOK_SECONDS}


def _last_step(payload: Row, *kinds: str) -> Row:
    """The transcript's format is not documented: finding nothing is no error."""
    steps = [row for row in tail(payload.get("transcriptPath")) if row.get("type") in kinds]
    return steps[-1] if steps else {}


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Antigravity(), Gate()]
