"""The open sessions, and the renewal of the originals that their conversations point at."""

import mmap
import re
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from jevk.kernel.core import Kernel
from jevk.kernel.events import Event, SessionStart
from jevk.kernel.session import Kept, Session
from jevk.ledger.content.journal import FileJournal
from jevk.ledger.content.store import FileStore

_SESSIONS_IN_MEMORY = 20  # A long one holds about 1 MB.
_RENEW_SECONDS = 3600
_MARKER = re.compile(rb"jevk recall ([0-9a-f]{12})")


class Sessions:
    """The most recently used sessions; any other is read back from its journal."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: OrderedDict[tuple[Path, str], Session] = OrderedDict()
        self._renewed: WeakKeyDictionary[Session, float] = WeakKeyDictionary()

    def get(self, kernel: Kernel, name: str) -> Session:
        key = (kernel.site.home.store, name)
        with self._lock:
            if key not in self._open:
                path = FileStore.of(kernel.site).folder / "sessions" / kernel.store.digest(name)
                self._open[key] = Session(FileJournal(path), kernel.plugins.remember)
                if len(self._open) > _SESSIONS_IN_MEMORY:
                    self._open.popitem(last=False)
            self._open.move_to_end(key)
            return self._open[key]

    def renew_originals(self, kernel: Kernel, session: Session, event: Event, transcript: object) -> bool:
        """Do so when a session starts or resumes, and then hourly. False when it was not yet time."""
        if (
            not isinstance(event, SessionStart)
            and time.time() - self._renewed.get(session, 0) < _RENEW_SECONDS
        ):
            return False
        self._renewed[session] = time.time()
        store = FileStore.of(kernel.site)
        # A fork or a compacted copy has a new session id, but its transcript holds the old markers.
        if (store.folder / "originals").is_dir() and (found := _markers(transcript) - session.originals):
            session.add(Kept(tuple(found)))
        store.renew(tuple(session.originals))
        return True


def _markers(transcript: object) -> set[str]:
    if isinstance(transcript, str):
        with suppress(OSError, ValueError):
            if Path(transcript).is_file():
                with (
                    Path(transcript).open("rb") as file,
                    mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data,
                ):
                    return {found.decode() for found in _MARKER.findall(data)}
    return set()
