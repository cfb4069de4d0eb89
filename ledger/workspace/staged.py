"""Content that only git's index holds: it was staged, and then its file was changed or deleted."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from jevk.kernel.workspace import Change, Kind, Version
from jevk.ledger.workspace.compare import same
from jevk.ledger.workspace.contents import Contents, added, squeezed, survives
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.owners import Owners
from jevk.ledger.workspace.paths import read_file
from jevk.ledger.workspace.repository import Repository
from jevk.ledger.workspace.snapshot import Snapshot


def dropped(
    repository: Repository, before: Snapshot, after: Snapshot, owners: Owners, contents: Contents
) -> Iterator[Change]:
    """What a call took out of the index. Git keeps such a blob until it prunes, so it is copied only now."""
    missing = {
        path: staged
        for path, staged in before.staged.items()
        if staged.repository == repository.root and after.staged.get(path) != staged
    }
    if not missing:
        return
    # The second parent of a stash is the index as it was.
    stash = next(iter(dict(repository.refs().stashes)), "")
    stashed = repository.differences(f"{stash}^1", f"{stash}^2") if stash else {}
    for path, now in repository.indexed(missing).items():
        staged, committed, file = missing[path], before.committed.get(path), before.entries.get(path)
        if staged in (now, stashed.get(path, (None, None))[1]):
            continue
        kind = work.kind if (work := owners.replaced(staged.digest)) else Kind.USER
        # `git add` and `git commit -a` put the user's newer version in its place.
        superseded = file and same(now, file.version) and not same(now, committed)
        lines = added(contents.read(staged) or b"", contents.read(committed) or b"")
        in_file = lines and survives(lines, [squeezed(read_file(path) or b"")])
        yield Change(path, copy(staged, contents), now, kind, kind.is_users and not (superseded or in_file))


def copy(version: Version, contents: Contents) -> Version:
    """If it cannot be copied, git may still have it."""
    try:
        return Version(contents.objects.add(contents.pieces(version), sys.maxsize), version.mode)
    except OSError:
        return version
    except GitError:
        return Version("", version.mode)


def put_back(repository: Repository, change: Change, contents: Contents) -> Change:
    """Write to the index only. Gives what it did, which another undo can reverse."""
    git, name, wanted = repository.git, change.path[len(repository.root) + 1 :], change.before
    now = repository.indexed([change.path])[change.path]
    replaced = now and copy(now, contents)
    if wanted is None:
        git.text("update-index", "--force-remove", "--", name)
    else:
        blob = git.text("hash-object", "-w", "--stdin", stdin=b"".join(contents.pieces(wanted)))
        git.text("update-index", "--add", "--cacheinfo", f"{wanted.mode:o}", blob, name)
    return Change(change.path, replaced, wanted, change.kind)


def is_back(repository: Repository, change: Change) -> bool:
    with suppress(GitError):
        return same(repository.indexed([change.path])[change.path], change.before)
    return False
