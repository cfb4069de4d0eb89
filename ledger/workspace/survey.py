"""Questions that only look: what some targets hold, and which files a project has."""

import fnmatch
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from jevk.kernel.workspace import File, Survey, Target
from jevk.ledger.workspace import build
from jevk.ledger.workspace.compare import same
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.owners import Owners
from jevk.ledger.workspace.paths import expand, is_wide
from jevk.ledger.workspace.scan import MAX_FILES, Place, Scan
from jevk.ledger.workspace.snapshot import STAGE_SECONDS
from jevk.ledger.workspace.store import SaveStore

_HASH_BYTES = 50_000_000  # Past this, a file's time says whether it is as the agent left it.
_MAX_FOUND = 100


def survey(targets: Sequence[Target], cwd: str, store: SaveStore, owners: Owners) -> Survey | None:
    places, missing, complete = [], [], True
    for target in targets:
        paths, listed = expand(target, cwd, time.monotonic() + STAGE_SECONDS)
        places += [Place(path, target.only) for path in paths]
        missing += [] if any(map(os.path.lexists, paths)) or not listed else [target]
        complete &= listed
    scan = Scan(store.disk, extras=False)
    scan.add(places, STAGE_SECONDS)
    if scan.git_failed:
        return None
    files, room, deadline = [], _HASH_BYTES, time.monotonic() + STAGE_SECONDS
    for path, entry in sorted(scan.entries.items()):
        complete &= not entry.why
        if entry.is_folder and not entry.why:
            continue
        if not entry.is_folder and entry.size <= room and time.monotonic() < deadline:
            room -= entry.size
            with suppress(OSError):
                entry.digest = store.objects.digest(path, entry.signature)
        if same(entry.version, scan.committed.get(path)):
            scan.saw_committed = True
            continue
        kind = owners.work(path, entry, entry.digest).kind
        copied = kind.is_users and owners.has_copy(entry, scan.entries, store.objects)
        files.append(File(path, kind, entry.status, 0 if entry.is_folder else entry.size, copied))
    return Survey(
        files=tuple(files),
        committed=scan.saw_committed,
        build=scan.saw_build,
        missing=tuple(missing),
        commits=sum(count for root, count in scan.unpushed.items() if not owners.written(f"{root}/.git")),
        complete=complete,
    )


def find(patterns: Sequence[str], root: str, store: SaveStore) -> tuple[str, ...] | None:
    either = "|".join(fnmatch.translate(pattern.replace("**/", "")) for pattern in patterns)
    matches = re.compile(f"(?:.*/)?(?:{either})").match
    if is_wide(root, store.disk.env):
        return None
    try:
        if os.path.lexists(f"{root}/.git"):
            names = store.disk.repository(root).git.records("ls-files", "-z", "-co", "--exclude-standard")
        else:
            names = islice(_walk(root), 5 * MAX_FILES)
        return tuple(islice(filter(matches, names), _MAX_FOUND))
    except GitError:
        return None


def _walk(root: str) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git" and not build.always(name)]
        yield from (f"{folder}/{name}"[len(root) + 1 :] for name in files)
