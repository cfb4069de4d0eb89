"""Copies of files, stored by content. A copy's name is the id that git would give the same bytes."""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from jevk.kernel.support.files import private_folder, stamp
from jevk.ledger.workspace.cache import Cache, is_racy

EMPTY = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
# A copy in use is touched this often, and retention spares what was touched within twice that.
TOUCH_SECONDS = 30
_PIECE = 1 << 20

# Inode, size, mtime and ctime. A write changes the ctime, which no program can set back.
Signature = tuple[int, int, int, int]

_digests: Cache[int, str] = Cache(25_000)
_touched: Cache[str, tuple[object, float]] = Cache(25_000)


class Changing(OSError):
    """The file was written while it was being read."""


def signature(status: os.stat_result) -> Signature:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Objects:
    def __init__(self, folder: Path, dry_run: bool = False) -> None:
        self.folder = folder
        self.added = 0  # Bytes.
        self._dry_run = dry_run
        self._drafts = folder / "drafts"
        self._identity: object = None

    def path(self, digest: str) -> str:
        return f"{self.folder}/{digest[:2]}/{digest}"

    def digest(self, path: str, known: Signature) -> str:
        """Of a file or a symlink, with no copy made."""
        return _digests.get(hash((path, known))) or self._read(path, None)

    def stored(self, path: str, known: Signature) -> str:
        """The digest of a file that is known, with no read, to have a copy. Otherwise empty."""
        digest = _digests.get(hash((path, known)))
        return digest if digest and (self._dry_run or self._holds(digest, known[1])) else ""

    def copy(self, path: str, known: Signature) -> str:
        """Store a file or a symlink."""
        if self._dry_run or known[1] <= _PIECE:  # Reading twice is cheaper than a needless write.
            digest = self._read(path, None)
            if self._dry_run or self._holds(digest, known[1]):
                return digest
        draft, file = self._draft()
        try:
            return self._keep(draft, self._read(path, file))
        finally:
            os.close(file)
            draft.unlink(missing_ok=True)

    def add(self, pieces: Iterable[bytes], limit: int) -> str:
        """Store a stream. Empty if it is over the limit."""
        if self._dry_run:
            raise OSError(errno.EROFS, "nothing is stored in a dry run")
        draft, file = self._draft()
        try:
            for piece in pieces:
                _write(file, piece)
                if (limit := limit - len(piece)) < 0:
                    return ""
            return self._keep(draft, self._read(str(draft), None))
        finally:
            os.close(file)
            draft.unlink(missing_ok=True)

    def pieces(self, digest: str) -> Iterator[bytes]:
        """Raises OSError at the end if the copy is damaged."""
        with open(self.path(digest), "rb") as file:
            hasher = _hasher(os.fstat(file.fileno()).st_size)
            while piece := file.read(_PIECE):
                hasher.update(piece)
                yield piece
        if hasher.hexdigest() != digest:
            raise OSError(0, "its copy is damaged")

    def _holds(self, digest: str, size: int) -> bool:
        self._identity = self._identity or stamp(self.folder / "made")  # New if the store was removed.
        last, now = _touched.get(digest), time.time()
        if last and last[0] == self._identity and 0 <= now - last[1] < TOUCH_SECONDS:
            return True
        with suppress(OSError):
            os.utime(self.path(digest))
            if os.stat(self.path(digest)).st_size == size:  # A power cut can leave a copy empty.
                _touched.put(digest, (self._identity, now))
                return True
        return False

    def _draft(self) -> tuple[Path, int]:
        if not self._drafts.is_dir():
            private_folder(self._drafts)
            (self.folder / "made").touch(0o600)
        draft = self._drafts / os.urandom(8).hex()
        return draft, os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)

    def _keep(self, draft: Path, digest: str) -> str:
        self.added += draft.stat().st_size
        private_folder(self.folder / digest[:2])
        draft.replace(self.path(digest))
        return digest

    def _read(self, path: str, copy: int | None) -> str:
        began, status = time.time_ns(), os.lstat(path)
        link = [os.fsencode(os.readlink(path))] if stat.S_ISLNK(status.st_mode) else None
        hasher = _hasher(len(link[0]) if link else status.st_size)
        for piece in link or _contents(path, status):
            hasher.update(piece)
            if copy is not None:
                _write(copy, piece)
        digest = hasher.hexdigest()
        if not is_racy(status.st_ctime_ns, began):
            _digests.put(hash((path, signature(status))), digest)
        return digest


def _contents(path: str, status: os.stat_result) -> Iterator[bytes]:
    # The flags keep us from hanging on a pipe, or following a link, that has just taken the file's place.
    file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        left = status.st_size
        while left and (piece := os.read(file, min(left, _PIECE))):
            left -= len(piece)
            yield piece
        if left or signature(os.fstat(file)) != signature(status):
            raise Changing
    finally:
        os.close(file)


def _hasher(size: int) -> "hashlib._Hash":
    return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)


def _write(file: int, data: bytes) -> None:
    while data:
        data = data[os.write(file, data) :]
