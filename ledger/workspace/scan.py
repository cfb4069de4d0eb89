"""List what a call could destroy: every file in some places that git or a build would not give back."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import count, islice

from msgspec import Struct

from jevk.kernel.workspace import Kind, Status, Version
from jevk.ledger.workspace import build
from jevk.ledger.workspace.cache import Cache
from jevk.ledger.workspace.disk import Disk
from jevk.ledger.workspace.git import GitError, GitTimeout
from jevk.ledger.workspace.paths import is_folder, lstat, repository_of, upwards, within
from jevk.ledger.workspace.repository import Listed, Listing, Repository
from jevk.ledger.workspace.walk import TOO_MANY, UNREADABLE, Entry, Walk

MAX_FILES = 20_000  # Among the targets, and again in the rest of the workspace.
MAX_FOLDER_FILES = 5_000  # In one untracked or ignored folder that the call does not name.
MAX_EXTRA_FILES = 500  # In a named folder that git or a build should give back, and that is copied anyway.
MAX_REPOSITORIES = 16  # That the call does not name.
_OVERSIZED_SECONDS = 600
_ORDER = {"tracked": 0, "untracked": 1, "ignored": 2}

_oversized_until: Cache[str, float] = Cache(256)  # Folders with too many files are not counted at each call.


class Place(Struct, frozen=True):
    path: str
    only: tuple[Status, ...] = ()
    named: bool = True

    def takes(self, status: Status) -> bool:
        return not self.only or status in self.only


class Scan:
    def __init__(self, disk: Disk, extras: bool = True) -> None:
        """`extras` adds, where they are few, named files that git or a build should give back."""
        self.entries: dict[str, Entry] = {}
        self.heads: dict[str, str] = {}  # By the root of each repository.
        self.committed: dict[str, Version | None] = {}  # What HEAD has for the tracked files that differ.
        self.staged: dict[str, Version] = {}  # What only the index has.
        self.unpushed: dict[str, int] = {}  # Commits on no remote, by each repository whose `.git` is named.
        self.uncopied: list[str] = []  # Named repositories with too many committed files to copy.
        self.saw_committed = self.saw_build = self.git_failed = False
        self._disk = disk
        self._extras = extras
        self._deadline = disk.deadline
        self._room = MAX_FILES
        self._walks = count(1)
        self._marked_in = cache(build.marked_in)

    def add(self, places: Iterable[Place], seconds: float) -> None:
        self._room = MAX_FILES
        self._deadline = min(self._disk.deadline, time.monotonic() + seconds)
        groups: dict[str, list[Place]] = defaultdict(list)
        roots: dict[str, str | None] = {}
        for place in places:
            folder = place.path if is_folder(place.path) else os.path.dirname(place.path)
            root = roots[folder] = roots[folder] if folder in roots else repository_of(folder)
            if root and place.path == f"{root}/.git":
                self._history(self._disk.repository(root))
            elif root and not within(place.path, f"{root}/.git"):
                groups[root].append(place)
            elif not place.only:  # A git command does nothing outside a repository.
                self._plain(place)
        for root, group in groups.items():
            self._repository(root, group)

    def _plain(self, place: Place) -> None:
        """With no word from git."""
        if place.named:
            made = any(map(build.always, place.path.split("/")))
            self._walk(place.path, Entry("untracked", True, Kind.BUILD if made else None))
        elif not is_folder(place.path):
            self._walk(place.path, Entry("untracked", False))
        else:
            self._parts(place.path)

    def _parts(self, folder: str) -> None:
        """Each by itself, so that one large folder does not crowd out the others."""
        try:
            with os.scandir(folder) as listing:
                parts = [
                    (each.is_dir(follow_symlinks=False), each.name) for each in islice(listing, MAX_FILES + 1)
                ]
        except OSError:
            self._gap(folder, False, UNREADABLE)
            return
        if len(parts) > MAX_FILES:
            self._gap(folder, False, TOO_MANY)
        for _, name in sorted(parts):
            if name != ".git" and not build.always(name):
                self._walk(os.path.join(folder, name), Entry("untracked", False))

    def _repository(self, root: str, places: Sequence[Place]) -> None:
        if not places[0].named and root not in self.heads and len(self.heads) >= MAX_REPOSITORIES:
            self._gap(root, False, "too many repositories")
            return
        repository = self._disk.repository(root)
        try:
            listing = repository.listing([place.path for place in places])
            self.heads[root] = listing.head
            self._listed(repository, listing, places)
        except GitError as error:
            self.git_failed = True
            for place in places:
                if isinstance(error, GitTimeout) and (place.only or not place.named):
                    self._gap(place.path, place.named, str(error))
                elif place.named:  # Nothing is known to be committed.
                    spared = [f"{root}/.git"] if place.only else []
                    self._walk(place.path, Entry("untracked", True), spared, raw=True)
                else:
                    self._plain(place)

    def _listed(self, repository: Repository, listing: Listing, places: Sequence[Place]) -> None:
        by_path: dict[str, list[Place]] = defaultdict(list)
        for place in places:
            by_path[place.path].append(place)
        listed = {each.path: each for each in listing.entries}
        ignored = {each.path for each in listing.entries if each.status == "ignored"}
        with_listed: set[str] = set()
        for each in sorted(listing.entries, key=lambda each: _ORDER[each.status]):
            above = [place for path in upwards(each.path) for place in by_path.get(path, ())]
            with_listed.update(place.path for place in above)
            if covering := [place for place in above if place.takes(each.status)]:
                if each.status == "tracked":
                    self.committed[each.path] = each.committed
                if each.staged:
                    self.staged[each.path] = each.staged
                self._take(
                    repository.root,
                    each,
                    each.path,
                    min(covering, key=lambda place: len(place.only)),
                    ignored,
                )
        for place in places:
            holder = next((listed[path] for path in upwards(place.path) if path in listed), None)
            if holder and holder.path != place.path and place.takes(holder.status):
                self._take(repository.root, holder, place.path, place, ignored)
            elif not holder and place.named and place.takes("tracked") and os.path.lexists(place.path):
                self._unlisted(repository, place, listed, place.path in with_listed)

    def _take(self, root: str, listed: Listed, path: str, place: Place, ignored: Collection[str]) -> None:
        """Take `path`, which is the listed one or lies below it."""
        if listed.status == "tracked":
            made = False
            if not self._disk.is_direct(path):
                return
        else:
            made = any(map(build.always, path[len(root) :].split("/")))
            if listed.status == "ignored" and not made:
                # A virtualenv or a cache may ignore itself from within. Git then lists each thing in it.
                folder, name = os.path.split(listed.path)
                made = bool(build.if_ignored(name)) or (folder != root and name in self._marked_in(folder))
        like = Entry(listed.status, place.named, Kind.BUILD if made else None)
        self._walk(path, like, ignored, by_git=bool(place.only))

    def _unlisted(
        self, repository: Repository, place: Place, listed: Collection[str], holds_listed: bool
    ) -> None:
        """A named place that git does not list, so that it should be committed."""
        path, committed = place.path, Entry("tracked", True, Kind.COMMITTED)
        if not is_folder(path):
            self._walk(path, committed)
        elif path == repository.root and not place.only:
            self._history(repository)
            self._walk(path, committed, {*listed, f"{path}/.git"}, raw=True)
            self.uncopied += [] if path in self.entries else [path]
        elif next(repository.tracked(path), None):
            self.saw_committed = True
            if not place.only:  # A copy has what git lacks: modes, line endings and empty folders.
                self._walk(path, committed, listed)
        elif not holds_listed and not place.only:
            self._walk(path, Entry("untracked", True))  # It is empty, or named in another letter case.

    def _history(self, repository: Repository) -> None:
        """A `.git` that the call names."""
        path = f"{repository.root}/.git"
        try:
            commits = repository.unpushed() if is_folder(path) else 0
        except GitError:
            commits, self.git_failed = 1, True
        self.unpushed[repository.root] = commits
        # A worktree also has a folder of its own inside the main repository.
        linked = [repository.git_dir] if repository.git_dir != repository.common_dir else []
        for each in (path, *linked) if self._extras else ():
            self._walk(each, Entry("untracked", True, None if commits else Kind.COMMITTED), raw=True)

    def _walk(
        self, top: str, like: Entry, skip: Collection[str] = (), raw: bool = False, by_git: bool = False
    ) -> None:
        """`by_git`: a git command names it, and those leave other repositories alone."""
        try:
            status = lstat(top)
        except OSError:
            self.entries[top] = Entry(like.status, like.named, why=UNREADABLE)
            return
        if status is None or top in self.entries or within(top, self._disk.private):
            return
        self.saw_build |= like.named and like.kind is Kind.BUILD
        self.saw_committed |= like.kind is Kind.COMMITTED
        if like.kind and not (like.named and self._extras):
            return
        like.walk, limit = next(self._walks), self._limit(top, like, raw)
        walk = Walk(like, {*skip, self._disk.private} if within(self._disk.private, top) else skip, raw)
        why = walk.run(top, status, min(limit, self._room), self._deadline)
        if why and not like.kind:
            if why == TOO_MANY and not like.named and 0 < limit <= self._room:
                _oversized_until.put(top, time.monotonic() + _OVERSIZED_SECONDS)
            self._gap(top, like.named, why)
        if why and (like.kind or not like.named):  # Only of a target is a part better than nothing.
            return
        for path, entry in walk.entries.items():
            self.entries.setdefault(path, entry)
        self._room -= 0 if like.kind else len(walk.entries)
        self.saw_build |= like.named and walk.saw_build
        for root in walk.repositories if self._extras or not by_git else ():
            self._repository(root, [Place(root, named=like.named and not by_git)])

    @staticmethod
    def _limit(top: str, like: Entry, raw: bool) -> int:
        if like.kind:
            return MAX_FOLDER_FILES if raw else MAX_EXTRA_FILES
        if like.named:
            return MAX_FILES
        return 0 if time.monotonic() < (_oversized_until.get(top) or 0) else MAX_FOLDER_FILES

    def _gap(self, path: str, named: bool, why: str) -> None:
        if (status := lstat(path)) and not ((known := self.entries.get(path)) and known.named and not named):
            self.entries[path] = Entry("untracked", named).of(status, why)
