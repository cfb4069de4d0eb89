"""The Python end of a bundle. Requests named `jevk.*` are alike on every host; the rest are its own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from jevk.hosts.adapters._shared.history import compaction_due
from jevk.hosts.adapters._shared.rows import blocks, text
from jevk.hosts.adapters._shared.translation import filled, said, unknown_event
from jevk.hosts.mcp.listing import listing, select
from jevk.kernel.core import Kernel
from jevk.kernel.effects import (
    Checkpoint,
    Confirm,
    Continue,
    Deny,
    Effect,
    Honours,
    Note,
    Notice,
    Replace,
    Rewrite,
)
from jevk.kernel.events import Compaction, Event, SessionEnd, SessionStart, ToolCall, as_messages
from jevk.kernel.host import Host, Request, Row

_SPILL_BYTES = 8_000_000  # Past this, the host's own cut stands.


class Bundled(Host):
    hooks: ClassVar[tuple[str, ...]]  # The host's own events.

    def own_event(self, hook: str, payload: Row, place: Row) -> Event | None:
        raise NotImplementedError

    def narrowed(self, payload: Row, event: Event) -> Honours | None:
        """Where this firing can do less than `honours` says."""
        raise NotImplementedError

    def rewrapped(self, payload: Row, call: str, output: str) -> str:
        """Another output for this call, inside whatever the host had put around the first."""
        raise NotImplementedError

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        place: Row = {"session": text(payload.get("session_id")), "agent": text(payload.get("agent_id"))}
        place["cwd"] = text(payload.get("cwd"))
        match hook := text(payload.get("hook_event_name")):
            case "jevk.start":
                return SessionStart(**place, source=text(payload.get("source")))
            case "jevk.compact":
                messages = as_messages(self.replay(blocks(payload.get("history"))))
                return Compaction(**place, messages=messages, focus=text(payload.get("focus")))
            case "jevk.end":
                return SessionEnd(**place)
            case "jevk.pressure" | "jevk.tools":
                return None
        if hook not in self.hooks:
            raise unknown_event(hook)
        return self.own_event(hook, payload, place)

    def honoured(self, request: Request, event: Event) -> Honours:
        if request.payload.get("summarising"):
            return (Checkpoint,)
        if request.payload and isinstance(event, Compaction):
            return (Rewrite,)
        narrowed = self.narrowed(request.payload, event)
        return super().honoured(request, event) if narrowed is None else narrowed

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> Row | None:
        words = {"deny": Deny, "ask": Confirm, "note": Note, "notice": Notice, "again": Continue}
        reply = filled(**{word: said(effects, kind) for word, kind in words.items()})
        for effect in effects:
            if isinstance(effect, Replace):
                reply["text"] = self.rewrapped(request.payload, event.id, effect.text)
            elif isinstance(effect, Rewrite) and isinstance(event, Compaction):
                changed = effect.changed(event.messages).items()
                reply["results"] = {call: self.rewrapped(request.payload, call, new) for call, new in changed}
        return reply or None

    def serve(self, request: Request, kernel: Kernel) -> object:
        match request.payload["hook_event_name"]:
            case "jevk.pressure":
                return {"due": compaction_due(kernel, request.payload.get("percent"))}
            case "jevk.tools":
                return {"tools": list(_tools(kernel))}
        return None


def proposed(place: Row, call: str, tool: Row) -> ToolCall:
    """A command is judged in the folder that it names, if it names one."""
    if folder := text(tool["input"].get("workdir")):
        place = place | {"cwd": str(Path(place.get("cwd", ""), folder))}
    return ToolCall(**place, id=call, **tool)


def spilled(path: object) -> str | None:
    """The whole of an output that the host has cut, from the file that it saved."""
    with suppress(OSError, ValueError):
        if (file := Path(text(path))).is_file() and file.stat().st_size <= _SPILL_BYTES:
            return file.read_bytes().decode(errors="replace")
    return None


def _tools(kernel: Kernel) -> Iterator[Row]:
    """A native tool has no server's name in front of its own, so a bare word gets ours."""
    for name, point in select(kernel.plugins.points, ["default"]).items():
        listed = listing(point)
        yield {
            "point": point.name,
            "name": name if "_" in name else f"jevk_{name}",
            "description": listed["description"],
            "parameters": listed["inputSchema"],
        }
