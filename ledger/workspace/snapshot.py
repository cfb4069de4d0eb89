"""Scan a call's targets and its workspace, and copy what is found."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice

from msgspec import Struct

from jevk.kernel.workspace import Target, Unsaved, Version
from jevk.ledger.workspace.copier import Copier
from jevk.ledger.workspace.disk import Disk
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.paths import expand, is_folder, is_wide, repository_of, resolve, upwards, within
from jevk.ledger.workspace.scan import MAX_FOLDER_FILES, Place, Scan
from jevk.ledger.workspace.walk import TOO_MANY, Entry

STAGE_SECONDS = 2.0  # For each stage of a save other than copying the call's targets.
_SMALL_FILES, _SMALL_BYTES = 200, 10_000_000


class Scope(Struct, frozen=True):
    """Where a save looks."""

    cwd: str
    root: str
    targets: tuple[Target, ...] = ()
    whole: bool = True

    def matches(self, path: str) -> bool:
        """Does one of its patterns match the path, or a folder above it?"""
        patterns = (os.path.join(self.cwd, each.path) for each in self.targets if each.glob)
        return any(fnmatchcase(part, each.replace("**/", "*")) for each in patterns for part in upwards(path))


class Snapshot(Struct, kw_only=True):
    entries: dict[str, Entry]
    heads: dict[str, str]  # By the root of each repository.
    committed: dict[str, Version | None]  # What HEAD has for the tracked files that differ.
    staged: dict[str, Version] = {}  # What only the index has.
    places: list[str]  # Every path that was looked at.
    spare: list[str]  # Repositories whose commits are all elsewhere too: worktrees, and pushed clones.
    uncopied: list[str]  # Named repositories with too many committed files to copy.
    unlisted: list[str]  # Patterns with too many matches.

    def unsaved(self, named: bool) -> tuple[Unsaved, ...]:
        found = [Unsaved(pattern, TOO_MANY) for pattern in self.unlisted if named]
        for path, entry in self.entries.items():
            if entry.why and not entry.kind and entry.named == named:
                found.append(Unsaved(path, entry.why))
        return tuple(found)

    def covered(self, paths: Iterable[str]) -> list[str]:
        places = set(self.places)
        return [path for path in paths if not places.isdisjoint(upwards(path))]


def take(scope: Scope, disk: Disk, copier: Copier) -> Snapshot:
    seconds = STAGE_SECONDS * (100 if disk.patient else 1)
    named, unlisted = [], []
    rest = _workspace(scope.root, disk) if scope.whole else []
    for target in scope.targets:
        paths, complete = expand(target, scope.cwd, min(disk.deadline, time.monotonic() + seconds))
        if target.follow and not target.glob and os.path.islink(os.path.join(scope.cwd, target.path)):
            named.append(Place(resolve(target.path, scope.cwd)))  # `ln -sf` and `sed -i` replace the link.
        for path in paths:
            if not (target.follow and is_folder(path)):
                named.append(Place(path, target.only))
            elif _is_in_project(path, scope.root, disk) or _is_small(path):
                rest.append(Place(path, named=False))  # The call writes into it, and does not remove it.
        unlisted += [] if complete else [target.path]
    scan = Scan(disk)
    scan.add(named, 2 * seconds)
    copier.copy(scan.entries, disk.deadline)
    scan.add(rest, seconds)
    copier.copy(scan.entries, min(disk.deadline, time.monotonic() + seconds))
    return Snapshot(
        entries=scan.entries,
        heads=scan.heads,
        committed=scan.committed,
        staged=scan.staged,
        places=[each.path for each in named + rest],
        spare=[root for root in scan.heads if scan.unpushed.get(root) == 0 or os.path.isfile(f"{root}/.git")],
        uncopied=scan.uncopied,
        unlisted=unlisted,
    )


def _is_in_project(folder: str, workspace: str, disk: Disk) -> bool:
    root = workspace if within(folder, workspace) else repository_of(folder)
    return root is not None and not is_wide(root, disk.env)


def _is_small(folder: str) -> bool:
    """`cp report.pdf ~/Downloads` is no reason to copy all the downloads."""
    count = size = 0
    with suppress(OSError):
        for parent, folders, files in os.walk(folder):
            count += len(folders) + len(files)
            size += sum(os.lstat(f"{parent}/{name}").st_size for name in files[:_SMALL_FILES])
            if count > _SMALL_FILES or size > _SMALL_BYTES:
                return False
    return True


def _workspace(root: str, disk: Disk) -> list[Place]:
    if is_wide(root, disk.env):  # Only the files that lie directly in it.
        with suppress(OSError), os.scandir(root) as listing:
            found = islice(listing, MAX_FOLDER_FILES)
            return [Place(each.path, named=False) for each in found if not each.is_dir(follow_symlinks=False)]
        return []
    if os.path.lexists(f"{root}/.git"):
        with suppress(GitError):  # Asked for first, the whole status serves for the targets too.
            disk.repository(root).listing([root])
    return [Place(root, named=False)]
