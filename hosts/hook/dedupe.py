"""Decide once when an event arrives by two routes, such as a native plugin and the settings."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future

from jevk.kernel.effects import Confirm, Deny, Effect, Honours, degrade
from jevk.kernel.events import Event, ToolEvent

_WINDOW_SECONDS = 10
_REMEMBERED = 256


class Deduplicator:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: OrderedDict[int, tuple[object, float, Future[list[Effect]]]] = OrderedDict()

    def once(
        self, route: object, event: Event, honours: Honours, decide: Callable[[], list[Effect]]
    ) -> list[Effect]:
        about = (event.command or event.id) if isinstance(event, ToolEvent) else getattr(event, "text", "")
        key = hash((event.host, event.session, event.agent, type(event), about))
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
