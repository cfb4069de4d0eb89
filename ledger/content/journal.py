"""Sessions on disk, inside the content store, so that turn state outlives the resident."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from jevk.kernel.core import Kernel
from jevk.kernel.session import Entry, Session
from jevk.kernel.support.files import open_to_append, write_atomically
from jevk.ledger.content.store import FileStore

_MIN_REWRITE_BYTES = 2_000_000
_SESSIONS_IN_MEMORY = 20  # A long one holds about 1 MB.

_encoder = msgspec.json.Encoder()
_decoder: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


class FileJournal:
    """One JSON line an entry. A failure to write costs only what a restart would have remembered."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = 0
        self._limit = _MIN_REWRITE_BYTES

    def changed(self) -> Sequence[Entry] | None:
        try:
            if self._path.stat().st_size == self._size:
                return None
            data = self._path.read_bytes()
        except OSError:
            purged, self._size = self._size > 0, 0
            return [] if purged else None
        self._size = len(data)
        entries = []
        for line in filter(None, data.split(b"\n")):
            with suppress(ValueError, msgspec.DecodeError):
                entries.append(_decoder.decode(line))
        return entries

    def append(self, entry: msgspec.Struct) -> bool:
        with suppress(OSError):
            file = open_to_append(self._path)
            try:
                # The newline comes first, so that a torn line does not take the next with it.
                self._size += os.write(file, b"\n" + _encoder.encode(entry))
            finally:
                os.close(file)
        return self._size < self._limit

    def rewrite(self, entries: Iterable[msgspec.Struct]) -> None:
        data = _encoder.encode_lines(entries)
        self._limit = 2 * self._size
        with suppress(OSError):
            write_atomically(self._path, data)
            self._size, self._limit = len(data), max(_MIN_REWRITE_BYTES, 2 * len(data))


class Sessions:
    """The most recently used sessions; any other is read back from its journal."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: OrderedDict[tuple[Path, str], Session] = OrderedDict()

    def get(self, kernel: Kernel, name: str) -> Session:
        home = kernel.site.home
        key = (home.store, name)
        with self._lock:
            if key not in self._open:
                store = FileStore(home, kernel.site.config.store)
                with suppress(OSError):
                    store.sweep()
                self._open[key] = Session(FileJournal(store.folder / "sessions" / store.digest(name)))
                if len(self._open) > _SESSIONS_IN_MEMORY:
                    self._open.popitem(last=False)
            self._open.move_to_end(key)
            return self._open[key]
