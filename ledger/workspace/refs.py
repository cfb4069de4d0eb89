"""Commits that only a branch, tag or stash holds: count them, copy them, and see them go."""

import re
from collections.abc import Callable, Sequence

from jevk.kernel.workspace import Ref, RefChange
from jevk.ledger.workspace.objects import Objects
from jevk.ledger.workspace.repository import STASH, Refs, Repository, revisions

_STASH_NAME = re.compile(r"(?:refs/)?stash(?:@\{(\d+)\})?")


class Doomed:
    """What some refs of one repository hold, and what would remain without them."""

    def __init__(self, repository: Repository, refs: Sequence[Ref]) -> None:
        self.tips: dict[str, str] = {}  # By full name.
        self.stashes: list[str] = []
        self._repository = repository
        others, moved_to = repository.tips(), []
        stashes = [commit for commit, _ in repository.refs().stashes]
        branch = repository.branch()
        if not branch:
            others["HEAD"] = repository.resolve("HEAD")
        for ref in refs:
            if stash := _STASH_NAME.fullmatch(ref.name):
                self.stashes += stashes[int(stash[1]) :][:1] if stash[1] else stashes
                continue
            names = [f"refs/heads/{ref.name}", f"refs/tags/{ref.name}", f"refs/remotes/{ref.name}", ref.name]
            name = next(filter(others.__contains__, [branch] if ref.name == "HEAD" and branch else names), "")
            if name:
                self.tips[name] = others.pop(name)
                moved_to += [repository.resolve(ref.moves_to)] if ref.moves_to else []
        others.pop(STASH, None)
        self._kept = [*others.values(), *moved_to]

    def count(self, is_spare: Callable[[str], bool]) -> int:
        """A stash counts as one commit, unless it is spare."""
        commits = self._repository.count(self.tips.values(), self._kept) if self.tips else 0
        return commits + sum(not is_spare(stash) for stash in self.stashes)

    def pack(self, objects: Objects, limit: int) -> str | None:
        tips = [*self.tips.values(), *self.stashes]
        return pack(self._repository, tips, self._kept, objects, limit)


def pack(
    repository: Repository, tips: Sequence[str], kept: Sequence[str], objects: Objects, limit: int
) -> str | None:
    """Store the commits that only the tips reach. None: there are none. Empty: they are too large."""
    if not tips or not repository.count(tips, kept):
        return None
    arguments = ("pack-objects", "--revs", "--stdout", "-q", "--threads=1")
    return objects.add(repository.git.stream(*arguments, stdin=revisions(tips, kept)), limit)


def ref_changes(repository: Repository, before: Refs, had_files: Callable[[str], bool]) -> list[RefChange]:
    """`had_files` says that a stash's content is in the files, as after `git stash pop`."""
    now = repository.refs()
    moved = {name: tip for name, tip in before.tips.items() if now.tips.get(name) != tip}
    changes = []
    if moved:
        tips = repository.tips()
        kept = [*tips.values(), repository.resolve("HEAD")]
        for name, tip in moved.items():
            commits = repository.count([tip], kept) if repository.resolve(tip) else 1
            if commits or name not in tips:
                changes.append(RefChange(repository.root, name, tip, tips.get(name, ""), commits))
    remaining = {commit for commit, _ in now.stashes}
    for commit, message in before.stashes:
        if commit not in remaining:
            changes.append(RefChange(repository.root, STASH, commit, "", int(not had_files(commit)), message))
    return changes
