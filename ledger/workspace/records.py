"""The files of the save store, other than the copies. docs/undo.md gives the format."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from jevk.kernel.config.site import Home
from jevk.kernel.support.files import open_to_append, write_atomically
from jevk.kernel.workspace import Change, Kind, RefChange
from jevk.ledger.workspace.paths import git_owner
from jevk.ledger.workspace.repository import Refs
from jevk.ledger.workspace.snapshot import Scope, Snapshot
from jevk.ledger.workspace.walk import FOLDER

T = TypeVar("T")

_RECENT_BYTES = 20_000  # About 400 names.


class Call(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str  # Of the verdict that saved, or of an undo.
    at: int  # Nanoseconds since the epoch, just before the save.
    root: str
    tool: str
    label: str = ""  # The command, or the file tool's path.
    agent: str = ""
    undoes: str = ""  # For an undo: the id of the call that it puts back.
    partial: bool = False  # The undo is of some paths only.


class Pending(Struct, kw_only=True):
    """The state before a call whose result has not come."""

    call: Call
    scope: Scope
    snapshot: Snapshot
    refs: dict[str, Refs] = {}  # By repository.
    packs: dict[str, str] = {}  # By repository: the digest of a git pack of commits that nothing else holds.


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a call changed."""

    call: Call
    changes: tuple[Change, ...] = ()  # Folders too.
    refs: tuple[RefChange, ...] = ()
    staged: tuple[Change, ...] = ()  # Of git's index, where it alone held the content.
    interim: tuple[Change, ...] = ()  # From versions that were seen between the save and the result.
    packs: dict[str, str] = {}
    uncopied: tuple[str, ...] = ()  # Repositories whose committed files only their saved `.git` holds.
    finished: bool = True  # False: no result came, so some changes may not be the call's.

    @property
    def is_empty(self) -> bool:
        return not (self.all_changes or self.refs)

    @property
    def all_changes(self) -> tuple[Change, ...]:
        return (*self.changes, *self.staged, *self.interim)

    @property
    def files(self) -> tuple[Change, ...]:
        """Without the folders and the files inside `.git`, which matter only to an undo."""
        return tuple(each for each in self.changes if not is_folder_change(each) and not git_owner(each.path))

    @property
    def destroyed(self) -> list[Change]:
        return [each for each in self.changes if each.before and not is_folder_change(each)]

    @property
    def worth(self) -> int:
        """Higher is evicted later."""
        if any(each.lost and each.restorable for each in self.all_changes) or any(
            each.commits for each in self.refs
        ):
            return 3
        only_copies = [
            each for each in self.all_changes if each.before and each.kind not in (Kind.COMMITTED, Kind.BUILD)
        ]
        return 2 if any(not each.after for each in only_copies) else 1 if only_copies else 0


def is_folder_change(change: Change) -> bool:
    """A `.git` counts as a file: it stands for all that is in it."""
    return not change.path.endswith("/.git") and all(
        version.digest == FOLDER for version in (change.before, change.after) if version
    )


class Records:
    def __init__(self, home: Home) -> None:
        self.folder = home.store / "saves" / "v1"
        self.objects = self.folder / "objects"
        self.pending = self.folder / "pending"
        self.calls = self.folder / "calls"
        self.sessions = self.folder / "sessions"
        self.recent = self.folder / "recent"

    def add(self, record: Record) -> str:
        """Gives its name. Names sort by the time at which the call began."""
        name = f"{record.call.at}-{record.call.id}"
        write_atomically(self.calls / name, encode(record))
        append(self.recent, f"{time.time_ns()} {name}".encode())
        return name

    def get(self, name: str) -> Record | None:
        return load(self.calls / name, Record)

    def newest(self) -> Iterator[Record]:
        return filter(None, map(self.get, sorted(names(self.calls), reverse=True)))

    def since(self, at: int) -> list[Record]:
        """Those written since, oldest first. This runs after each call, so it does not list the folder."""
        with suppress(OSError), self.recent.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _RECENT_BYTES))
            found = file.read().decode(errors="replace").split("\n")[1:]
            return list(filter(None, (self.get(line.partition(" ")[2]) for line in found if line > str(at))))
        return []


def key(*parts: str) -> str:
    """A file name for a host's ids, which may hold any character."""
    return hashlib.blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=8).hexdigest()


def names(folder: Path) -> list[str]:
    with suppress(OSError):
        return [name for name in os.listdir(folder) if not name.startswith(".")]
    return []


# The standard library's JSON, since msgspec's refuses a file name that is not UTF-8.
def encode(value: Struct) -> bytes:
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":"), check_circular=False).encode()


def decode(data: bytes, kind: type[T]) -> T | None:
    """None for what a crash has torn."""
    with suppress(ValueError, msgspec.ValidationError):
        return msgspec.convert(json.loads(data), kind)
    return None


def load(path: Path, kind: type[T]) -> T | None:
    with suppress(OSError):
        return decode(path.read_bytes(), kind)
    return None


def append(path: Path, line: bytes) -> None:
    """The newline comes first, so that a torn line does not take the next with it."""
    file = open_to_append(path)
    try:
        os.write(file, b"\n" + line)
    finally:
        os.close(file)
