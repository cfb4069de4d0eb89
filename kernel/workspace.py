"""The user's disk, as a point sees it: whose work a path holds, saves, and what calls really changed."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Literal, Protocol

from msgspec import Struct

from jevk.kernel.events import Event

Status = Literal["tracked", "untracked", "ignored"]  # Outside a repository, every file is untracked.


class Kind(StrEnum):
    """What a file's content is. The agent is the one of this session, with its subagents."""

    COMMITTED = "committed"  # Git gives it back.
    BUILD = "build"  # A build or an install gives it back.
    AGENT = "agent"  # This session made it, or changed it from a committed state, by any means.
    MIXED = "mixed"  # It holds the user's unsaved work, and the agent's too.
    USER = "user"  # The user's unsaved work. It stays theirs when the agent moves or stashes it.

    @property
    def is_users(self) -> bool:
        return self in (Kind.USER, Kind.MIXED)


class Target(Struct, frozen=True):
    """A file, or a folder with all below it, that a call names. A symlink is the link itself."""

    path: str  # Absolute, or relative to the event's `cwd`. `~` and variables are already expanded.
    glob: bool = False  # `path` is a shell pattern. `**` matches any depth.
    # Limits it as a git command does: ("tracked",) for `reset --hard`, ("untracked",) for `clean`.
    only: tuple[Status, ...] = ()
    # The call writes through a symlink, as `>` and the file tools do. For a folder: it only writes into it.
    follow: bool = False


class Ref(Struct, frozen=True):
    """A branch, tag or stash that a call drops or moves."""

    name: str  # "topic", "HEAD", "refs/tags/v1", "stash@{1}", or "stash" for every stash.
    folder: str = "."  # Any folder of its repository.
    moves_to: str = ""  # The revision that it will point at. Empty: it is dropped.


class File(Struct, frozen=True):
    path: str  # Absolute.
    kind: Kind
    status: Status
    size: int = 0
    copied: bool = False  # The same bytes are also in a known file that the targets do not cover.


class Survey(Struct, frozen=True, kw_only=True):
    """What some targets hold now."""

    files: tuple[File, ...] = ()  # Those that neither git nor a build gives back.
    committed: bool = False  # They also hold committed, unchanged files.
    build: bool = False  # They also hold build output.
    missing: tuple[Target, ...] = ()  # Those that match nothing.
    commits: int = 0  # Commits on no remote, in repositories whose `.git` is among the targets.
    complete: bool = True  # False: too large to list, or unreadable, so there may be more.

    @property
    def users(self) -> tuple[File, ...]:
        return tuple(file for file in self.files if file.kind.is_users)


class Unsaved(Struct, frozen=True):
    path: str  # A file, a folder with all below it, or a ref's name.
    why: str  # For a person: "too large", "too many files", "unreadable", "the disk is full", ...


class Saved(Struct, frozen=True, kw_only=True):
    unsaved: tuple[Unsaved, ...] = ()  # Of the named targets and refs. Empty: undo can put them all back.
    skipped: tuple[Unsaved, ...] = ()  # Of the rest of the workspace, which the call does not name.


class Version(Struct, frozen=True, array_like=True):
    """One state of a file. Equal versions have the same bytes and mode."""

    digest: str  # Empty where the content was not saved.
    mode: int  # As in `os.stat`, with the file type.
    size: int = 0
    repository: str = ""  # Set where git holds the content, and jevk has no copy.


class Change(Struct, frozen=True, array_like=True):
    path: str  # Absolute.
    before: Version | None  # None: the file was created.
    after: Version | None  # None: it was deleted.
    kind: Kind  # What it held before. A created file is the agent's.
    # The user's unsaved work is now in no file, commit or stash: it was deleted, reverted or mostly
    # overwritten. An edit that keeps most of it, a move and a commit lose nothing.
    lost: bool = False
    committed: bool = False  # The new content is committed, as after `git switch` or `git commit -a`.

    @property
    def restorable(self) -> bool:
        return self.before is None or bool(self.before.digest)


class RefChange(Struct, frozen=True, array_like=True):
    """A branch, tag or stash that a call dropped, or moved away from commits that nothing else holds."""

    repository: str
    name: str  # The full name; "refs/stash" for a stash.
    before: str
    after: str  # Empty: it was dropped.
    commits: int  # How many are lost, counted as `unique_commits` does. An amend or a rebase loses none.
    message: str = ""  # Of a stash.


class Changes(Struct, frozen=True, kw_only=True):
    save: str = ""  # The id for `jevk undo ID`: that of the verdict which saved.
    files: tuple[Change, ...] = ()
    refs: tuple[RefChange, ...] = ()


class Workspace(Protocol):
    """The disk as of one event. No method raises for a fault of the disk or of git: each says what it knows.

    None means "cannot tell": there is no disk, or git did not answer.
    """

    @property
    def on_disk(self) -> bool: ...

    def at(self, cwd: str) -> "Workspace":
        """For a subject that brings its own `cwd`, as in `jevk call`."""
        ...

    def observe(self) -> None:
        """The kernel calls this once for each event, before the points."""
        ...

    def survey(self, targets: Sequence[Target]) -> Survey | None: ...

    def unique_commits(self, refs: Sequence[Ref]) -> int | None:
        """How many commits only these refs hold.

        It leaves out the agent's own, and those whose changes are in the files, as after a squash merge.
        """
        ...

    def save(
        self, verdict: str, targets: Sequence[Target] = (), refs: Sequence[Ref] = (), whole: bool = True
    ) -> Saved:
        """Copy what the event's call could destroy, and return when that is done.

        `whole` covers the workspace as well as the targets. A file tool writes only its targets, and
        is much quicker without it. Changes, and so the agent's own work, are seen only in what a save covers.
        """
        ...

    def changes(self, call: str = "") -> Changes | None:
        """What the call with this id really changed; by default that of this ToolResult. None: no save."""
        ...

    def text(self, version: Version | None) -> str | None:
        """Empty for no version. None: it is binary, over 1 MB, or not stored."""
        ...

    def read(self, path: str) -> str | None:
        """A file's text now. None: it is missing, binary, over 1 MB, or not a regular file."""
        ...

    def find(self, patterns: Sequence[str]) -> tuple[str, ...] | None:
        """Up to 100 of the project's files that match any of these globs, relative to its root.

        A pattern such as `*_test.go` or `tests/**` matches at any depth. Ignored files are left out.
        """
        ...


class NoDisk:
    """For a replay, which takes local paths to be savable, and for a `cwd` that does not exist."""

    on_disk = False

    def __init__(self, savable: bool = False) -> None:
        self._savable = savable

    def at(self, cwd: str) -> Workspace:
        return self

    def observe(self) -> None:
        pass

    def survey(self, targets: Sequence[Target]) -> None:
        return None

    def unique_commits(self, refs: Sequence[Ref]) -> None:
        return None

    def save(
        self, verdict: str, targets: Sequence[Target] = (), refs: Sequence[Ref] = (), whole: bool = True
    ) -> Saved:
        names = [] if self._savable else [*(each.path for each in targets), *(each.name for each in refs)]
        return Saved(unsaved=tuple(Unsaved(name, "the folder is not on this disk") for name in names))

    def changes(self, call: str = "") -> None:
        return None

    def text(self, version: Version | None) -> None:
        return None

    def read(self, path: str) -> None:
        return None

    def find(self, patterns: Sequence[str]) -> None:
        return None


# Gives the workspace of an event. With the flag set (a verdict that is not acted on), it writes nothing.
Workspaces = Callable[[Event, bool], Workspace]
