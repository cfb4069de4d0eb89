"""List one file, or one folder with all below it."""

import os
import stat
import time
from collections.abc import Collection, Iterable
from itertools import islice

from msgspec import Struct

from jevk.kernel.workspace import Kind, Status, Version
from jevk.ledger.workspace import build
from jevk.ledger.workspace.objects import Signature, signature

FOLDER = "folder"  # In place of a digest.
TOO_MANY, TOO_SLOW, UNREADABLE = "too many files", "out of time", "unreadable"


class Entry(Struct, array_like=True, gc=False):
    """A file, symlink or folder."""

    status: Status
    named: bool  # By the call.
    kind: Kind | None = None  # Only COMMITTED or BUILD. For the rest, see `Owners`.
    walk: int = 0  # The number of the walk that found it.
    mode: int = stat.S_IFDIR
    signature: Signature = (0, 0, 0, 0)
    digest: str = ""  # Of its copy.
    why: str = ""  # It is not saved, for this reason. On a folder, that goes for all below it.

    @property
    def size(self) -> int:
        return self.signature[1]

    @property
    def identity(self) -> tuple[int, int, int]:
        """Inode, size and mtime, which a rename keeps."""
        return self.signature[:3]

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def version(self) -> Version:
        if self.is_folder:
            return Version("" if self.why else FOLDER, self.mode)
        return Version(self.digest, self.mode, self.size)

    def of(self, status: os.stat_result, why: str = "") -> "Entry":
        """An entry like this one, for another file or a later time."""
        return Entry(
            self.status, self.named, self.kind, self.walk, status.st_mode, signature(status), "", why
        )


def can_be_saved(mode: int) -> bool:
    """A socket, pipe or device holds nothing to save."""
    return stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode)


class Walk:
    """It leaves out build output, and stops at a repository unless it is `raw`."""

    def __init__(self, like: Entry, skip: Collection[str], raw: bool) -> None:
        self.entries: dict[str, Entry] = {}
        self.repositories: list[str] = []
        self.saw_build = False
        self._like, self._skip, self._raw = like, skip, raw
        self._folders: list[str] = []

    def run(self, top: str, status: os.stat_result, limit: int, deadline: float) -> str:
        """Why it is not complete, or nothing."""
        if limit <= 0:
            return TOO_MANY
        self._add(top, status)
        while self._folders:
            if time.monotonic() > deadline:
                return TOO_SLOW
            folder = self._folders.pop()
            try:
                with os.scandir(folder) as listing:
                    children = {each.name: each for each in islice(listing, limit + 1)}
                made = set() if self._like.kind else build.marked(children)
                if ".git" in children and not self._raw:
                    self.repositories.append(folder)
                    del self.entries[folder]
                elif made and len(made) == len(children):
                    self.saw_build = True
                    del self.entries[folder]
                elif len(self.entries) + len(children) > limit:
                    return TOO_MANY
                else:
                    self.saw_build |= bool(made)
                    self._add_all(child for name, child in children.items() if name not in made)
            except FileNotFoundError:
                continue
            except OSError:
                self.entries[folder].why = UNREADABLE
        return ""

    def _add_all(self, children: Iterable[os.DirEntry[str]]) -> None:
        for child in children:
            if not self._like.kind and build.always(child.name):
                self.saw_build = True
            elif child.path not in self._skip:
                try:
                    self._add(child.path, child.stat(follow_symlinks=False))
                except FileNotFoundError:
                    continue

    def _add(self, path: str, status: os.stat_result) -> None:
        if stat.S_ISDIR(status.st_mode):
            self._folders.append(path)
        if can_be_saved(status.st_mode):
            self.entries[path] = self._like.of(status)
