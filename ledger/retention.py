"""Keep the ledger and the content store within their bounds, and remove every trace on request."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from jevk.kernel.config.site import Home, Site
from jevk.kernel.settings import LedgerSettings
from jevk.kernel.support.files import write_atomically
from jevk.ledger.content.migration import redact_old_content
from jevk.ledger.content.store import FileStore
from jevk.ledger.reader import Entry, Ledger, Row, blocks
from jevk.ledger.workspace import retention as saves
from jevk.ledger.workspace.records import Records
from jevk.ledger.writer import current, file_bytes

# Under JEVK_HOME the user's own files lie beside these, so what goes is named, and not what stays.
_TRACES = ("ledger", "store", "cache", "pulse", "run")


def apply_bounds(site: Site) -> None:
    """Hold the content store and the saves to their bounds, unless a config file is broken."""
    store = FileStore.of(site)
    store.sweep()
    redact_old_content(store.folder, site.home.ledger)
    if Records(site.home).folder.is_dir() and saves.is_due(site, 0):
        saves.sweep(site)


def expire(folder: Path, bounds: LedgerSettings) -> None:
    """Cut each file that is past the bounds down to the evidence behind a promotion that still stands."""
    ledger = Ledger(folder)
    expired = list(_expired(ledger, bounds))
    if not expired:
        return
    last = {(each.point, each.judge): each for each in ledger.changes()}
    promotions = [change for change in last.values() if change.action == "promote"]
    kept: set[str] = set()
    for path, status in reversed(expired):
        lines = []
        for block in blocks(path):
            for line, row in ledger.lines(block, Row):
                if any(_behind(row, promotion) for promotion in promotions):
                    kept.add(row.id)
                    lines.append(line + b"\n")
                elif row.kind == "outcome" and row.of in kept:
                    lines.append(line + b"\n")
        if not lines:
            path.unlink(missing_ok=True)
        elif sum(map(len, lines)) < status.st_size:
            write_atomically(path, b"".join(lines))
            os.utime(path, (status.st_atime, status.st_mtime))


def _expired(ledger: Ledger, bounds: LedgerSettings) -> Iterator[tuple[Path, os.stat_result]]:
    """Newest first. Room is left for the file that is being written."""
    files = []
    for path in ledger.files():
        with suppress(FileNotFoundError):
            files += [(path, path.stat())] if path != current(ledger.folder) else []
    room = bounds.megabytes * 1_000_000 - file_bytes(bounds.megabytes)
    oldest = time.time() - bounds.days * 86_400
    for path, status in sorted(files, key=lambda file: (file[1].st_mtime, file[0]), reverse=True):
        room -= status.st_size
        if room < 0 or status.st_mtime < oldest:
            yield path, status


def _behind(row: Row, promotion: Entry) -> bool:
    same = (row.point, row.version) == (promotion.point, promotion.version)
    return same and row.at <= promotion.at and (row.acted or (row.kind == "trial" and row.changed))


def traces(home: Home) -> list[Path]:
    return [path for name in _TRACES if os.path.lexists(path := home.state / name)]


def purge(home: Home) -> list[Path]:
    """Stop the resident first. What comes back is left: links, which may lead to more than jevk's files."""
    links = [path for path in traces(home) if path.is_symlink()]
    for path in traces(home):
        if path not in links:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    return links
