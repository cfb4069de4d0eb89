"""Read the ledger a block at a time. A line that cannot be read is counted, and costs no other."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from jevk.kernel.errors import InputError
from jevk.kernel.records import FORMAT
from jevk.ledger.writer import LASTING

_BLOCK = 1 << 19  # Small enough for its rows to stay in the processor's cache.
_UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)
_BOM = b"\xef\xbb\xbf"
_YEAR_5000 = 1e11

JUDGMENTS = ("verdict", "trial")


class Row(Struct, kw_only=True, omit_defaults=True, gc=False):
    """What counting needs of a record of any kind. Each field costs time on every line that has it."""

    kind: Literal["verdict", "trial", "outcome", "label", "exam", "change", "usage"]
    v: Annotated[int, Meta(ge=1, le=FORMAT)]
    id: str
    at: Annotated[float, Meta(ge=0, lt=_YEAR_5000)]
    point: str = ""
    version: int = 0
    source: Literal["", "live", "replay", "call"] = ""
    action: str = ""
    ms: float = 0.0
    judge: str = ""
    model: str = ""
    changed: bool = False
    fallback: str = ""
    tokens: int = 0
    cost: float = 0.0
    unsupported: bool = False
    applied: bool = False
    saved: int = 0
    subject: str = ""
    of: str = ""
    result: Literal["", "regret", "confirmed", "unknown"] = ""
    why: str = ""
    spent: int = 0

    @property
    def answered(self) -> bool:
        """A trial names its judge even when that judge failed and the rules stood."""
        return bool(self.judge and (self.model or not self.fallback))

    @property
    def took_effect(self) -> bool:
        """A replay marks what it would have applied."""
        return self.applied and self.source == "live"

    @property
    def acted(self) -> bool:
        """A verdict or trial in a session that did something, or would have. A silent save does not count."""
        acts = self.kind in JUDGMENTS and self.action not in ("pass", "save")
        return acts and self.source != "call" and not self.unsupported


class Placed(Row, kw_only=True, gc=False):
    host: str = ""
    workspace: str = ""


class Entry(Placed, kw_only=True, gc=False):
    """Every field of every kind of record."""

    mode: str = ""
    session: str = ""
    agent: str = ""
    event: str = ""
    rule: str = ""
    probabilities: tuple[float, ...] = ()
    allow: tuple[str, ...] = ()
    confirmed: int = 0
    regrets: int = 0


class _Versioned(Struct):
    v: int
    kind: str


R = TypeVar("R", bound=Row)


class Filter(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Which verdicts and trials to look at. An outcome or a label goes with its verdict."""

    since: float = 0.0
    until: float = 0.0
    point: str = ""
    host: str = ""
    workspace: str = ""  # As the ledger names it: `kernel.workspace_id`.

    def admits(self, row: Any) -> bool:
        return bool(
            self.since <= row.at < (self.until or _YEAR_5000)
            and self.point in ("", row.point)
            and (not self.host or row.host == self.host)
            and (not self.workspace or row.workspace == self.workspace)
        )


EVERYTHING = Filter()


