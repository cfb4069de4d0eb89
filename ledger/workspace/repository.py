"""What git knows of a working tree: its status, its refs, and the differences between commits."""

import os
import re
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from msgspec import Struct

from jevk.kernel.workspace import Status, Version
from jevk.ledger.workspace.cache import Cache, stamps
from jevk.ledger.workspace.git import Git, GitError, GitTimeout
from jevk.ledger.workspace.paths import within

STASH = "refs/stash"
MAX_LISTED = 50_000
_MAX_COMMITS = 10_000
_REST_SECONDS = 60  # After a status that ran out of time, so that not every call waits for one.
_MAX_PATHSPECS = 50  # Git tries each on every file, so with more the whole status is quicker.
# In `git ls-files -v -s`: a submodule, or a file that `git status` has been told to overlook.
_UNLISTED = re.compile(r"\0(?:[a-zS] (\d+)|H (160000)) (\w+) \d\t([^\0]+)")


class Listed(Struct, frozen=True, gc=False):
    """A file or folder that git may not be able to give back."""

    path: str
    status: Status
    committed: Version | None = None  # What HEAD has at this path.
    staged: Version | None = None  # What the index has, if neither HEAD nor the file has that.


class Listing(Struct, frozen=True):
    head: str  # Empty before the first commit.
    entries: list[Listed]


class Refs(Struct, frozen=True):
    tips: dict[str, str] = {}  # By full name.
    stashes: tuple[tuple[str, str], ...] = ()  # Commit and message, newest first.


_slow_until: Cache[str, float] = Cache(16)
_unlisted: Cache[str, tuple[object, list[Listed]]] = Cache(16)
_refs: Cache[str, tuple[object, Refs]] = Cache(16)
_stashed: Cache[tuple[str, str], dict[str, tuple[Version | None, Version]]] = Cache(16)


