"""Notice a read whose text an earlier one gave, while that one is still in the context."""

import time
from array import array
from collections import deque
from typing import NamedTuple

from jevk.kernel.effects import Checkpoint, Replace, Rewrite
from jevk.kernel.events import Acted, SessionStart, ToolResult
from jevk.kernel.session import History
from jevk.points._shared.omission.markers import Gap

_STEPS = 100  # A model attends less to what lies further back.
_SECONDS = 50 * 60  # After an idle hour a host may have cleared old results, without telling any hook.
_MAX_LINES = 5000


class Read(NamedTuple):
    call: str
    agent: str
    at: float
    lines: bytes  # A hash of each line.
    folded: bool


def earlier_read(
    event: ToolResult, history: History, cache_name: str, part: bool
) -> tuple[ToolResult, Gap | None] | None:
    """The earlier result with the same text; or, if `part`, one that holds it, and in which lines.

    An agent that asks again after a fold gets the text.
    """
    lines = event.output.rstrip("\n").split("\n")
    if not event.id or len(lines) > _MAX_LINES:
        return None
    reads: deque[Read] = history.cache.setdefault(cache_name, deque(maxlen=_STEPS))
    hashes, now = array("q", map(hash, lines)).tobytes(), event.at or time.time()
    found: tuple[ToolResult, Gap | None] | None = None
    for read in reversed(reads):
        recent = read.agent == event.agent and read.call != event.id and now - read.at < _SECONDS
        same = hashes == read.lines
        if recent and (same or (part and not read.folded and hashes in read.lines)):
            earlier = None if read.folded else _in_context(read, history)
            # If the same call now gives only a part, the file has changed.
            if earlier and (same or earlier.input != event.input):
                first = read.lines.index(hashes) * len(lines) // len(hashes)
                found = earlier, None if same else (first + 1, first + len(lines))
            break
    reads.append(Read(event.id, event.agent, now, hashes, folded=found is not None))
    return found


def _in_context(read: Read, history: History) -> ToolResult | None:
    steps = 0
    for event in reversed(history.events):
        compacted = isinstance(event, Acted) and event.action in (Rewrite.action, Checkpoint.action)
        thinned = isinstance(event, Acted) and (event.id, event.action) == (read.call, Replace.action)
        if compacted or thinned or isinstance(event, SessionStart) or steps > _STEPS:
            return None
        if isinstance(event, ToolResult) and event.agent == read.agent:
            if event.id == read.call:
                return event
            steps += 1
    return None
