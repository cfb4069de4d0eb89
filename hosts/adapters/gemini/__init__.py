"""Google's Gemini CLI."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.claude_style import ClaudeStyleHost
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.text_fields import read_text
from jevk.hosts.adapters._shared.translation import effect_text, host_names, non_empty, tool_call
from jevk.hosts.adapters.gemini import chat, handover, tools
from jevk.hosts.install.entries import (
    HOOK_SECONDS,
    SERVER_VARIABLES,
    fail_safe_line,
    hook_groups,
    is_present,
    matcher,
)
from jevk.kernel.effects import Continue, Deny, Effect, Honours, Note, Notice, Replace
from jevk.kernel.events import Event, Prompt, SessionEnd, SessionStart, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.installation import Piece, Setting, Target
from jevk.kernel.plugins import hookimpl
from jevk.kernel.support.files import user_folder

# Not PreCompress: it fires before every request to the model, and nothing that it answers is heeded.
_SESSION_EVENTS = ("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd")


class Gemini(ClaudeStyleHost):
    name = "gemini"
    title = "Gemini CLI"
    renamed_events = {
        "BeforeAgent": "UserPromptSubmit",
        "BeforeTool": "PreToolUse",
        "AfterTool": "PostToolUse",
        "AfterAgent": "Stop",
    }
    # No Confirm: "ask" hangs a headless run for ever, and nothing in a payload says that a run is headless.
    honours = {
        SessionStart: (Note, Notice),
        Prompt: (Note, Notice),
        ToolCall: (Deny, Notice),
        ToolResult: (Replace, Note, Notice),
        TurnEnd: (Continue, Notice),
        SessionEnd: (),
    }

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        if not (payload.get("original_request_name") and payload.get("tool_name") == "read_file"):
            return super().event(request)
        if self.event_name(payload) == "AfterTool":  # Our own tail call has read its file.
            read = text(mapping(payload.get("tool_input")).get("file_path"))
            handover.clear(text(payload.get("transcript_path")), read)
        return None

    def user_text(self, payload: Row) -> str:
        return chat.user_text(text(payload.get("prompt")))

    def call(self, request: Request, origin: Row) -> ToolCall:
        payload = request.payload
        tool = tools.tool(payload.get("tool_name"), payload.get("tool_input"), payload.get("mcp_context"))
        return tool_call(origin, "", tool, "dir_path")

    def result(self, payload: Row, call: ToolCall) -> Row:
        return tools.result(call, *_response(payload))

    def turn_end(self, payload: Row) -> Row:
        whole, last = text(payload.get("prompt_response")), chat.final_answer(payload.get("transcript_path"))
        return {"text": last if last.strip() and last.strip() in whole else whole}

    def honoured(self, request: Request, event: Event) -> Honours:
        """Gemini CLI acts on a tool's own errors, and a tail call would drop an image beside the text."""
        response = mapping(request.payload.get("tool_response"))
        parts = response.get("llmContent", "")
        only_text = (
            all("text" in part for part in blocks(parts))
            if isinstance(parts, list)
            else isinstance(parts, str)
        )
        return (Note, Notice) if response.get("error") or not only_text else super().honoured(request, event)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> Row | None:
        payload = request.payload
        note, reason = effect_text(effects, Note), effect_text(effects, Deny, Continue)
        call = None
        replacements = [effect.text for effect in effects if isinstance(effect, Replace)]
        if replacements and isinstance(event, ToolResult):
            # A note beside either kind of replacement would be dropped with the original.
            body = tools.rewrap(event.tool, _response(payload)[0], replacements[-1])
            body, note = f"{body}\n\n{note}".rstrip(), ""
            call = handover.hand_over(text(payload.get("transcript_path")), body)
            reason = "" if call else body
        reply = self.standard_reply(
            request, [Note(note), Notice(effect_text(effects, Notice))], tailToolCallRequest=call
        )
        return reply | non_empty(decision=reason and "deny", reason=reason) or None

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        chats = _home(env).glob("tmp/*/chats/**/*")
        return sorted(path for path in chats if path.suffix in (".json", ".jsonl"))

    def recognises(self, row: Row) -> bool:
        return "projectHash" in row and "sessionId" in row

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        return chat.events(rows)

    def present(self, target: Target) -> bool:
        """Antigravity also makes ~/.gemini."""
        return is_present(target, "gemini", _home(target.env) / "tmp")

    def pieces(self, target: Target) -> Sequence[Piece]:
        path = (target.project / ".gemini" if target.project else _home(target.env)) / "settings.json"
        command = fail_safe_line(target, self.name)
        handler = {"type": "command", "name": "jevk", "command": command, "timeout": HOOK_SECONDS * 1000}
        # Variables that look secret reach a server only if they are named. No value is stored.
        keys = {name: f"${{{name}:-}}" for name in SERVER_VARIABLES if "_KEY" in name}
        names = host_names(tools.TOOLS) | {"mcp__*": ["mcp_.*"]}
        events = dict.fromkeys(_SESSION_EVENTS, "") | {
            "BeforeTool": matcher(target.tools[ToolCall], names),
            "AfterTool": matcher(target.tools[ToolResult], names),
        }
        return [
            *hook_groups(path, events, handler),
            Setting(path, ("mcpServers", "jevk"), target.server(env=keys)),
        ]


def _home(env: Mapping[str, str]) -> Path:
    return user_folder(env, "GEMINI_CLI_HOME") / ".gemini"


def _response(payload: Row) -> tuple[str, bool]:
    response = mapping(payload.get("tool_response"))
    return read_text(response.get("llmContent"), {"text"}), bool(response.get("error"))


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Gemini()]
