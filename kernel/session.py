"""What jevk remembers of a session: its events, the verdicts that it follows, and its originals."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import msgspec
from msgspec import Struct, structs

from jevk.kernel.effects import Notice
from jevk.kernel.events import (
    SHELL_TOOLS,
    Acted,
    Commit,
    Compaction,
    Event,
    Message,
    ModelCall,
    Prompt,
    ToolEvent,
    ToolResult,
    TurnEnd,
    as_messages,
)

MAX_EVENTS = 600  # The latest events, of any kind.
MAX_IN_GROUP = 200  # Older events are kept by group: the user's prompts, and those that points name.
MAX_WATCHES = 64
# A test runner's summary is at the end of its output, so most of what is kept is the end.
_HEAD, _TAIL = 1_500, 4_500
_PROMPT_SCALE = 50  # A prompt is kept whole up to 300,000 characters.
CUT = "\n[...]\n"  # ASCII, since one wider character would double the memory of the whole text.


class Watch(Struct, tag=True):
    """A verdict that awaits its outcome."""

    id: str
    point: str
    agent: str
    event: str  # The host's id for the event that was judged.
    applied: bool  # False in shadow and on trial: the outcome is then the one it would have had.
    clue: Any
    allow: tuple[str, ...] = ()  # As in the verdict's record.


class Settled(Struct, tag=True):
    """The end of a watch."""

    id: str


class Held(Struct, tag=True):
    """Text that waits for an event at which the host can show it. Empty text clears it."""

    action: str
    text: str


class Kept(Struct, tag=True):
    """Ids of stored originals that markers in this conversation point at."""

    originals: tuple[str, ...]


Entry = Event | Watch | Settled | Held | Kept


class Journal(Protocol):
    """A session's entries on disk, so that it outlives a process. It never raises."""

    def changed(self) -> Sequence[Entry] | None:
        """Every entry, if another process has changed the file."""
        ...

    def append(self, entry: Entry) -> bool:
        """False when the file has grown enough to be rewritten."""
        ...

    def rewrite(self, entries: Iterable[Entry]) -> None: ...


