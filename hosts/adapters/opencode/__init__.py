"""OpenCode, through `hosts/bundle/package/opencode.js`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.bundle_files import PACKAGE, bundle_files
from jevk.hosts.adapters._shared.bundle_host import BundleHost
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import tool_call
from jevk.hosts.adapters.opencode import messages, parts
from jevk.hosts.install.entries import is_present
from jevk.kernel.effects import Checkpoint, Continue, Deny, Honours, Note, Notice, Replace, Rewrite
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
from jevk.kernel.host import Host, Row
from jevk.kernel.installation import File, Piece, Target
from jevk.kernel.plugins import hookimpl
from jevk.kernel.support.files import user_folder

# With this SDK a text ends only with its message, so the plugin has seen any tool call that follows.
_ENDS_LAST = "@ai-sdk/openai-compatible"
_ANNOUNCES = r"let me(?! know)|let's|i'll|i will|i need to|i'm going to"
_LEAD_IN = rf"(?i)(?::|\b(?:{_ANNOUNCES})\b(?:[^.!?\n]|\.\w)*[.…]*)\Z"


class OpenCode(BundleHost):
    name = "opencode"
    title = "OpenCode"
    rewrites_edits = True
    hooks = (
        "chat.message",
        "tool.execute.before",
        "tool.execute.after",
        "tool.failed",
        "text.complete",
        "session.idle",
    )
    # No Confirm: only static rules can raise a prompt, short of rewriting the command.
    honours = {
        SessionStart: (Note, Notice),
        Prompt: (Note, Notice),
        ToolCall: (Deny, Notice),
        ToolResult: (Replace, Note, Notice),
        TurnEnd: (Continue, Notice),
        Compaction: (Rewrite, Checkpoint),
        SessionEnd: (),
    }

    def host_event(self, hook: str, payload: Row, origin: Row) -> Event | None:
        part = mapping(payload.get("part"))
        call = tool_call(origin, text(part.get("callID")), parts.tool(part))
        match hook:
            case "tool.execute.before":
                return call
            case "tool.execute.after" | "tool.failed":
                return call.result(**parts.result(call, part), redelivered=payload.get("redelivered") is True)
            case "text.complete":
                words = text(payload.get("text")).strip()
                doubtful = payload.get("sdk") != _ENDS_LAST and re.search(_LEAD_IN, words[-200:])
                return TurnEnd(**origin, text=words) if words and not doubtful else None
        spoken = messages.events(mapping(payload.get("message")), origin)
        return next((event for event in spoken if isinstance(event, Prompt | TurnEnd)), None)

    def limited_effects(self, payload: Row, event: Event) -> Honours | None:
        if payload.get("hook_event_name") == "tool.failed":  # The bundle of jevk 0.1.0 only reports these.
            return (Replace, Notice) if "notices" in payload else ()
        return None

    def rewrap(self, payload: Row, call: str, output: str) -> str:
        earlier = (part for it in blocks(payload.get("history")) for part in blocks(it.get("parts")))
        part = next((it for it in earlier if it.get("callID") == call), mapping(payload.get("part")))
        return output + parts.split(part)[1]

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        data = user_folder(env, "XDG_DATA_HOME", ".local/share")
        return sorted(data.glob("opencode/opencode*.db"))

    def rows(self, path: Path) -> Iterable[Row] | None:
        return messages.read_database(path)

    def recognises(self, row: Row) -> bool:
        return "directory" in mapping(row.get("info")) and isinstance(row.get("messages"), list)

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        for row in rows:
            for message in messages.exported(row) if self.recognises(row) else [row]:
                yield from messages.events(message, mapping(message.get("origin")))

    def present(self, target: Target) -> bool:
        return is_present(target, "opencode", _settings(target))

    def pieces(self, target: Target) -> Sequence[Piece]:
        """OpenCode loads each file of `plugins/`, but not those in its folders."""
        plugins = (target.project / ".opencode" if target.project else _settings(target)) / "plugins"
        return [
            File(plugins / "jevk.js", 'export { default } from "./jevk/opencode.js";\n'),
            *bundle_files(target, PACKAGE, plugins / "jevk", "opencode.js", "client.js"),
        ]


def _settings(target: Target) -> Path:
    return target.folder("XDG_CONFIG_HOME", ".config") / "opencode"


@hookimpl
def jevk_hosts() -> list[Host]:
    return [OpenCode()]
