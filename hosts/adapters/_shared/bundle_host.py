"""The Python end of a bundle. Requests named `jevk.*` are the same on every host."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from jevk.hosts.adapters._shared.history import compaction, compaction_due, shortened_edits
from jevk.hosts.adapters._shared.rows import blocks, text
from jevk.hosts.adapters._shared.translation import effect_text, non_empty, unknown_event
from jevk.hosts.mcp.listing import listing, select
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
from jevk.kernel.events import Compaction, Event, SessionEnd, SessionStart, as_messages
from jevk.kernel.host import Host, Request, Row
from jevk.kernel.point import Services


class BundleHost(Host):
    hooks: ClassVar[tuple[str, ...]]  # The host's own events.

    def host_event(self, hook: str, payload: Row, origin: Row) -> Event | None:
        raise NotImplementedError

    def limited_effects(self, payload: Row, event: Event) -> Honours | None:
        """The effects that this request allows, if fewer than `honours` lists."""
        raise NotImplementedError

    def rewrap(self, payload: Row, call: str, output: str) -> str:
        """The new output of a call, with the host's own header and footer put back."""
        raise NotImplementedError

    def event(self, request: Request) -> Event | None:
        payload = request.payload
        origin: Row = {"session": text(payload.get("session_id")), "agent": text(payload.get("agent_id"))}
        origin["cwd"] = text(payload.get("cwd"))
        match hook := text(payload.get("hook_event_name")):
            case "jevk.start":
                return SessionStart(**origin, source=text(payload.get("source")))
            case "jevk.compact":
                messages = as_messages(self.replay(blocks(payload.get("history"))))
                return compaction(origin, payload, messages)
            case "jevk.end":
                return SessionEnd(**origin)
            case "jevk.pressure" | "jevk.tools":
                return None
        if hook not in self.hooks:
            raise unknown_event(hook)
        return self.host_event(hook, payload, origin)

    def honoured(self, request: Request, event: Event) -> Honours:
        if request.payload.get("summarising"):
            return (Checkpoint,)
        if request.payload and isinstance(event, Compaction):
            return (Rewrite,)
        limited = self.limited_effects(request.payload, event)
        effects = super().honoured(request, event) if limited is None else limited
        # The bundles of jevk 0.1.0 do not send `notices`, and only OpenCode's terminal shows any.
        shown = request.payload.get("notices", request.payload.get("headless") is False)
        return effects if shown or not request.payload else [kind for kind in effects if kind is not Notice]

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> Row | None:
        words = {"deny": Deny, "ask": Confirm, "note": Note, "notice": Notice, "again": Continue}
        reply = non_empty(**{word: effect_text(effects, kind) for word, kind in words.items()})
        for effect in effects:
            if isinstance(effect, Replace):
                reply["text"] = self.rewrap(request.payload, event.id, effect.text)
            elif isinstance(effect, Rewrite) and isinstance(event, Compaction):
                changed = effect.changed(event.messages).items()
                reply["results"] = {call: self.rewrap(request.payload, call, new) for call, new in changed}
                reply |= non_empty(edits=shortened_edits(effect, event))
        return reply or None

    def serve(self, request: Request, kernel: Services) -> object:
        match request.payload["hook_event_name"]:
            case "jevk.pressure":
                return {"due": compaction_due(kernel, request.payload)}
            case "jevk.tools":
                return {"tools": list(_tools(kernel))}
        return None


def _tools(kernel: Services) -> Iterator[Row]:
    """jevk's tools. They get no server prefix here, so a one-word name gets "jevk_"."""
    for name, point in select(kernel.points, ["default"]).items():
        listed = listing(point)
        yield {
            "point": point.name,
            "name": name if "_" in name else f"jevk_{name}",
            "description": listed["description"],
            "parameters": listed["inputSchema"],
        }