class Ledger:
    """One reading of a ledger folder. With `newest`, of about that many bytes at its end.

    A `pooled` folder holds several people's ledgers, in subfolders or under any names.
    """

    def __init__(self, folder: Path, newest: int | None = None, pooled: bool = False) -> None:
        self.folder, self.pooled = folder, pooled
        self.damaged = 0  # Lines that are no record, such as one torn by a crash.
        self.newer = 0  # Records of a format or kind that this version does not know.
        self._newest = newest

    def files(self) -> list[Path]:
        """Oldest first, without the lasting records."""
        return [path for path in self._files() if not path.name.lower().endswith(LASTING)]

    def lasting_files(self) -> list[Path]:
        return [path for path in self._files() if path.name.lower().endswith(LASTING)]

    def estimated_records(self) -> int:
        """From each file's size and the length of its first lines."""
        total = 0
        for path, start in self._spans():
            with suppress(FileNotFoundError), path.open("rb") as file:
                sample = file.read(32_768)
                total += (path.stat().st_size - start) * sample.count(b"\n") // (len(sample) or 1)
        return total

    def again(self) -> "Ledger":
        """A second reading, with its own counts of skipped lines."""
        return Ledger(self.folder, pooled=self.pooled)

    def batches(self, shape: type[R]) -> Iterator[list[R]]:
        return (self.decode(block, shape) for block in self._blocks())

    def entries(self) -> Iterator[Entry]:
        for batch in self.batches(Entry):
            yield from batch

    def lasting(self) -> list[Entry]:
        reading = self.again()
        parts = (reading.decode(block, Entry) for path in self.lasting_files() for block in blocks(path))
        return sorted(
            {entry.id: entry for part in parts for entry in part}.values(), key=lambda each: each.at
        )

    def changes(self) -> list[Entry]:
        """Promotions and demotions, oldest first."""
        return [entry for entry in self.lasting() if entry.kind == "change"]

    def selected(self, chosen: Filter) -> Iterator[tuple[bytes, Entry]]:
        """Each record with its line, in the order written."""
        followed: set[str] = set()
        seen: set[int] = set()
        narrow = bool(chosen.host or chosen.workspace or chosen.since or chosen.until)
        for block in self._blocks():
            for line, entry in self.lines(block, Entry):
                if self.pooled:
                    if (key := hash((entry.id, entry.result))) in seen:
                        continue
                    seen.add(key)
                tied = narrow and entry.kind in ("outcome", "label")
                if entry.of in followed if tied else chosen.admits(entry):
                    if narrow and entry.action != "pass":
                        followed.add(entry.id)
                    yield line, entry

    def latest(self, count: int, wanted: Callable[[Entry], bool]) -> list[Entry]:
        """The last records that are wanted, oldest first. It stops at the file that completes them."""
        found: list[Entry] = []
        for path in reversed(self.files()):
            entries = (entry for block in blocks(path) for entry in self.decode(block, Entry))
            found[:0] = deque(filter(wanted, entries), count - len(found))
            if len(found) >= count:
                break
        return sorted({entry.id: entry for entry in found}.values(), key=lambda entry: entry.at)

    def mentioning(self, texts: Iterable[str]) -> list[Entry]:
        needles = [text.encode() for text in texts]
        return [
            entry
            for block in self._blocks()
            if any(needle in block for needle in needles)
            for line, entry in self.lines(block, Entry)
            if any(needle in line for needle in needles)
        ]

    def verdict(self, start: str) -> Entry:
        """The verdict or trial whose id starts so."""
        start = start.strip().strip("[]").lower()
        mentions = self.mentioning([f'"{start}']) if len(start) >= 4 and start.isascii() else []
        found = {each.id: each for each in mentions if each.kind in JUDGMENTS and each.id.startswith(start)}
        if not found:
            raise InputError(f"No verdict has the id {start[:40]!r}.", "`jevk ledger tail` lists ids.")
        if len(found) > 1 and start not in found:
            raise InputError(f"{len(found)} verdicts have an id that starts {start!r}.", "Give more of it.")
        return found.get(start) or next(iter(found.values()))

    def decode(self, block: bytes, shape: type[R]) -> list[R]:
        try:
            return _decoder(shape).decode_lines(block)
        except _UNREADABLE:
            return [row for _, row in self.lines(block, shape)]

    def lines(self, block: bytes, shape: type[R]) -> Iterator[tuple[bytes, R]]:
        decode = _decoder(shape).decode
        for line in block.splitlines():
            try:
                row = decode(line)
            except _UNREADABLE:
                self._skip(line)
            else:
                yield line, row

    def _skip(self, line: bytes) -> None:
        with suppress(*_UNREADABLE):
            head = _decoder(_Versioned).decode(line)
            if head.v > FORMAT or head.kind not in Row.__annotations__["kind"].__args__:
                self.newer += 1
                return
        self.damaged += bool(line.strip())

    def _blocks(self) -> Iterator[bytes]:
        for path, start in self._spans():
            yield from blocks(path, start)
        for path in self.lasting_files():
            yield from blocks(path)

    def _files(self) -> list[Path]:
        found = self.folder.rglob("*") if self.pooled else self.folder.glob("*")
        files = (path for path in found if path.suffix.lower() == ".ndjson" and path.is_file())
        return sorted(files, key=lambda path: (path.name, path))

    def _spans(self) -> Sequence[tuple[Path, int]]:
        if self._newest is None:
            return [(path, 0) for path in self.files()]
        spans, left = [], self._newest
        for path in reversed(self.files()):
            with suppress(FileNotFoundError):
                size = path.stat().st_size
                spans.append((path, max(0, size - left)))
                if (left := left - size) <= 0:
                    break
        return spans[::-1]


def blocks(path: Path, start: int = 0) -> Iterator[bytes]:
    """Whole lines, from the first that begins at or after `start`. Retention may have removed the file."""
    with suppress(FileNotFoundError), path.open("rb") as file:

        def line_start(at: int) -> int:
            return file.seek(at - 1) + len(file.readline(_BLOCK)) if at else 0

        # The end is found first, since joining a block to the rest of its last line would copy it.
        start = line_start(start)
        while block := os.pread(file.fileno(), line_start(start + _BLOCK) - start, start):
            start += len(block)
            yield block.removeprefix(_BOM)


@cache
def _decoder(shape: type) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(shape)
