"""Google's Gemini CLI."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.rows import blocks, mapping, tail, text
from jevk.hosts.adapters._shared.translation import filled, parsed, said, specific, unknown_event
from jevk.hosts.adapters.gemini import chat, handover, tools
from jevk.hosts.install.entries import HOOK_SECONDS, SERVER_VARIABLES, found, guarded_line, hook_groups
from jevk.kernel.effects import Continue, Deny, Effect, Honours, Note, Notice, Replace
from jevk.kernel.events import Event, Prompt, SessionEnd, SessionStart, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.installation import Piece, Setting, Target
from jevk.kernel.plugins import hookimpl

# Not PreCompress: it fires before every request to the model, and nothing that it answers is heeded.
_EVENTS = {
    "SessionStart": "",
    "BeforeAgent": "",
    "BeforeTool": "^run_shell_command$",
    "AfterTool": "^(run_shell_command|read_file|write_file|replace|web_fetch|google_web_search|mcp_.*)$",
    "AfterAgent": "",
    "SessionEnd": "",
}


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    # No Confirm: "ask" hangs a headless run for ever, and nothing in a payload says that a run is headless.
    honours = {
        SessionStart: (Note, Notice),
        Prompt: (Note, Notice),
        ToolCall: (Deny,),
        ToolResult: (Replace, Note),
        TurnEnd: (Continue, Notice),
        SessionEnd: (),
    }

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        name, path = payload.get("hook_event_name"), text(payload.get("transcript_path"))
        place: Row = {"session": text(payload.get("session_id")), "cwd": text(payload.get("cwd"))}
        tool = tools.tool(payload.get("tool_name"), payload.get("tool_input"), payload.get("mcp_context"))
        if payload.get("original_request_name") and tool["tool"] == "Read":  # Our own tail call.
            if name == "AfterTool":
                handover.clear(path, text(tool["input"].get("file_path")))
            return None
        if tool["tool"] == "Bash" and (folder := text(tool["input"].get("dir_path"))):
            place["cwd"] = str(Path(place["cwd"], folder))
        match name:
            case "SessionStart":
                return SessionStart(**place, source=text(payload.get("source")))
            case "BeforeAgent" if words := chat.own_words(text(payload.get("prompt"))):
                return Prompt(**place, text=words)
            case "BeforeTool":
                return ToolCall(**place, **tool)
            case "AfterTool":
                return ToolResult(**place, **tool, **tools.result(tool["tool"], *_response(payload)))
            case "AfterAgent":
                whole, last = text(payload.get("prompt_response")), chat.final_answer(path)
                body = last if last.strip() and last.strip() in whole else whole
                return TurnEnd(**place, text=body, continued=bool(payload.get("stop_hook_active")))
            case "SessionEnd":
                return SessionEnd(**place)
            case _ if text(name) not in _EVENTS:
                raise unknown_event(name)
        return None

    def honoured(self, request: Request, event: Event) -> Honours:
        """Gemini CLI acts on a tool's own errors, and a tail call would drop an image beside the text."""
        response = mapping(request.payload.get("tool_response"))
        parts = response.get("llmContent", "")
        only_text = (
            all("text" in part for part in blocks(parts))
            if isinstance(parts, list)
            else isinstance(parts, str)
        )
        return (Note,) if response.get("error") or not only_text else super().honoured(request, event)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        payload, note, reason = request.payload, said(effects, Note), said(effects, Deny, Continue)
        call = None
        replacements = [effect.text for effect in effects if isinstance(effect, Replace)]
        if replacements and isinstance(event, ToolResult):
            # A note beside either kind of replacement would be dropped with the original.
            body = tools.rewrapped(event.tool, _response(payload)[0], replacements[-1])
            body, note = f"{body}\n\n{note}".rstrip(), ""
            call = handover.hand_over(text(payload.get("transcript_path")), body)
            reason = "" if call else body
        hook = specific(payload["hook_event_name"], additionalContext=note, tailToolCallRequest=call)
        notice = said(effects, Notice)
        return (
            filled(decision=reason and "deny", reason=reason, hookSpecificOutput=hook, systemMessage=notice)
            or None
        )

    def earlier(self, request: Request) -> Iterable[Event]:
        events = self.replay(tail(request.payload.get("transcript_path")))
        return [event for event in events if isinstance(event, Prompt | ToolResult)]

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        home = Path(env.get("GEMINI_CLI_HOME") or env.get("HOME", "~"))
        return sorted(
            path for path in home.glob(".gemini/tmp/*/chats/**/*") if path.suffix in (".json", ".jsonl")
        )

    def recognises(self, row: Row) -> bool:
        return "projectHash" in row and "sessionId" in row

    def rows(self, path: Path) -> Iterable[Row] | None:
        session = parsed(path.read_bytes()) if path.match("session-*.json") else {}
        return [session] if self.recognises(session) else None

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        return chat.events(rows)

    def present(self, target: Target) -> bool:
        """Antigravity also makes ~/.gemini."""
        return found(target, "gemini", target.folder("GEMINI_CLI_HOME", "") / ".gemini/tmp")

    def pieces(self, target: Target) -> Sequence[Piece]:
        path = (target.project or target.folder("GEMINI_CLI_HOME", "")) / ".gemini/settings.json"
        command = guarded_line(target, self.name)
        handler = {"type": "command", "name": "jevk", "command": command, "timeout": HOOK_SECONDS * 1000}
        # Variables that look secret reach a server only if they are named. No value is stored.
        keys = {name: f"${{{name}:-}}" for name in SERVER_VARIABLES if "_KEY" in name}
        return [
            *hook_groups(path, _EVENTS, handler),
            Setting(path, ("mcpServers", "jevk"), target.server(env=keys)),
        ]


def _response(payload: Row) -> tuple[str, bool]:
    response = mapping(payload.get("tool_response"))
    return text(response.get("llmContent")), bool(response.get("error"))


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Gemini()]
