"""Decide once when an event arrives by two routes, such as a native plugin and the settings."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future

from jevk.kernel.effects import Confirm, Deny, Effect, Honours, degrade
from jevk.kernel.events import Event, ToolCall, ToolResult

_WINDOW_SECONDS = 10
_REMEMBERED = 256


class Deduplicator:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: OrderedDict[int, tuple[object, float, Future[list[Effect]]]] = OrderedDict()

    def once(
        self, route: object, event: Event, honours: Honours, decide: Callable[[], list[Effect]]
    ) -> list[Effect]:
        key = hash((event.host, event.session, event.agent, type(event), _about(event)))
        mine: Future[list[Effect]] = Future()
        with self._lock:
            first, then, theirs = self._recent.pop(key, (route, 0.0, mine))
            duplicate = first != route and time.monotonic() - then < _WINDOW_SECONDS
            if not duplicate:
                self._recent[key] = (route, time.monotonic(), mine)
                if len(self._recent) > _REMEMBERED:
                    self._recent.popitem(last=False)
        if duplicate:
            # Only a stop is repeated, in case the host heeds just one of the two replies.
            stops = (degrade(effect, honours) for effect in theirs.result())
            return [stop for stop in stops if stop]
        effects: list[Effect] = []
        try:
            effects = decide()
        finally:
            mine.set_result([effect for effect in effects if isinstance(effect, Deny | Confirm)])
        return effects


def _about(event: Event) -> object:
    """What tells an event from the others of its kind. Some hosts give a call no id, or on one route only."""
    if isinstance(event, ToolResult):
        return event.id or (event.tool, repr(event.input), event.output)
    if isinstance(event, ToolCall):
        return event.command or event.id or (event.tool, repr(event.input))
    return getattr(event, "text", "")
