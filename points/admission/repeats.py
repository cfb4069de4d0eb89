"""Notice a read that gives exactly what an earlier one gave, while that one is still in the context."""

import time
from typing import Any

from jevk.kernel.effects import Checkpoint, Rewrite
from jevk.kernel.events import Acted, SessionStart, ToolResult
from jevk.kernel.session import History

_STEPS = 60  # A model attends less to what lies further back.
_SECONDS = 50 * 60  # Claude Code clears old results after an idle hour, and tells no hook.
_REMEMBERED = 200


def earlier_read(event: ToolResult, history: History, cache_name: str) -> ToolResult | None:
    """The earlier result with the same text. An agent that asks again after a fold gets the text."""
    seen: dict[Any, tuple[str, float]] = history.cache.setdefault(cache_name, {})
    key, now = (event.agent, hash(event.output)), event.at or time.time()
    call, when = seen.pop(key, ("", 0.0))
    earlier = _in_context(call, event.agent, history) if call != event.id and now - when < _SECONDS else None
    if event.id and not earlier:
        seen[key] = event.id, now
        if len(seen) > _REMEMBERED:
            del seen[next(iter(seen))]
    return earlier


def _in_context(call: str, agent: str, history: History) -> ToolResult | None:
    steps = 0
    for event in reversed(history.events):
        compacted = isinstance(event, Acted) and event.action in (Rewrite.action, Checkpoint.action)
        if compacted or isinstance(event, SessionStart) or steps > _STEPS:
            return None
        if isinstance(event, ToolResult) and event.agent == agent:
            if event.id == call:
                return event
            steps += 1
    return None
