"""Is the user's work in a changed file lost, or does it live on in a file, a stash or a commit?"""

import stat
from collections import defaultdict
from contextlib import closing, suppress
from functools import cached_property

from jevk.kernel.workspace import Version
from jevk.ledger.workspace.compare import Comparison, Difference, same
from jevk.ledger.workspace.contents import Contents, added, parts, squeezed, survives
from jevk.ledger.workspace.disk import Disk
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.objects import EMPTY
from jevk.ledger.workspace.owners import Owners
from jevk.ledger.workspace.records import Pending
from jevk.ledger.workspace.walk import FOLDER

MAX_STASHES = 5  # Only the newest are looked into.
_EDITS = ("Edit", "MultiEdit", "NotebookEdit")
_SQLITE, _JOURNALS = b"SQLite format 3\0", ("-wal", "-shm", "-journal")
_MAX_READS = 200  # Files that are compared line by line. For the rest, their sizes decide.
_MAX_WRITTEN, _MAX_WRITTEN_BYTES = 50, 2_000_000


class Losses:
    def __init__(
        self, pending: Pending, comparison: Comparison, owners: Owners, contents: Contents, disk: Disk
    ) -> None:
        self.moved_into: dict[str, str] = {}  # Files that took the user's work from another: its digest.
        self._pending, self._comparison, self._contents, self._disk = pending, comparison, contents, disk
        self._owners = owners
        self._reads = 0

    def is_lost(self, path: str, found: Difference, origin: str) -> bool:
        """`origin` is the file as the user left it, if the agent has edited it since."""
        before, after = found.before, found.after
        if before is None or before.digest in (EMPTY, FOLDER) or before.digest in self._digests:
            return False
        if path.endswith(_JOURNALS):
            return False
        if after and stat.S_ISLNK(before.mode):  # What a replaced link led to is still there.
            return False
        if not after and found.old and found.old.identity in self._identities:
            return False
        if found.old and self._owners.has_copy(found.old, (), self._contents.objects):
            return False
        self._reads += 1
        old = self._contents.read(before) if self._reads <= _MAX_READS else None
        new = self._contents.read(after) if old is not None else None
        reverted = found.old_head is not None and same(after, found.old_head) and not self._in_git[path]
        if old is None or new is None:
            return not after or 2 * after.size < before.size or reverted
        if old.startswith(_SQLITE) and new.startswith(_SQLITE):
            # An app or a test that uses a database rewrites its pages all the time, so rows are counted.
            return reverted or 2 * _count_rows(new) < _count_rows(old)
        work = added(old, self._contents.read(found.old_head) or b"")
        if origin and (original := self._contents.read(Version(origin, 0))):
            own = set(parts(original))
            work = [part for part in work if part in own]
        if not work:  # The user only removed lines, or changed their layout.
            return reverted and not origin
        if self._pending.call.tool in _EDITS and survives(parts(old), [squeezed(new)]):
            return False  # An edit names the very lines that it replaces.
        kept = [new, *(self._contents.read(each) or b"" for each in self._in_git[path])]
        if survives(work, map(squeezed, kept)):
            return False
        others = [other for other, text in self._written.items() if other != path and survives(work, [text])]
        self.moved_into.update(dict.fromkeys(others, origin or before.digest))
        return not others

    @cached_property
    def _digests(self) -> set[str]:
        found = {entry.digest for entry in self._comparison.after.entries.values()}
        found |= {each.after.digest for each in self._comparison.found.values() if each.after}
        return (found | {each.digest for versions in self._in_git.values() for each in versions}) - {""}

    @cached_property
    def _identities(self) -> set[tuple[int, int, int]]:
        return {entry.identity for entry in self._comparison.after.entries.values()}

    @cached_property
    def _in_git(self) -> dict[str, list[Version]]:
        """By path, the versions in stashes, and in the commits that the call made."""
        versions: dict[str, list[Version]] = defaultdict(list)
        for root, before in self._pending.refs.items():
            repository, head = self._disk.repository(root), self._comparison.before.heads.get(root, "")
            with suppress(GitError):
                refs = repository.refs()
                for stash, _ in refs.stashes[:MAX_STASHES]:
                    for path, (_, stashed) in repository.stashed(stash).items():
                        versions[path].append(stashed)
                for tip in list(set(refs.tips.values()) - set(before.tips.values()))[:MAX_STASHES]:
                    for path, (_, committed) in repository.differences(head, tip).items():
                        versions[path] += [committed] if committed else []
        return versions

    @cached_property
    def _written(self) -> dict[str, bytes]:
        """The files that the call wrote: the work may have been moved, merged or patched into one."""
        texts: dict[str, bytes] = {}
        room = _MAX_WRITTEN_BYTES
        for path, found in self._comparison.found.items():
            if found.new and 0 < found.new.size <= room and found.new.digest and len(texts) < _MAX_WRITTEN:
                texts[path] = squeezed(self._contents.read(found.after) or b"")
                room -= found.new.size
        return texts


def _count_rows(database: bytes) -> int:
    """In all the tables of an SQLite file. Zero if it cannot be read."""
    import sqlite3

    with suppress(sqlite3.Error), closing(sqlite3.connect(":memory:")) as copy:
        copy.deserialize(database[:18] + b"\1\1" + database[20:])  # A copy in memory cannot be in WAL mode.
        tables = copy.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage").fetchall()
        names = (name.replace('"', '""') for (name,) in tables)
        return sum(int(copy.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0]) for name in names)
    return 0
