"""Say of each changed file whose work it held, and whose it holds now."""

import os
from contextlib import suppress

from jevk.kernel.workspace import Change, Kind
from jevk.ledger.workspace.compare import Comparison, Difference, same
from jevk.ledger.workspace.contents import Contents
from jevk.ledger.workspace.disk import Disk
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.loss import MAX_STASHES, Losses
from jevk.ledger.workspace.objects import EMPTY
from jevk.ledger.workspace.owners import Owners, Step, Work, Written
from jevk.ledger.workspace.paths import git_owner
from jevk.ledger.workspace.records import Pending

_TICK = 20_000_000  # Nanoseconds by which a file's time may lag the clock.


class Attribution:
    def __init__(
        self, pending: Pending, comparison: Comparison, owners: Owners, contents: Contents, disk: Disk
    ) -> None:
        self.changes: list[Change] = []
        self.step = Step()  # What the session has to remember.
        self._pending, self._owners, self._disk = pending, owners, disk
        self._began = pending.call.at - _TICK
        self._losses = Losses(pending, comparison, owners, contents, disk)
        self._deleted: dict[tuple[int, int, int], Work] = {}  # A file too large to copy may have been moved.
        held = {path: self._before(path, found) for path, found in sorted(comparison.found.items())}
        for change in self.changes:
            if not git_owner(change.path):
                self.step.written[change.path] = self._after(
                    change, comparison.found[change.path], held[change.path]
                )
        for root in comparison.after.heads.keys() - comparison.before.heads.keys():
            with suppress(OSError):
                if os.stat(f"{root}/.git/config").st_mtime_ns >= self._began:  # A clone, or `git init`.
                    self.step.written[f"{root}/.git"] = Written(Work(Kind.AGENT), "", self._began)
        for root in pending.refs:
            with suppress(GitError):
                self.step.commits += self._own_commits(root)

    def _own_commits(self, root: str) -> list[str]:
        """Not those that were fetched or rebased, nor any on a branch that took some of the user's work."""
        repository, before, commits = self._disk.repository(root), self._pending.snapshot, []
        old = set(self._pending.refs[root].tips.values())
        for tip in list(set(repository.refs().tips.values()) - old)[:MAX_STASHES]:
            new = repository.commits([tip], [*old, *repository.tips("refs/remotes").values()])
            paths = repository.differences(before.heads.get(root, ""), tip).keys() & before.entries.keys()
            unsaved = {path: before.entries[path] for path in paths if not before.entries[path].kind}
            if not any(
                self._owners.work(path, each, each.digest).kind.is_users for path, each in unsaved.items()
            ):
                commits += [commit for commit, at in new.items() if at >= self._began // 10**9]
        return commits

    def _before(self, path: str, found: Difference) -> Work:
        work, lost = self._held(path, found), False
        if found.before and not git_owner(path) and work.kind not in (Kind.COMMITTED, Kind.BUILD):
            lost = work.kind.is_users and (
                path.endswith("/.git") or self._losses.is_lost(path, found, work.origin)
            )
            digest = found.old.digest if found.old else ""
            if digest not in ("", EMPTY) and (work.kind.is_users or digest not in self.step.replaced):
                self.step.replaced[digest] = work
            if found.old and not found.after:
                self._deleted[found.old.identity] = work
        self.changes.append(Change(path, found.before, found.after, work.kind, lost, found.committed))
        return work

    def _held(self, path: str, found: Difference) -> Work:
        if found.before is None:
            return Work(Kind.AGENT)
        if found.before.repository or same(found.before, found.old_head):
            return Work(Kind.COMMITTED)
        if found.old is None:  # A call that ran at the same time wrote it.
            return self._owners.written(path) or Work(Kind.USER)
        return (
            Work(found.old.kind)
            if found.old.kind
            else self._owners.work(path, found.old, found.before.digest)
        )

    def _after(self, change: Change, found: Difference, held: Work) -> Written | None:
        new = found.new
        if new is None or change.committed or new.kind is Kind.BUILD or (new.is_folder and not new.why):
            return None
        known = (
            self.step.replaced.get(new.digest)
            or self._owners.replaced(new.digest)
            or self._deleted.get(new.identity)
        )
        if known and known.kind.is_users:
            work = known
        elif held.kind.is_users and not change.lost and change.before:
            work = Work(Kind.MIXED, held.origin or change.before.digest)
        elif origin := self._losses.moved_into.get(change.path):
            work = Work(Kind.MIXED, origin)
        else:
            work = self._unstashed(change.path, new.digest) or Work(Kind.AGENT)
        return Written(work, new.digest, self._began if new.is_folder else new.signature[2])

    def _unstashed(self, path: str, digest: str) -> Work | None:
        """What comes out of a stash is the user's, unless this session put the agent's work in."""
        for root, refs in self._pending.refs.items():
            repository = self._disk.repository(root)
            with suppress(GitError):
                for stash, _ in refs.stashes[:MAX_STASHES]:
                    _, stashed = repository.stashed(stash).get(path, (None, None))
                    if stashed and (stashed.digest == digest or stash not in dict(repository.refs().stashes)):
                        return self._owners.replaced(stashed.digest) or Work(Kind.USER)
        return None
