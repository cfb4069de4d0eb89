"""Commits that only a branch, tag or stash holds: count them, copy them, and see them go."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from jevk.kernel.workspace import Kind, Ref, RefChange, Version
from jevk.ledger.workspace.contents import Contents, added, squeezed, survives
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.objects import Objects, signature
from jevk.ledger.workspace.owners import Owners
from jevk.ledger.workspace.paths import read_file
from jevk.ledger.workspace.repository import STASH, Refs, Repository, revisions

_STASH_NAME = re.compile(r"(?:refs/)?stash(?:@\{(\d+)\})?")
_MAX_FILES, _MAX_READS = 1_000, 20  # Of a stash or branch that is compared with the files.


class Doomed:
    """What some refs of one repository hold, and what would remain without them."""

    def __init__(self, repository: Repository, refs: Sequence[Ref]) -> None:
        self.tips: dict[str, str] = {}  # By full name.
        self.stashes: list[str] = []
        self.branch = repository.branch() or "HEAD"
        others, moved_to = repository.tips(), []
        stashes = list(dict(repository.refs().stashes))
        if self.branch == "HEAD":
            others["HEAD"] = repository.resolve("HEAD")
        for ref in refs:
            if stash := _STASH_NAME.fullmatch(ref.name):
                self.stashes += stashes[int(stash[1]) :][:1] if stash[1] else stashes
                continue
            names = [f"refs/{kind}/{ref.name}" for kind in ("heads", "tags", "remotes")] + [ref.name]
            if name := next(filter(others.__contains__, [self.branch] if ref.name == "HEAD" else names), ""):
                self.tips[name] = others.pop(name)
                moved_to += [repository.resolve(ref.moves_to)] if ref.moves_to else []
        others.pop(STASH, None)
        self.kept = [*others.values(), *moved_to]


class Commits:
    """Counts commits that are a loss: not the agent's own, nor those whose changes are in the files."""

    def __init__(self, repository: Repository, owners: Owners, objects: Objects, contents: Contents) -> None:
        self._repository, self._owners, self._objects, self._contents = repository, owners, objects, contents

    def at_stake(self, doomed: Doomed) -> int:
        # The files follow the branch that is checked out, so they are no other copy of it.
        tips = [tip for name, tip in doomed.tips.items() if name == doomed.branch or not self._is_merged(tip)]
        return self._count(tips, doomed.kept) + sum(map(self._in_stash, doomed.stashes))

    def changes(self, before: Refs) -> list[RefChange]:
        """The refs that a call dropped, or moved off their commits."""
        repository, now, changes = self._repository, self._repository.refs(), []
        moved = {name: tip for name, tip in before.tips.items() if now.tips.get(name) != tip}
        tips = repository.tips() if moved else {}
        kept = [*tips.values(), repository.resolve("HEAD")] if moved else []
        for name, old in moved.items():
            new, pruned = tips.get(name, ""), not repository.resolve(old)
            if pruned or not new or repository.commits([old], kept):
                lost = 1 if pruned else self._count([old], kept)
                if lost and not pruned and (self._is_merged(old) or self._is_rewritten(new, before, tips)):
                    lost = 0
                changes.append(RefChange(repository.root, name, old, new, lost))
        for stash, message in before.stashes:
            if stash not in dict(now.stashes):
                changes.append(RefChange(repository.root, STASH, stash, "", self._in_stash(stash), message))
        return changes

    def _count(self, tips: Sequence[str], kept: Iterable[str]) -> int:
        commits = self._repository.commits(tips, kept) if tips else {}
        return sum(not self._owners.made(commit) for commit in commits)

    def _is_rewritten(self, new: str, before: Refs, tips: Mapping[str, str]) -> bool:
        """An amend or a rebase puts new commits in the place of the old."""
        remote = [tip for name, tip in tips.items() if not name.startswith("refs/heads/")]
        with suppress(GitError):
            return bool(new and self._repository.commits([new], [*before.tips.values(), *remote]))
        return False

    def _is_merged(self, tip: str) -> bool:
        """Its changes are in the files, as after a squash merge or `git reset --soft`."""
        with suppress(GitError):
            base = self._repository.git.text("merge-base", "HEAD", tip)
            return base != tip and self._are_in_files(self._repository.differences(base, tip))
        return False

    def _in_stash(self, stash: str) -> int:
        with suppress(GitError):
            files = self._repository.stashed(stash)
            works = [self._owners.replaced(version.digest) for _, version in files.values()]
            own = bool(works) and all(work and work.kind is Kind.AGENT for work in works)
            return int(not own and not self._are_in_files(files))
        return 1

    def _are_in_files(self, files: Mapping[str, tuple[Version | None, Version | None]]) -> bool:
        if not 0 < len(files) <= _MAX_FILES:
            return False
        differing = [
            (path, old, new) for path, (old, new) in files.items() if new and not self._is(path, new)
        ]
        return len(differing) <= _MAX_READS and all(self._holds(*each) for each in differing)

    def _is(self, path: str, version: Version) -> bool:
        with suppress(OSError):
            status = os.lstat(path)
            return (
                status.st_size <= 10_000_000
                and self._objects.digest(path, signature(status)) == version.digest
            )
        return False

    def _holds(self, path: str, old: Version | None, new: Version) -> bool:
        now, data = read_file(path), self._contents.read(new)
        lines = added(data, self._contents.read(old) or b"") if data else []
        return bool(now and lines) and survives(lines, [squeezed(now or b"")])


def pack(
    repository: Repository, tips: Sequence[str], kept: Sequence[str], objects: Objects, limit: int
) -> str | None:
    """Store the commits that only the tips reach. None: there are none. Empty: they are too large."""
    if not tips or not repository.commits(tips, kept):
        return None
    arguments = ("pack-objects", "--revs", "--stdout", "-q", "--threads=1")
    return objects.add(repository.git.stream(*arguments, stdin=revisions(tips, kept)), limit)
