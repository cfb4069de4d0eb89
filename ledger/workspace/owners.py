"""What one session's calls have done, and so whose work each file holds."""

import os
import threading
from collections import deque
from collections.abc import Container
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from jevk.kernel.workspace import Kind
from jevk.ledger.workspace.cache import Cache
from jevk.ledger.workspace.objects import EMPTY, Objects, signature
from jevk.ledger.workspace.paths import upwards
from jevk.ledger.workspace.records import append, decode, encode
from jevk.ledger.workspace.walk import Entry

_CALLS = 2_000
_FILES = 20_000  # A file that is forgotten counts as the user's.


class Work(Struct, frozen=True, array_like=True, gc=False):
    kind: Kind
    origin: str = ""  # Of mixed work: the digest of the file as the user left it.


class Written(Struct, frozen=True, array_like=True, gc=False):
    """A file as one of the agent's calls left it."""

    work: Work
    digest: str
    mtime: int  # For a folder that was too large to list: when the call began.


class Step(Struct, kw_only=True, omit_defaults=True):
    """One line of a session's file: a call that has ended."""

    call: str = ""
    agent: str = ""
    save: str = ""
    record: str = ""  # Empty if it changed nothing.
    commits: list[str] = []  # It made them, of nothing but the agent's work.
    written: dict[str, Written | None] = {}  # By path. None: deleted or committed.
    replaced: dict[str, Work] = {}  # By digest: content that may come back, or turn up elsewhere.


class Owners:
    def __init__(self, path: Path) -> None:
        self.steps: deque[Step] = deque(maxlen=_CALLS)
        self._path = path
        self._written: dict[str, Written] = {}
        self._replaced: dict[str, Work] = {}
        self._holding: dict[str, list[str]] = {}
        self._commits: set[str] = set()
        self._read = 0

    def add(self, step: Step) -> None:
        append(self._path, encode(step))

    def replaced(self, digest: str) -> Work | None:
        return self._replaced.get(digest) if digest != EMPTY else None

    def written(self, path: str) -> Work | None:
        return written.work if (written := self._written.get(path)) else None

    def made(self, commit: str) -> bool:
        return commit in self._commits

    def has_copy(self, entry: Entry, without: Container[str], objects: Objects) -> bool:
        """Did one of the agent's calls write these bytes to another file, which still has them?"""
        for path in self._holding.get(entry.digest, ()) if entry.digest not in ("", EMPTY) else ():
            with suppress(OSError):
                status = os.lstat(path)
                alike = path not in without and status.st_size == entry.size
                if alike and objects.digest(path, signature(status)) == entry.digest:
                    return True
        return False

    def work(self, path: str, entry: Entry, digest: str) -> Work:
        """Of a file that is neither committed nor build output."""
        if (known := self.replaced(digest)) and known.kind.is_users:
            return known
        mtime = entry.signature[2]
        if written := self._written.get(path):
            same = digest == written.digest if digest and written.digest else mtime == written.mtime
            return written.work if same or entry.is_folder else Work(Kind.MIXED)
        above = next(filter(None, map(self._written.get, upwards(path))), None) if self._written else None
        return above.work if above and not above.digest and mtime >= above.mtime else Work(Kind.USER)

    def catch_up(self) -> bool:
        """Read what was added since. False if the file has been removed."""
        with suppress(OSError), self._path.open("rb") as file:
            if os.fstat(file.fileno()).st_size < self._read:
                return False
            file.seek(self._read)
            for line in file:
                if step := decode(line, Step):
                    self._apply(step)
                    self._read = file.tell()
            return True
        return not self._read

    def _apply(self, step: Step) -> None:
        for path, written in step.written.items():
            if written:
                self._written[path] = written
                self._holding[written.digest] = [*self._holding.get(written.digest, [])[-2:], path]
            else:
                self._written.pop(path, None)
        for digest, work in step.replaced.items():
            if work.kind.is_users or digest not in self._replaced:
                self._replaced[digest] = work
        for known in (self._written, self._replaced, self._holding):
            for oldest in list(islice(known, max(0, len(known) - _FILES))):
                del known[oldest]
        self._commits.update(step.commits)
        step.written, step.replaced, step.commits = {}, {}, []
        self.steps.append(step)


_open: Cache[Path, Owners] = Cache(4)
_lock = threading.Lock()


def owners_of(path: Path) -> Owners:
    with _lock:
        owners = _open.get(path)
        if owners is None or not owners.catch_up():
            owners = _open.put(path, Owners(path))
            owners.catch_up()
        return owners
