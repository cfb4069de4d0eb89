"""Read JSON lines, plain or gzipped, and pick values out of what hosts send."""

import gzip
import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import msgspec

from jevk.kernel.errors import InputError
from jevk.kernel.host import Row
from jevk.kernel.support.validation import read_json

TAIL_BYTES = 1_000_000
_CHUNK_BYTES = 1 << 18
MAX_SAVED_BYTES = 16_000_000
MAX_LINE_BYTES = 128_000_000


class Rows:
    """A file's JSON objects: one on each line, or a `.json` file's only one.

    A broken line is skipped, and its number is kept in `broken`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.line = 0
        self.broken: list[int] = []

    def __iter__(self) -> Iterator[Row]:
        self.line, self.broken = 0, []
        name = self.path.name.lower()
        with gzip.open(self.path) if name.endswith(".gz") else self.path.open("rb") as file:
            try:
                if name.endswith((".json", ".json.gz")):
                    if (document := _row(file.read(MAX_LINE_BYTES))) is not None:
                        yield document
                        return
                    file.seek(0)
                for self.line, line in enumerate(_lines(file), 1):
                    if (row := _row(line)) is not None:
                        yield row
                    elif line.strip():
                        self.broken.append(self.line)
            except (EOFError, gzip.BadGzipFile, zlib.error):
                self.broken.append(self.line + 1)


def _lines(file: BufferedIOBase) -> Iterator[bytes]:
    """Faster than `readline` on a gzipped file. A line past the limit is cut, and so counts as broken."""
    start: list[bytes] = []  # Of a line that has not ended yet.
    size = 0
    while chunk := file.read1(_CHUNK_BYTES):
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0], start = b"".join([*start, lines[0]]), []
            yield from lines
            size = 0
        if (size := size + len(rest)) <= MAX_LINE_BYTES:
            start.append(rest)
    yield b"".join(start)


def tail(path: object, limit: int = TAIL_BYTES) -> list[Row]:
    """The last rows of a transcript that a payload names, so that long sessions stay fast."""
    with suppress(OSError):  # The event is usable without the transcript.
        if isinstance(path, str) and Path(path).is_file():
            with Path(path).open("rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - limit))
                return [row for line in file if (row := _row(line)) is not None]
    return []


def wait_for_rows(path: object, ready: Callable[[list[Row]], bool], seconds: float) -> list[Row]:
    """The tail of a transcript once it is `ready`, or once time is up. Hosts write theirs a little late."""
    end = time.monotonic() + seconds
    while not ready(rows := tail(path)) and path and time.monotonic() < end:
        time.sleep(0.02)
    return rows


def saved_output(path: object) -> str | None:
    """The full output that a host saved to a file. None if it is missing or too large."""
    with suppress(OSError, ValueError):
        if (file := Path(text(path))).is_file() and file.stat().st_size <= MAX_SAVED_BYTES:
            return file.read_bytes().decode(errors="replace")
    return None


def _row(line: bytes) -> Row | None:
    try:
        row = msgspec.json.decode(line)
    except (ValueError, RecursionError, msgspec.DecodeError):
        try:
            row = read_json(line)
        except InputError:
            return None
    return row if isinstance(row, dict) else None


def text(value: object) -> str:
    """A string, or the text of a list of content blocks; nothing for anything else."""
    if isinstance(value, list):
        texts = (mapping(block.get("resource", block)).get("text") for block in blocks(value))
        return "\n".join(each for each in texts if isinstance(each, str))
    return value if isinstance(value, str) else ""


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def blocks(value: object) -> list[Row]:
    return [block for block in value if isinstance(block, dict)] if isinstance(value, list) else []


def number(value: object) -> int:
    return value if isinstance(value, int) else 0


def parse_time(value: object) -> float:
    """An ISO timestamp as seconds since the epoch; zero if it is none."""
    try:
        return datetime.fromisoformat(text(value)).timestamp()
    except (ValueError, OverflowError):
        return 0.0
