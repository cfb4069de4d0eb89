"""Redact the sessions and subjects that 0.1.0 stored in clear."""

import os
from contextlib import suppress
from pathlib import Path

from jevk.kernel.support.files import write_atomically
from jevk.kernel.support.secrets import redact
from jevk.ledger.content.journal import redact_journal
from jevk.ledger.reader import Ledger


def redact_old_content(store: Path, ledger: Path) -> None:
    """It runs once, and again only if 0.1.0 has been used since: that leaves the file `swept`."""
    if not store.is_dir() or ((store / "redacted").exists() and not (store / "swept").exists()):
        return
    for path in store.glob("sessions/[!.]*"):
        with suppress(FileNotFoundError):
            data = path.read_bytes()
            clean = redact_journal(data)
            # A session may be in use, so its file is replaced only if it must be, and has not grown.
            if clean.split() != data.split() and path.stat().st_size == len(data):
                _move(path, path, clean)
    # Subjects lay among the originals, which must stay exact. Only the ledger tells them apart.
    originals = list(store.glob("originals/*"))
    subjects = {entry.subject for entry in Ledger(ledger).entries()} if originals else set()
    for path in originals:
        with suppress(FileNotFoundError):
            if path.name in subjects:
                text = redact(path.read_bytes().decode(errors="replace"))
                _move(path, store / "subjects" / path.name, text.encode())
    write_atomically(store / "redacted", b"")
    (store / "swept").unlink(missing_ok=True)


def _move(old: Path, new: Path, data: bytes) -> None:
    """The file keeps its age."""
    status = old.stat()
    write_atomically(new, data)
    os.utime(new, (status.st_atime, status.st_mtime))
    if new != old:
        old.unlink()
