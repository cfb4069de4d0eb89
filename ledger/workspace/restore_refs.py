"""Put back the branches, tags and stashes that a call dropped or moved."""

from contextlib import suppress

from jevk.kernel.workspace import RefChange
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.repository import STASH, Repository


def short(ref: str) -> str:
    return "a stash" if ref == STASH else ref.removeprefix("refs/").removeprefix("heads/")


def is_back(repository: Repository, change: RefChange) -> bool:
    with suppress(GitError):
        if change.name != STASH:
            return _tip(repository, change.name) == change.before
        stashes = dict(repository.refs().stashes)
        return change.before in stashes if change.before else change.after not in stashes
    return False


def move_back(repository: Repository, change: RefChange, call: str) -> RefChange:
    """Gives what it did, which another undo can reverse. A ref that has moved on since is left alone."""
    git, name, wanted, now = repository.git, change.name, change.before, change.after
    reason = f"jevk undo {call}"
    if name == STASH and wanted:
        git.text("update-ref", "--create-reflog", "-m", change.message or reason, STASH, wanted)
    elif name == STASH:
        position = list(dict(repository.refs().stashes)).index(now)
        git.text("stash", "drop", "-q", f"stash@{{{position}}}")
    elif _tip(repository, name) == now and _move_index(repository, change):
        git.text("update-ref", "-m", reason, *([name, wanted] if wanted else ["-d", name]), now)
    elif wanted:
        name, now = f"{name}-restored-{call[:6]}", ""
        git.text("update-ref", "-m", reason, name, wanted)
    else:
        raise GitError("it is in use")
    return RefChange(change.repository, name, now, wanted, 0, change.message)


def _tip(repository: Repository, name: str) -> str:
    return repository.tips(name).get(name, "")


def _move_index(repository: Repository, change: RefChange) -> bool:
    """The index follows a branch that is checked out, and keeps what is staged. False if it cannot."""
    if repository.branch() != change.name or not change.after:
        return True
    with suppress(GitError):
        if change.before:
            repository.git.text("read-tree", "-m", "-i", change.after, change.before)
            return True
    return False
