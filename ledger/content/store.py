"""The content store: originals for `jevk recall`, subjects for `jevk ledger show`, points' documents."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jevk.kernel.config.site import Home
from jevk.kernel.errors import NotStored, StoreError
from jevk.kernel.settings import StoreSettings
from jevk.kernel.support.files import random_key, write_atomically

_ID = re.compile(r"[0-9a-f]{12}")
_SWEEP_SECONDS = 3600
_BLOCK = 4096

_unswept: Counter[Path] = Counter()  # Bytes by folder. A store object may last for only one call.


class FileStore:
    """Format 1: `originals/ID` is UTF-8 text, `documents/NAME` is the point's own bytes."""

    def __init__(self, home: Home, settings: StoreSettings) -> None:
        self.folder = home.store / "v1"
        self._key_file = home.settings / "digest.key"
        self._key = b""
        self._settings = settings

    def digest(self, text: str) -> str:
        self._key = self._key or random_key(self._key_file)
        return hashlib.blake2b(text.encode(errors="surrogatepass"), key=self._key, digest_size=6).hexdigest()

    def keep(self, text: str) -> str:
        original, data = self.digest(text), text.encode()
        if len(data) > self._settings.megabytes * 1_000_000 // 4:
            raise StoreError(f"{len(data):,} bytes is over a quarter of the store.", "Raise store.megabytes.")
        with self._writing():
            self.sweep(len(data))
            write_atomically(self.folder / "originals" / original, data)
        return original

    def recall(self, original: str) -> str:
        original = original.strip().lower()
        if _ID.fullmatch(original):
            with suppress(OSError):
                return (self.folder / "originals" / original).read_bytes().decode(errors="replace")
        raise NotStored(
            f"Nothing is stored under {original[:40]!r}.",
            "Copy the id from the marker. Originals expire after store.days.",
        )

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

    def sweep(self, adding: int = 0) -> None:
        """Hold originals and sessions to their bounds, hourly and after each tenth of the allowed size."""
        limit = self._settings.megabytes * 1_000_000
        stamp = self.folder / "swept"
        _unswept[self.folder] += adding + _BLOCK
        with suppress(FileNotFoundError):
            if _unswept[self.folder] < limit // 10 and time.time() - stamp.stat().st_mtime < _SWEEP_SECONDS:
                return
        _unswept[self.folder] = 0
        write_atomically(stamp, b"")
        oldest, room = time.time() - self._settings.days * 86_400, limit * 9 // 10 - adding
        for changed, size, path in sorted(self._expiring(), reverse=True):
            room -= size + _BLOCK
            if room < 0 or changed < oldest:
                path.unlink(missing_ok=True)

    def _expiring(self) -> Iterator[tuple[float, int, Path]]:
        for kind in ("originals", "sessions"):
            for path in (self.folder / kind).glob("*"):
                with suppress(FileNotFoundError):
                    status = path.stat()
                    yield status.st_mtime, status.st_size, path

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
