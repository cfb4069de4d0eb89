"""The content store: originals for `jevk recall`, subjects for `jevk ledger show`, points' documents."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jevk.kernel.config.site import Home, Site
from jevk.kernel.errors import NotStored, StoreError
from jevk.kernel.settings import StoreSettings
from jevk.kernel.support.files import random_key, write_atomically
from jevk.kernel.support.secrets import redact

_ID = re.compile(r"[0-9a-f]{12}")
_BLOCK = 4096  # What a file costs on disk besides its bytes.
_ORIGINALS_SHARE = 0.8  # Of the bound. The rest is for sessions and subjects.
_SWEEP_SECONDS = 3600

# By folder, because a store object may last for only one call: the bytes of the originals at the last
# sweep, and the bytes that this process has written since.
_usage: dict[Path, tuple[int, int]] = {}


class FileStore:
    """Format 1: `originals/ID` and `subjects/ID` are UTF-8 text, `documents/NAME` is a point's own bytes.

    With `may_delete` off, as it is while a config file is broken, the bounds are only defaults.
    """

    def __init__(self, home: Home, settings: StoreSettings, may_delete: bool = True) -> None:
        self.folder = home.store / "v1"
        self._key_file = home.settings / "digest.key"
        self._key = b""
        self._limit = settings.megabytes * 1_000_000
        self._seconds = settings.days * 86_400
        self._may_delete = may_delete

    @classmethod
    def of(cls, site: Site) -> "FileStore":
        return cls(site.home, site.config.store, may_delete=not site.errors)

    def digest(self, text: str) -> str:
        self._key = self._key or random_key(self._key_file)
        return hashlib.blake2b(text.encode(errors="surrogatepass"), key=self._key, digest_size=6).hexdigest()

    def keep(self, text: str) -> str:
        original, data = self.digest(text), text.encode()
        if len(data) > self._limit // 4:
            raise StoreError(f"{len(data):,} bytes is over a quarter of the store.", "Raise store.megabytes.")
        if not self.renew([original]):
            with self._writing():
                if self._account(len(data)) > self._limit * _ORIGINALS_SHARE:
                    raise StoreError(
                        "The store is full of originals that conversations may still point at.",
                        "Raise store.megabytes.",
                    )
                write_atomically(self.folder / "originals" / original, data)
        return original

    def keep_subject(self, text: str) -> str:
        subject, data = self.digest(text), redact(text).encode()
        with self._writing():
            self._account(len(data))
            write_atomically(self.folder / "subjects" / subject, data)
        return subject

    def recall(self, original: str) -> str:
        original = original.strip().lower()
        for kind in ("originals", "subjects") if _ID.fullmatch(original) else ():
            with suppress(OSError):
                text = (self.folder / kind / original).read_bytes().decode(errors="replace")
                self.renew([original])
                return text
        raise NotStored(
            f"Nothing is stored under {original[:40]!r}.",
            "Copy the id from the marker. An original expires store.days after its conversation's last use.",
        )

    def renew(self, originals: Iterable[str]) -> int:
        """Restart the age of those originals that exist, and count them."""
        renewed = 0
        for original in originals:
            with suppress(OSError):
                os.utime(self.folder / "originals" / original)
                renewed += 1
        return renewed

    def load(self, name: str) -> bytes | None:
        try:
            return self._document(name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise StoreError(f"Cannot read {self.folder}: {error.strerror}.") from None

    def save(self, name: str, data: bytes) -> None:
        with self._writing():
            write_atomically(self._document(name), data)

    def sweep(self) -> int:
        """Delete what is too old, then the oldest subjects and sessions that do not fit.

        Returns the bytes of the originals.
        """
        oldest = time.time() - self._seconds
        room, originals = self._limit * 9 // 10, 0
        for kind in ("originals", "sessions", "subjects"):
            for changed, size, path in sorted(self._files(kind), reverse=True):
                # A session that is in use holds the user's consent and the ids of live originals.
                in_use = kind == "originals" or (
                    kind == "sessions" and changed > time.time() - _SWEEP_SECONDS
                )
                if self._may_delete and (changed < oldest or (size > room and not in_use)):
                    Path(path).unlink(missing_ok=True)
                else:
                    room -= size
                    originals += size if kind == "originals" else 0
        _usage[self.folder] = originals, 0
        return originals

    def _account(self, size: int) -> int:
        """Count a file that is about to be written, and return at most what the originals would then hold."""
        size += _BLOCK
        originals, written = _usage.get(self.folder, (0, self._limit))
        if written > self._limit // 20 or originals + written + size > self._limit * _ORIGINALS_SHARE:
            originals, written = self._measure(), 0
        _usage[self.folder] = originals, written + size
        return originals + written + size

    def _measure(self) -> int:
        """A process's first write only counts: its conversation may not have renewed its originals yet."""
        if self.folder in _usage:
            return self.sweep()
        return sum(size for _, size, _ in self._files("originals"))

    def _files(self, kind: str) -> Iterator[tuple[float, int, str]]:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.folder / kind) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    yield status.st_mtime, status.st_size + _BLOCK, entry.path

    def _document(self, name: str) -> Path:
        return self.folder / "documents" / re.sub(r"[^\w.-]|^\.", "_", name)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self.folder}: {error.strerror}.", "Run `jevk doctor`."
            ) from None
