"""Edits that the user makes after a save, while a question or a permission prompt is open.

No hook fires when a prompt is answered, so they cannot be told from what a slow call writes itself.
Both are copied, and kept beside the call's changes.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from jevk.kernel.workspace import Change, Kind, Version
from jevk.ledger.workspace.compare import same
from jevk.ledger.workspace.records import Pending, load
from jevk.ledger.workspace.snapshot import Scope, Snapshot

PAUSE_SECONDS = 2.0
_PAUSE_PER_SECOND = 50  # Of work, so that looking takes at most 2% of the time.
_MAX_SECONDS = 3600
_MAX_BYTES = 50_000_000  # Of all the versions seen during one call.
_MAX_CALLS = 32

Seen = dict[str, list[Version]]  # By path: its last two versions.


class _Watch:
    def __init__(self, session: str) -> None:
        self.session = session
        self.seen: Seen = {}
        self.ended = threading.Event()

    def run(self, path: Path, look: Callable[[Scope], Snapshot]) -> None:
        pause, room, until = PAUSE_SECONDS, _MAX_BYTES, time.monotonic() + _MAX_SECONDS
        while not self.ended.wait(pause) and room > 0 and (began := time.monotonic()) < until:
            if not (pending := load(path, Pending)):
                return
            with suppress(OSError):
                room -= self._note(pending.snapshot, look(pending.scope))
            pause = max(PAUSE_SECONDS, (time.monotonic() - began) * _PAUSE_PER_SECOND)

    def _note(self, saved: Snapshot, now: Snapshot) -> int:
        """The bytes of the new versions."""
        size = 0
        for path, entry in now.entries.items():
            old, last = saved.entries.get(path), self.seen.get(path, [])[-1:]
            if entry.digest and not entry.kind and entry.version not in (*last, old and old.version):
                self.seen[path] = [*last, entry.version]
                size += entry.size
        return size


_watches: dict[Path, _Watch] = {}  # By pending save, oldest first.
_lock = threading.Lock()


def watch(session: str, pending: Path, look: Callable[[Scope], Snapshot]) -> threading.Thread:
    """A thread to start. It looks until the result, or the session's next save: a refusal may bring none."""
    with _lock:
        for each in _watches.values():
            if each.session == session:
                each.ended.set()
        if len(_watches) >= _MAX_CALLS:
            _watches.pop(next(iter(_watches))).ended.set()
        new = _watches[pending] = _Watch(session)
    return threading.Thread(target=new.run, args=(pending, look), daemon=True)


def end(pending: Path) -> Seen:
    with _lock:
        found = _watches.pop(pending, None)
    if found is None:
        return {}
    found.ended.set()
    return found.seen.copy()


def changes(seen: Seen, current: Callable[[str], Version | None]) -> Iterator[Change]:
    """For each file, the last version that was seen and is not how the call left it."""
    for path, versions in sorted(seen.items()):
        now = current(path)
        if earlier := [each for each in versions if not same(each, now)]:
            yield Change(path, earlier[-1], now, Kind.USER)