class History(Struct, frozen=True):
    """The session before an event, oldest first, with long texts cut in the middle."""

    events: tuple[Event, ...] = ()
    requests: tuple[str, ...] = ()
    # The same dict at every event, in memory only. A point may cache things here under its own name.
    cache: dict[str, Any] = {}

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
    """`remember` names the groups in which an event is kept once it is no longer among the latest."""

    def __init__(
        self, journal: Journal | None = None, remember: Callable[[Event], Iterable[str]] = lambda _: ()
    ) -> None:
        self.lock = threading.RLock()
        self.count = 0  # Of the events that this process has added.
        self._journal, self._remember = journal, remember
        self._reset()

    def _reset(self) -> None:
        self.watches: dict[str, Watch] = {}
        self.held: dict[str, str] = {}
        self.originals: set[str] = set()
        self._recent: deque[Event] = deque()
        self._older: dict[int, Event] = {}  # By `id`, oldest first.
        self._groups: defaultdict[str, deque[int]] = defaultdict(deque)
        self._requests: deque[str] = deque(maxlen=MAX_IN_GROUP)
        self._cache: dict[str, Any] = {}
        self._saved_clues: dict[str, int] = {}

    def history(self) -> History:
        with self.lock:
            self._reload()
            return History((*self._older.values(), *self._recent), tuple(self._requests), self._cache)

    def add(self, entry: Entry) -> None:
        if isinstance(entry, ModelCall):
            return
        entry = _clipped(entry)
        with self.lock:
            self._reload()
            self._apply(entry)
            self.count += isinstance(entry, Event)
            if self._journal:
                if isinstance(entry, Watch):
                    self._saved_clues[entry.id] = hash(msgspec.json.encode(entry.clue))
                if not self._journal.append(entry):
                    self._journal.rewrite(self._entries())

    def save_clue(self, watch: Watch) -> None:
        """Journal a clue if its point has updated it, so that a restart does not change the outcome."""
        if self._journal and self._saved_clues.get(watch.id) != hash(msgspec.json.encode(watch.clue)):
            self.add(watch)

    def hold_notice(self, text: str) -> None:
        """Queue a line for the user, after any that are already waiting."""
        with self.lock:
            waiting = self.held.get(Notice.action, "").splitlines()[-4:]
            self.add(Held(Notice.action, "\n".join([*waiting, text])))

    def between(self, start: int, stop: int) -> list[Event]:
        """The events that took `count` from one value to the other, if they are still among the latest."""
        with self.lock:
            first = self.count - len(self._recent)
            return list(self._recent)[max(0, start - first) : max(0, stop - first)] if stop > start else []

    def _reload(self) -> None:
        entries = self._journal.changed() if self._journal else None
        if entries is not None:
            self._reset()
            for entry in entries:
                self._apply(entry)

    def _apply(self, entry: Entry) -> None:
        if isinstance(entry, Event):
            self._recent.append(entry)
            if isinstance(entry, Prompt):
                self._requests.append(entry.text)
            if len(self._recent) > MAX_EVENTS:
                self._keep_or_forget(self._recent.popleft())
        elif isinstance(entry, Watch):
            self.watches[entry.id] = entry
            if len(self.watches) > MAX_WATCHES:
                self._apply(Settled(next(iter(self.watches))))
        elif isinstance(entry, Settled):
            self.watches.pop(entry.id, None)
            self._saved_clues.pop(entry.id, None)
        elif isinstance(entry, Held):
            self.held[entry.action] = entry.text
        else:
            self.originals.update(entry.originals)

    def _keep_or_forget(self, event: Event) -> None:
        own = [type(event).__name__] if isinstance(event, Prompt | Acted) else []
        for name in (*own, *self._remember(event)):
            group = self._groups[name]
            group.append(id(event))
            self._older[id(event)] = event
            if len(group) > MAX_IN_GROUP:
                oldest = group.popleft()
                if not any(oldest in other for other in self._groups.values()):
                    del self._older[oldest]

    def _entries(self) -> list[Entry]:
        held = [Held(action, text) for action, text in self.held.items()]
        kept = Kept(tuple(self.originals))
        return [*self._older.values(), *self._recent, *self.watches.values(), *held, kept]


def _clipped(entry: Entry) -> Entry:
    if isinstance(entry, ToolResult):
        entry = structs.replace(entry, output=_clip(entry.output))
    if isinstance(entry, ToolEvent):
        # Commands and plans are read again later, and a cut would change their meaning.
        scale = 10 if entry.tool in (*SHELL_TOOLS, "ExitPlanMode") else 1
        return structs.replace(entry, input=_clip(entry.input, scale))
    if isinstance(entry, Prompt | TurnEnd):
        return structs.replace(
            entry, text=_clip(entry.text, _PROMPT_SCALE if isinstance(entry, Prompt) else 4)
        )
    if isinstance(entry, Compaction):
        return structs.replace(entry, messages=())
    if isinstance(entry, Commit):
        return structs.replace(entry, diff="")
    return entry


def _clip(value: Any, scale: int = 1, depth: int = 5) -> Any:
    if isinstance(value, str):
        head, tail = _HEAD * scale, _TAIL * scale
        if len(value) <= head + tail:
            return value
        # Cut between lines where one ends nearby: half of a secret would not be recognised as one.
        head_end = value.rfind("\n", head - 300, head)
        tail_start = value.find("\n", -tail, 300 - tail)
        return value[: head if head_end < 0 else head_end] + CUT + value[tail_start + 1 or -tail :]
    if isinstance(value, dict):
        return {key: _clip(inner, scale, depth - 1) for key, inner in value.items()} if depth else {}
    if isinstance(value, list):
        return [_clip(inner, scale, depth - 1) for inner in value[:20]] if depth else []
    return value
