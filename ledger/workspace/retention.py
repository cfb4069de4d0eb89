"""Hold the save store to its bounds. The only copy of something that was destroyed goes last."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from jevk.kernel.config.site import Site
from jevk.kernel.support.files import write_atomically
from jevk.ledger.workspace.objects import TOUCH_SECONDS
from jevk.ledger.workspace.records import Pending, Record, Records, load, names

_HOUR, _DAY = 3600, 86_400
_BLOCK = 4096
_RUNNING = 4  # Above any record's worth: a call that may still be running.
_RECENT_BYTES = 1_000_000

_unswept: Counter[Path] = Counter()  # Bytes added, by store.


class _Held(Struct, order=True, gc=False):
    """A record or a pending save. The lowest is evicted first."""

    worth: int
    changed: float
    path: str
    size: int
    digests: tuple[str, ...]


def is_due(site: Site, added: int) -> bool:
    """Hourly, and after each tenth of the allowed size. Never while the config is broken."""
    folder = Records(site.home).folder
    _unswept[folder] += added + _BLOCK
    if site.errors:
        return False
    with suppress(FileNotFoundError):
        fresh = time.time() - (folder / "swept").stat().st_mtime < _HOUR
        if fresh and _unswept[folder] < site.config.undo.megabytes * 100_000:
            return False
    _unswept[folder] = 0
    write_atomically(folder / "swept", b"")
    return True


def sweep(site: Site) -> None:
    """It takes no lock. A save touches each copy that it uses, and what was just touched is spared."""
    records, settings, now = Records(site.home), site.config.undo, time.time()
    oldest = now - settings.days * _DAY
    held = sorted(_held(records, now))
    users = Counter(digest for each in held for digest in each.digests)
    copies = {name: (changed, size) for name, changed, size in _copies(records)}
    excess = sum(size for _, size in copies.values()) + sum(each.size for each in held)
    excess -= settings.megabytes * 800_000  # A fifth is left for what comes before the next sweep.

    def remove(digest: str) -> int:
        path = records.objects / digest[:2] / digest
        with suppress(OSError):
            if path.stat().st_mtime < now - 2 * TOUCH_SECONDS:
                path.unlink()
        return copies.pop(digest, (0, 0))[1]  # One that is spared now goes in the next sweep.

    # No record needs these. They make the next save quick, if their files are still as they were.
    for digest, (changed, _) in sorted(copies.items(), key=lambda item: item[1]):
        if not users[digest] and (excess > 0 or changed < now - _DAY):
            excess -= remove(digest)
    for each in held:
        if each.changed < oldest or (excess > 0 and each.worth < _RUNNING):
            Path(each.path).unlink(missing_ok=True)
            users.subtract(each.digests)
            excess -= each.size + sum(remove(digest) for digest in each.digests if not users[digest])
    for folder, before in ((records.sessions, oldest), (records.objects / "drafts", now - _HOUR)):
        for path, status in _files(folder):
            if status.st_mtime < before:
                path.unlink(missing_ok=True)
    for draft in (*records.pending.glob(".*"), *records.calls.glob(".*")):  # Left by a kill.
        with suppress(OSError):
            if draft.stat().st_mtime < now - _HOUR:
                draft.unlink()
    with suppress(OSError):
        if records.recent.stat().st_size > _RECENT_BYTES:
            records.recent.unlink()


def used_bytes(records: Records) -> int:
    files = (
        status
        for folder in (records.calls, records.pending, records.sessions)
        for _, status in _files(folder)
    )
    return sum(size for _, _, size in _copies(records)) + sum(map(_size, files))


def _held(records: Records, now: float) -> Iterator[_Held]:
    """Pending saves come first, so that one which becomes a record meanwhile is seen at least once."""
    for path, status in _files(records.pending):
        if pending := load(path, Pending):
            digests = {each.digest for each in pending.snapshot.entries.values()} | {*pending.packs.values()}
            worth = _RUNNING if status.st_mtime > now - _HOUR else 1
            yield _Held(worth, status.st_mtime, str(path), _size(status), tuple(digests))
    for path, status in _files(records.calls):
        record = load(path, Record)
        versions = (
            [version for each in record.all_changes for version in (each.before, each.after)]
            if record
            else []
        )
        digests = {each.digest for each in versions if each and not each.repository}
        digests |= {*record.packs.values()} if record else set()
        yield _Held(record.worth if record else 0, status.st_mtime, str(path), _size(status), tuple(digests))


def _copies(records: Records) -> Iterator[tuple[str, float, int]]:
    for name in names(records.objects):
        if len(name) == 2:
            yield from (
                (path.name, each.st_mtime, _size(each)) for path, each in _files(records.objects / name)
            )


def _files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for name in names(folder):
        with suppress(OSError):
            yield folder / name, (folder / name).stat()


def _size(status: os.stat_result) -> int:
    return -(-status.st_size // _BLOCK) * _BLOCK
