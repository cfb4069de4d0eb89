"""Find the files that differ between the snapshots before and after a call."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct, structs

from jevk.kernel.events import EDIT_TOOLS
from jevk.kernel.workspace import Kind, Version
from jevk.ledger.workspace.cache import is_racy
from jevk.ledger.workspace.copier import Copier
from jevk.ledger.workspace.disk import Disk
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.paths import git_owner, lstat, upwards, within
from jevk.ledger.workspace.records import Pending, Record
from jevk.ledger.workspace.snapshot import take
from jevk.ledger.workspace.walk import Entry, can_be_saved


class Difference(Struct):
    before: Version | None
    after: Version | None
    old: Entry | None  # None where the file was committed, or not there.
    new: Entry | None
    old_head: Version | None = None  # What HEAD had at this path before the call.
    committed: bool = False  # HEAD now has it as it is.


class Comparison:
    def __init__(self, pending: Pending, disk: Disk, copier: Copier) -> None:
        self.found: dict[str, Difference] = {}
        self.before = pending.snapshot
        # A file tool changes nothing in git, so a look at its own files is enough.
        self._files_only = pending.call.tool in EDIT_TOOLS and not pending.scope.whole
        self.after = (
            structs.replace(self.before, entries={})
            if self._files_only
            else take(pending.scope, disk, copier)
        )
        self._pending, self._disk = pending, disk
        # Each committed file that may have changed: what HEAD had before the call, and what it has now.
        differing = self.before.committed | self.after.committed
        self._heads = {path: (each, each) for path, each in differing.items()}
        gone = {root for root in self.before.heads if not self._follow_head(root)}
        self._look_again(copier)
        for path in {*self.before.entries, *self.after.entries, *self._heads}:
            self._compare(path)
        if self.found:
            self._drop_newly_listed(gone)
            self._drop_bookkeeping(gone)
        for root in gone:
            self._note_gone(root)

    def leave_to(self, others: Iterable[Record], finished: bool) -> None:
        """What calls running at the same time have recorded is theirs, unless this one ran and named it."""
        for record in others:
            for change in record.changes:
                if (found := self.found.get(change.path)) and same(found.before, change.before):
                    if not same(change.after, found.after):
                        found.before = change.after
                    elif not (finished and found.old and found.old.named):
                        del self.found[change.path]

    def _follow_head(self, root: str) -> bool:
        """Note the files that a new HEAD changes. False if the repository is gone, or is now another."""
        repository, old, new = (
            self._disk.repository(root),
            self.before.heads[root],
            self.after.heads.get(root),
        )
        if new is None:  # If it is still there, git did not answer this time.
            return os.path.lexists(f"{root}/.git") and os.path.exists(f"{repository.git_dir}/HEAD")
        with suppress(GitError):
            if new != old:
                if old and not repository.resolve(old):
                    return False
                moved = repository.differences(old, new)
                self._heads.update({path: moved[path] for path in self.before.covered(moved)})
        return True

    def _look_again(self, copier: Copier) -> None:
        """A file that is no longer listed may be gone, or committed, or ignored by a new rule."""
        again = {}
        named = self.before.places if self._files_only else ()
        for path in {*self.before.entries, *self.before.committed, *named} - self.after.entries.keys():
            old = self.before.entries.get(path) or Entry("tracked", False)
            try:
                status = lstat(path)
            except OSError:  # Its folder can no longer be read, so nothing is known to have changed.
                again[path] = old
                continue
            if status and can_be_saved(status.st_mode) and self._disk.is_direct(path):
                again[path] = old.of(status, old.why if stat.S_ISDIR(status.st_mode) else "")
        copier.copy(again, self._disk.deadline)
        self.after.entries.update(again)

    def _compare(self, path: str) -> None:
        old, new = self.before.entries.get(path), self.after.entries.get(path)
        if old and new and (old.signature, old.digest, old.mode) == (new.signature, new.digest, new.mode):
            return
        old_head, new_head = self._heads.get(path, (None, None))
        was_clean, is_clean = path not in self.before.committed, path not in self.after.committed
        before = old.version if old else old_head if was_clean else None
        after = new.version if new else new_head if is_clean and was_clean and not old else None
        if old and new and not (old.version.digest and new.version.digest):  # One of them has no copy.
            changed = old.mode != new.mode or (not old.is_folder and old.identity != new.identity)
        else:
            changed = not same(before, after)
        if changed:
            if old and old.kind is Kind.COMMITTED and old.why:
                before = old_head or before
            committed = (
                path in self._heads and is_clean and bool(new_head if after else old_head and not new_head)
            )
            self.found[path] = Difference(before, after, old, new, old_head, committed)

    def _drop_newly_listed(self, gone: set[str]) -> None:
        """A file may be missing from the first snapshot, and yet have been there all along."""
        unseen = {path for path, entry in self.before.entries.items() if entry.why and entry.is_folder}
        # Where git no longer says what is committed, every file is listed.
        untold = gone | (self.before.heads.keys() - self.after.heads.keys())
        unseen |= untold - self.before.entries.keys()
        replaced = {each.before.digest for each in self.found.values() if each.before} - {""}
        new = {path: each.new for path, each in self.found.items() if each.new and not each.old}
        # A link that the call made may lead the second snapshot to places that the first never saw.
        looked_at = {*self.before.covered(new), *filter(self._pending.scope.matches, new)}
        for path, entry in new.items():
            certain = entry.digest in replaced or f"{git_owner(path)}/.git" in self.before.entries
            written = certain or (self._touched(path, entry) and unseen.isdisjoint(upwards(path)))
            if not (written and path in looked_at):
                del self.found[path]

    def _touched(self, path: str, entry: Entry) -> bool:
        """The files in a folder that was moved keep their times. The folder does not."""
        call = self._pending.call
        if is_racy(entry.signature[3], call.at):
            return True
        folders = [folder for folder in upwards(os.path.dirname(path)) if not within(call.root, folder)]
        if self.found[path].before:  # The workspace itself may have been swapped for another.
            folders.append(os.path.dirname(path))
        return any(is_racy(each.st_ctime_ns, call.at) for each in map(lstat, folders) if each)

    def _drop_bookkeeping(self, gone: set[str]) -> None:
        """Changes inside a `.git` count only if the call names a path in it, or replaced the repository."""
        roots = set(filter(None, map(git_owner, self.found)))
        named = {root for root in roots if any(within(place, f"{root}/.git") for place in self.before.places)}
        intact = {root for root in roots - gone - named if self._has_refs(root)}
        for path, each in list(self.found.items()) if intact else ():
            of_removed_worktree = gone and "/.git/worktrees/" in path and not each.after
            if git_owner(path) in intact and not of_removed_worktree:
                del self.found[path]

    def _has_refs(self, root: str) -> bool:
        """A new clone has the same HEAD, but not the commits that were never pushed."""
        refs = self._pending.refs.get(root)
        with suppress(GitError):
            commits = [*refs.tips.values(), *dict(refs.stashes)] if refs else []
            return all(map(self._disk.repository(root).resolve, commits))
        return True

    def _note_gone(self, root: str) -> None:
        """A `.git` of which there is no copy."""
        path = f"{root}/.git"
        moved = self.before.heads[root] in ("", *self.after.heads.values())
        if path not in self.before.entries and not moved:
            old = Entry("untracked", False, Kind.COMMITTED if root in self.before.spare else None, why="gone")
            self.found[path] = Difference(old.version, None, old, None)


def same(one: Version | None, other: Version | None) -> bool:
    if one is None or other is None:
        return one is other
    known = 0o177777
    if stat.S_ISLNK(one.mode):
        known = 0o170000
    elif one.repository or other.repository:  # Git knows only the type, and whether it is executable.
        known = 0o170100
    return bool(one.digest) and one.digest == other.digest and one.mode & known == other.mode & known
