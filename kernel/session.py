"""What jevk remembers of a session: recent events, the user's requests, and verdicts that it follows."""

import threading
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from msgspec import Struct, structs

from jevk.kernel.events import (
    Acted,
    Commit,
    Compaction,
    Event,
    Message,
    Prompt,
    SessionEnd,
    SessionStart,
    ToolCall,
    ToolEvent,
    ToolResult,
    TurnEnd,
    as_messages,
)

MAX_EVENTS = 600
MAX_REQUESTS = 8
MAX_WATCHES = 64
# A runner's summary is at the end of its output, so most of what is kept is the end.
_HEAD, _TAIL = 1_500, 4_500
CUT = "\n[...]\n"  # ASCII, since one wider character would double the memory of the whole text.


class Watch(Struct, tag=True):
    """A verdict that awaits its outcome."""

    id: str
    point: str
    agent: str
    event: str  # The host's id for the event that was judged.
    applied: bool  # False in shadow and on trial: the outcome is then the one it would have had.
    clue: Any


class Settled(Struct, tag=True):
    id: str


class Held(Struct, tag=True):
    """Text that waits for an event at which the host can show it. Empty text clears it."""

    action: str
    text: str


Entry = (
    SessionStart | Prompt | ToolCall | ToolResult | TurnEnd | Compaction | Commit | SessionEnd | Acted
) | (Watch | Settled | Held)


class Journal(Protocol):
    """A session's entries on disk, so that it outlives a process. It never raises."""

    def changed(self) -> Sequence[Entry] | None:
        """Every entry, if the file is not as this object left it."""
        ...

    def append(self, entry: Struct) -> bool:
        """False when the file has grown enough to be rewritten."""
        ...

    def rewrite(self, entries: Iterable[Struct]) -> None: ...


class History(Struct, frozen=True):
    """The session before an event, oldest first, with long texts cut in the middle."""

    events: tuple[Event, ...] = ()
    requests: tuple[str, ...] = ()

    @property
    def request(self) -> str:
        return self.requests[-1] if self.requests else ""

    def turn(self, agent: str = "") -> tuple[Event, ...]:
        """A subagent's own events; or, for the main thread, everyone's since the last request."""
        if agent:
            return tuple(event for event in self.events if event.agent == agent)
        for index in range(len(self.events) - 1, -1, -1):
            if isinstance(self.events[index], Prompt):
                return self.events[index + 1 :]
        return self.events

    def messages(self, latest: Event) -> tuple[Message, ...]:
        """The turn that `latest` belongs to, from the request up to and including it."""
        steps = [event for event in self.turn(latest.agent) if isinstance(event, ToolResult)]
        return as_messages([Prompt(text=self.request), *steps, latest])

    def acted(self, agent: str = "") -> list[Acted]:
        """What jevk has done, or would have done, to this agent in this turn."""
        return [event for event in self.turn(agent) if isinstance(event, Acted) and event.agent == agent]


class Session:
    def __init__(self, journal: Journal | None = None) -> None:
        self.lock = threading.RLock()
        self.count = 0  # Of the events that this process has added.
        self.watches: dict[str, Watch] = {}
        self.held: dict[str, str] = {}
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._requests: deque[Prompt] = deque(maxlen=MAX_REQUESTS)
        self._journal = journal

    def history(self) -> History:
        with self.lock:
            self._refresh()
            return History(tuple(self._events), tuple(prompt.text for prompt in self._requests))

    def add(self, entry: Struct) -> None:
        entry = _clipped(entry)
        with self.lock:
            self._refresh()
            self._take(entry)
            self.count += isinstance(entry, Event)
            if self._journal and not self._journal.append(entry):
                self._journal.rewrite(self._entries())

    def between(self, start: int, stop: int) -> list[Event]:
        """The events that took `count` from one value to the other, as far as they are remembered."""
        with self.lock:
            first = self.count - len(self._events)
            return list(self._events)[max(0, start - first) : max(0, stop - first)] if stop > start else []

    def _refresh(self) -> None:
        entries = self._journal.changed() if self._journal else None
        if entries is not None:
            for part in (self.watches, self.held, self._events, self._requests):
                part.clear()
            for entry in entries:
                self._take(entry)

    def _take(self, entry: Struct) -> None:
        if isinstance(entry, Watch):
            self.watches[entry.id] = entry
            if len(self.watches) > MAX_WATCHES:
                del self.watches[next(iter(self.watches))]
        elif isinstance(entry, Settled):
            self.watches.pop(entry.id, None)
        elif isinstance(entry, Held):
            self.held[entry.action] = entry.text
        elif isinstance(entry, Event):
            self._events.append(entry)
            if isinstance(entry, Prompt):
                self._requests.append(entry)

    def _entries(self) -> list[Struct]:
        recent = {id(event) for event in self._events}
        older = [prompt for prompt in self._requests if id(prompt) not in recent]
        held = [Held(action, text) for action, text in self.held.items()]
        return [*older, *self._events, *self.watches.values(), *held]


def _clipped(entry: Struct) -> Struct:
    if isinstance(entry, ToolResult):
        entry = structs.replace(entry, output=_clip(entry.output))
    if isinstance(entry, ToolEvent):
        # A command is parsed later, and a cut through a heredoc would change its meaning.
        scale = 10 if entry.tool == "Bash" else 1
        return structs.replace(entry, input=_clip(entry.input, scale))
    if isinstance(entry, Prompt | TurnEnd):
        return structs.replace(entry, text=_clip(entry.text, scale=4))
    if isinstance(entry, Compaction):
        return structs.replace(entry, messages=())
    if isinstance(entry, Commit):
        return structs.replace(entry, diff="")
    return entry


def _clip(value: Any, scale: int = 1, depth: int = 4) -> Any:
    if isinstance(value, str):
        head, tail = _HEAD * scale, _TAIL * scale
        return value if len(value) <= head + tail else value[:head] + CUT + value[-tail:]
    if isinstance(value, dict):
        return {key: _clip(inner, scale, depth - 1) for key, inner in value.items()} if depth else {}
    if isinstance(value, list):
        return [_clip(inner, scale, depth - 1) for inner in value[:20]] if depth else []
    return value
