"""Hermes Agent. `plugin/` sends what Hermes would send a shell hook, with a `plugin` field added."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.bundle_files import bundle_files
from jevk.hosts.adapters._shared.bundle_host import BundleHost
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import non_empty, tool_call
from jevk.hosts.adapters.hermes import messages, tools
from jevk.hosts.install.entries import is_present
from jevk.kernel.effects import Confirm, Continue, Deny, Effect, Honours, Note, Notice, Replace, Rewrite
from jevk.kernel.events import (
    Compaction,
    Event,
    Prompt,
    SessionEnd,
    SessionStart,
    ToolCall,
    ToolResult,
    TurnEnd,
)
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.installation import Finding, Piece, Setting, Target
from jevk.kernel.plugins import hookimpl
from jevk.kernel.support.files import user_folder

_PLUGIN = Path(__file__).with_name("plugin")


class Hermes(BundleHost):
    name = "hermes"
    title = "Hermes"
    hooks = (
        *("on_session_start", "on_session_end", "on_session_finalize", "subagent_start", "subagent_stop"),
        *("pre_llm_call", "post_llm_call", "pre_verify", "pre_tool_call", "post_tool_call"),
        *("transform_tool_result", "transform_terminal_output", "transform_llm_output"),
    )
    honours = {
        SessionStart: (Note, Notice),
        Prompt: (Note, Notice),
        ToolCall: (Deny, Confirm, Notice),
        ToolResult: (Replace, Note, Notice),
        TurnEnd: (Continue, Notice),
        Compaction: (Rewrite,),
        SessionEnd: (),
    }

    def host_event(self, hook: str, payload: Row, origin: Row) -> Event | None:
        extra, plugin = mapping(payload.get("extra")), "plugin" in payload
        if extra.get("platform") == "subagent" and not origin["agent"]:
            origin["agent"] = origin["session"]
        tool = tools.tool(payload.get("tool_name"), payload.get("tool_input"))
        call = tool_call(origin, text(extra.get("tool_call_id")), tool)
        match hook:
            case "pre_llm_call":
                return messages.prompt(extra.get("user_message"), origin)
            case "pre_tool_call":
                return call
            # A shell hook may get both for one call.
            case "post_tool_call" | "transform_tool_result" if plugin or hook == "post_tool_call":
                return call.result(**tools.result(call, text(extra.get("result"))))
            case "pre_verify":
                return TurnEnd(
                    **origin, text=text(extra.get("final_response")), continued=bool(extra.get("attempt"))
                )
            case "post_llm_call" if plugin:
                return TurnEnd(**origin, text=text(extra.get("assistant_response")))
            case "on_session_finalize":
                return SessionEnd(**origin)
        return None

    def limited_effects(self, payload: Row, event: Event) -> Honours | None:
        can = mapping(payload.get("plugin"))
        match payload.get("hook_event_name"):
            case "pre_tool_call" if event.agent or not can.get("ask"):
                return (Deny, Notice)
            case "post_llm_call" if event.agent or not can.get("inject"):
                return (Notice,)
            case "post_tool_call":
                return (Notice,)
            case "transform_tool_result" if not event.id:  # A program made this call, and reads its result.
                return ()
        return None

    def rewrap(self, payload: Row, call: str, output: str) -> str:
        return tools.rewrap(_result(payload, call), output)

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> Row | None:
        reply = super().reply(request, event, effects) or {}
        return non_empty(notice=reply.pop("notice", "")) | self._hermes_reply(request, event, reply) or None

    def _hermes_reply(self, request: Request, event: Event, reply: Row) -> Row:
        """Hermes's own reply format serves the plugin and a shell hook alike."""
        if reason := reply.get("deny"):
            return {"action": "block", "message": reason, "decision": "block", "reason": reason}
        for word, action in (("ask", "approve"), ("again", "continue")):  # "approve" asks for approval.
            if word in reply:
                return {"action": action, "message": reply[word]}
        if "note" in reply and isinstance(event, ToolResult):
            return {
                "text": tools.add_note(reply.get("text") or _result(request.payload, event.id), reply["note"])
            }
        return {"context": reply["note"]} if "note" in reply else reply

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        home = _home(env)
        return [home / "state.db", *sorted(home.glob("profiles/*/state.db"))]

    def rows(self, path: Path) -> Iterable[Row] | None:
        return messages.read_database(path)

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        return messages.events(rows)

    def present(self, target: Target) -> bool:
        return is_present(target, "hermes", _home(target.env))

    def pieces(self, target: Target) -> Sequence[Piece]:
        if target.project:
            return ()
        folder = _config(target).with_name("plugins") / "jevk"
        return [
            Setting(_config(target), ("plugins", "enabled"), "jevk", member=True),
            *bundle_files(target, _PLUGIN, folder, "plugin.yaml", "__init__.py", "client.py", "engine.py"),
        ]

    def diagnose(self, target: Target) -> Iterator[Finding]:
        from jevk.kernel.support.editing.document import Document

        config = Document.read(path := _config(target))
        if isinstance(disabled := config.get(("plugins", "disabled")), list) and "jevk" in disabled:
            yield Finding(
                self.name, "warning", f"the plugin is disabled in {path}", "hermes plugins enable jevk"
            )
        if config.get(("context", "engine")) != "jevk":
            yield Finding(
                self.name, "ok", "compaction is Hermes's own until `hermes config set context.engine jevk`"
            )


def _home(env: Mapping[str, str]) -> Path:
    return user_folder(env, "HERMES_HOME", ".hermes")


def _config(target: Target) -> Path:
    return _home(target.env) / "config.yaml"


def _result(payload: Row, call: str) -> str:
    earlier = (it.get("content") for it in blocks(payload.get("history")) if it.get("tool_call_id") == call)
    return text(next(earlier, mapping(payload.get("extra")).get("result")))


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Hermes()]