class Repository:
    """It lives for one event, and may answer from what it has already seen."""

    def __init__(self, git: Git) -> None:
        self.root = git.folder
        self.git = git
        self._listings: list[tuple[Sequence[str], Listing]] = []

    @cached_property
    def git_dir(self) -> str:
        """A worktree or submodule has a file that names it."""
        if os.path.lexists(f"{self.root}/.git"):
            return _follow(f"{self.root}/.git", "gitdir: ") or os.path.realpath(f"{self.root}/.git")
        return self.root

    @cached_property
    def common_dir(self) -> str:
        """Where objects and refs are. It outlives a linked worktree."""
        return _follow(f"{self.git_dir}/commondir") or self.git_dir

    def listing(self, paths: Sequence[str]) -> Listing:
        """All that is at, below or above the paths and is not committed as it stands. There may be more."""
        for covered, listing in self._listings:
            if all(any(within(path, each) for each in covered) for path in paths):
                return listing
        if self.root in paths or len(paths) > _MAX_PATHSPECS:
            paths = [self.root]
        if time.monotonic() < (_slow_until.get(self.root) or 0):
            raise GitTimeout("git did not answer in time")
        try:
            listing = self._status([path[len(self.root) + 1 :] for path in paths if path != self.root])
        except GitTimeout:
            _slow_until.put(self.root, time.monotonic() + _REST_SECONDS)
            raise
        self._listings.append((paths, listing))
        return listing

    def _status(self, pathspecs: list[str]) -> Listing:
        records = self.git.records(
            *self.git.without_filters(f"{self.common_dir}/config"),
            *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
            *("--untracked-files=normal", "--ignored=matching", "--ignore-submodules=all", "--", *pathspecs),
        )
        head = ""
        entries: list[Listed] = []
        for record in records:
            if len(entries) >= MAX_LISTED:
                raise GitError("git lists too many files")
            if record.startswith("# branch.oid ") and "(" not in record:
                head = record.split()[-1]
            elif record[0] in "?!":
                entries.append(Listed(self._path(record[2:]), "untracked" if record[0] == "?" else "ignored"))
            elif record[0] == "1":
                fields = record.split(" ", 8)
                committed = self._version(fields[3], fields[6])
                staged = None if "." in fields[1] else self._version(fields[4], fields[7])
                entries.append(Listed(self._path(fields[8]), "tracked", committed, staged))
            elif record[0] == "u":  # In a conflict, stage 2 is what HEAD has.
                fields = record.split(" ", 10)
                entries.append(Listed(self._path(fields[10]), "tracked", self._version(fields[4], fields[8])))
        return Listing(head, entries + self._unlisted())

    def _unlisted(self) -> list[Listed]:
        """Submodules, and files marked `assume-unchanged` or `skip-worktree`, which may hold changes."""
        key = stamps([f"{self.git_dir}/index"])
        if (known := _unlisted.get(self.root)) and known[0] == key:
            return known[1]
        found = []
        for block in self.git.blocks("ls-files", "-z", "-v", "-s"):
            # Counting the ordinary files is far quicker than the search.
            if f"\0{block}".count("\0H 100") <= block.count("\0"):
                for mode, gitlink, blob, name in _UNLISTED.findall("\0" + block):
                    if os.path.lexists(path := self._path(name)):  # A sparse checkout lacks most.
                        found.append(Listed(path, "tracked", self._version(mode or gitlink, blob)))
        return _unlisted.put(self.root, (key, found))[1]

    def tracked(self, path: str) -> Iterator[str]:
        return map(self._path, self.git.records("ls-files", "-z", "--", path[len(self.root) + 1 :] or "."))

    def indexed(self, paths: Collection[str]) -> dict[str, Version | None]:
        """What the index has at each path. A conflict counts as nothing."""
        names = [path[len(self.root) + 1 :] for path in paths] if len(paths) <= _MAX_PATHSPECS else []
        found: dict[str, Version | None] = dict.fromkeys(paths)
        for record in self.git.records("ls-files", "-z", "-s", "--", *names):
            entry, _, name = record.partition("\t")
            mode, blob, stage = entry.split()
            if stage == "0" and (path := self._path(name)) in found:
                found[path] = self._version(mode, blob)
        return found

    def differences(self, old: str, new: str) -> dict[str, tuple[Version | None, Version | None]]:
        """Both versions of each file that differs. An empty name stands for no commit."""
        trees = [commit or self.git.text("hash-object", "-t", "tree", "--stdin") for commit in (old, new)]
        records = islice(self.git.records("diff-tree", "-r", "-z", "--no-renames", *trees), 2 * MAX_LISTED)
        found = {}
        for record in records:
            old_mode, new_mode, old_blob, new_blob, _ = record[1:].split()
            versions = self._version(old_mode, old_blob), self._version(new_mode, new_blob)
            found[self._path(next(records))] = versions
        return found

    def refs(self) -> Refs:
        """Branches and stashes. Git renames a file to change a ref, so the folder's time shows it."""
        common = self.common_dir
        folders = [folder for folder, _, _ in os.walk(f"{common}/refs/heads")]
        files = [f"{common}/{name}" for name in ("packed-refs", STASH, f"logs/{STASH}", "reftable")]
        key = stamps(folders + files)
        if (known := _refs.get(common)) and known[0] == key:
            return known[1]
        tips, stashes = self.tips("refs/heads", STASH), []
        if tips.pop(STASH, None):
            lines = self.git.text("log", "-g", "--no-show-signature", "--format=%H %gs", STASH, "--")
            stashes = [line.partition(" ")[::2] for line in lines.split("\n") if line]
        return _refs.put(common, (key, Refs(tips, tuple(stashes))))[1]

    def tips(self, *patterns: str) -> dict[str, str]:
        lines = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
        return dict(line.partition(" ")[::2] for line in lines.split("\n") if line)

    def stashed(self, stash: str) -> dict[str, tuple[Version | None, Version]]:
        """Each file that a stash holds: the committed version that it changes, and its own."""
        if (known := _stashed.get((self.root, stash))) is None:
            base, _, *untracked = self.git.text("rev-parse", f"{stash}^@").split()
            files = self.differences(base, stash) | (self.differences("", untracked[0]) if untracked else {})
            known = _stashed.put(
                (self.root, stash), {path: (old, new) for path, (old, new) in files.items() if new}
            )
        return known

    def branch(self) -> str:
        """The full name of the one that is checked out. Empty if HEAD is detached."""
        return self.git.text("symbolic-ref", "-q", "HEAD", ok=(0, 1))

    def resolve(self, revision: str) -> str:
        """Empty if there is no such object."""
        if revision.startswith("-"):
            return ""
        return self.git.text("rev-parse", "-q", "--verify", f"{revision}^{{object}}", ok=(0, 1))

    def commits(self, tips: Iterable[str], without: Iterable[str]) -> dict[str, int]:
        """Those that the tips reach and the others do not, each with the time at which it was first made."""
        arguments = ("rev-list", f"--max-count={_MAX_COMMITS}", "--format=%H %at", "--stdin")
        lines = self.git.text(*arguments, stdin=revisions(tips, without)).split("\n")[1::2]
        return {commit: int(at or 0) for commit, _, at in (line.partition(" ") for line in lines)}

    def unpushed(self) -> int:
        return int(self.git.text("rev-list", "--count", "--all", "--not", "--remotes"))

    def _path(self, name: str) -> str:
        return f"{self.root}/{name.rstrip('/')}"

    def _version(self, mode: str, blob: str) -> Version | None:
        """None for no file, and for a submodule."""
        bits = int(mode, 8)
        return Version(blob, bits, repository=self.root) if stat.S_ISREG(bits) or stat.S_ISLNK(bits) else None


def revisions(tips: Iterable[str], without: Iterable[str]) -> bytes:
    return "".join([*(f"{tip}\n" for tip in tips), *(f"^{tip}\n" for tip in without if tip)]).encode()


def _follow(file: str, prefix: str = "") -> str:
    """The folder that a small file of git's names."""
    with suppress(OSError, ValueError):
        if os.path.isfile(file):
            named = os.fsdecode(Path(file).read_bytes()).removeprefix(prefix).rstrip("\r\n")
            return os.path.realpath(os.path.join(os.path.dirname(file), named))
    return ""
