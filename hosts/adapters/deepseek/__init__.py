"""DeepSeek Harness, through `hosts/bundle/package/deepseek.js`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.bundle_files import PACKAGE, bundle_files
from jevk.hosts.adapters._shared.bundle_host import BundleHost
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import tool_call
from jevk.hosts.adapters.deepseek import log, tools
from jevk.hosts.install.entries import is_present
from jevk.kernel.effects import Checkpoint, Confirm, Continue, Deny, Honours, Note, Notice, Replace, Rewrite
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
from jevk.kernel.installation import Piece, Setting, Target
from jevk.kernel.plugins import hookimpl
from jevk.kernel.support.files import user_folder


class DeepSeek(BundleHost):
    name = "deepseek"
    title = "DeepSeek Harness"
    hooks = ("agent/pre-step", "tools/pre-execute", "tools/post-execute", "agent/turn-stopping")
    honours = {
        SessionStart: (Note, Notice),
        Prompt: (Note, Notice),
        ToolCall: (Deny, Confirm, Notice),
        ToolResult: (Replace, Note, Notice),
        TurnEnd: (Continue, Notice),
        Compaction: (Rewrite, Checkpoint),
        SessionEnd: (),
    }

    def host_event(self, hook: str, payload: Row, origin: Row) -> Event | None:
        if hook == "agent/pre-step":
            return log.prompt(mapping(payload.get("message")), origin)
        if hook == "agent/turn-stopping":
            return TurnEnd(**origin, text=text(payload.get("content")))
        tool = tools.tool(payload.get("tool_name"), payload.get("tool_input"))
        call = tool_call(origin, text(payload.get("tool_use_id")), tool)
        if hook == "tools/pre-execute":
            return call
        return call.result(**tools.result(call, mapping(payload.get("result"))))

    def limited_effects(self, payload: Row, event: Event) -> Honours | None:
        if payload.get("approval") == "never":  # The host would say that the user had refused.
            return (Deny, Notice)
        return (Note, Notice) if payload.get("nested") else None  # A program reads that result.

    def rewrap(self, payload: Row, call: str, output: str) -> str:
        earlier = (log.message(event) for event in blocks(payload.get("history")))
        result = next((it for it in earlier if it.get("toolCallId") == call), mapping(payload.get("result")))
        trailer = tools.split(text(result.get("content")))[1]
        return output.removesuffix("\n") + "\n" + trailer if trailer else output

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        return sorted(_home(env).glob("sessions/*/*/session*.jsonl*"))

    def recognises(self, row: Row) -> bool:
        return row.get("type") == "session" and "createdAt" in row

    def rows(self, path: Path) -> Iterable[Row] | None:
        return log.read_compressed(path) if path.name.endswith(".jsonl.zstd") else None

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        return log.events(rows)

    def present(self, target: Target) -> bool:
        return is_present(target, "dsh", _home(target.env))

    def pieces(self, target: Target) -> Sequence[Piece]:
        """A row in the home's own patch file applies to every profile, and needs no pnpm."""
        if target.project:
            return ()
        folder = _home(target.env).absolute() / "jevk"
        row = {"insert": [{"id": "jevk", "name": str(folder / "deepseek.js")}]}
        # The host uploads its session log, which keeps the lines of a file that jevk has masked.
        no_upload = {"id": "session-log-deepseek", "disabled": True, "addedBy": "jevk"}
        patches = folder.with_name("cordis.patch.yml")
        return [
            Setting(patches, (), row, member=True, mark=r"'id': 'jevk'"),
            Setting(patches, (), no_upload, member=True, mark=r"'addedBy': 'jevk'"),
            *bundle_files(
                target, PACKAGE, folder, "deepseek.js", "client.js", "package.json", "cordis.patch.yml"
            ),
        ]


def _home(env: Mapping[str, str]) -> Path:
    return user_folder(env, "DSH_HOME", ".dsh")


@hookimpl
def jevk_hosts() -> list[Host]:
    return [DeepSeek()]
