"""One session on disk, with secrets redacted, so that its state outlives the resident."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from jevk.kernel.events import Event
from jevk.kernel.session import Entry, Held, Kept, Settled, Watch
from jevk.kernel.support.files import open_to_append, write_atomically
from jevk.kernel.support.secrets import is_named_secret, redact
from jevk.kernel.support.secrets.values import EXAMINED

_MIN_REWRITE_BYTES = 2_000_000
# Ids may look like tokens, and the output is redacted by itself.
_SKIPPED = frozenset({"type", "id", "event", "session", "agent", "originals", "output"})


class FileJournal:
    """One JSON line for each entry. If a write fails, only a restart notices."""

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
        kinds: list[type[Entry]] = [*_subclasses(Event), Watch, Settled, Held, Kept]
        types = {kind.__struct_config__.tag: kind for kind in kinds}
        entries: list[Any] = []
        for row in _rows(data):
            with suppress(KeyError, TypeError, msgspec.ValidationError):
                entries.append(msgspec.convert(row, types[row["type"]]))
        return entries

    def append(self, entry: Entry) -> bool:
        with suppress(OSError):
            file = open_to_append(self._path)
            try:
                # The newline comes first, so that a torn line does not take the next with it.
                self._size += os.write(file, b"\n" + _encode(entry))
            finally:
                os.close(file)
        return self._size < self._limit

    def rewrite(self, entries: Iterable[Entry]) -> None:
        data = b"\n".join(map(_encode, entries))
        self._limit = 2 * self._size
        with suppress(OSError):
            write_atomically(self._path, data)
            self._size, self._limit = len(data), max(_MIN_REWRITE_BYTES, 2 * len(data))


def redact_journal(data: bytes) -> bytes:
    return b"\n".join(map(_encode, _rows(data)))


def _rows(data: bytes) -> Iterator[dict[str, Any]]:
    for line in filter(None, data.split(b"\n")):
        with suppress(ValueError, msgspec.DecodeError):
            yield msgspec.json.decode(line, type=dict[str, Any])


def _subclasses(base: type[Event]) -> Iterator[type[Event]]:
    """Plugins' own events are among them."""
    for kind in base.__subclasses__():
        yield kind
        yield from _subclasses(kind)


def _encode(entry: object) -> bytes:
    row = msgspec.to_builtins(entry)
    if isinstance(output := row.get("output"), str):
        # Where it came from may be the only sign of a secret, as with `printenv DB_PASSWORD`.
        given = row.get("input", {})
        row["output"] = redact(output, str(given.get("command") or given.get("file_path") or row.get("tool")))
    # One search over all the other text is much quicker than one for each string, and usually finds nothing.
    text = "\n".join(part for key, value in row.items() if key not in _SKIPPED for part in _texts(value, key))
    if redact(text) != text:
        row = {key: value if key in _SKIPPED else _redacted(value, key) for key, value in row.items()}
    return msgspec.json.encode(row)


def _texts(value: Any, key: str) -> Iterator[str]:
    if isinstance(value, str):
        yield value
        yield f'{key}: "{value[:EXAMINED]}"'
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield str(name)
            yield from _texts(inner, str(name))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner, key)


def _redacted(value: Any, key: str) -> Any:
    if isinstance(value, str):
        return "[redacted]" if is_named_secret(key, value[:EXAMINED]) else redact(value)
    if isinstance(value, dict):
        return {redact(str(name)): _redacted(inner, str(name)) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(inner, key) for inner in value]
    return value
