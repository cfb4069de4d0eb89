"""What the installer did, kept beside the backups so that it can be undone to the byte."""

import hashlib
import os
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec
from msgspec import Struct

from jevk.kernel.errors import ConfigError
from jevk.kernel.support.files import private_folder, read_if_present, write_atomically
from jevk.kernel.support.locks import locked

FORMAT = 1
_SPARE_BACKUPS = 30  # Few, as settings can hold keys, but enough for one install of every host.


class Receipt(Struct, frozen=True):
    owner: str  # The host, and the project if it is for one.
    path: str
    written: str  # The digest of what the installer left there.
    original: str = ""  # The backup that uninstalling gives back. Empty: there was no file.
    whole: bool = False  # The file is ours, not only entries in it.


class Receipts(Struct):
    v: int = FORMAT
    files: list[Receipt] = []
    folders: list[str] = []  # Those that the installer made.


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class Backups:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index = folder / "receipts.json"

    def receipts(self) -> Receipts:
        """Without them, uninstalling still finds our entries by what they hold."""
        try:
            receipts = msgspec.json.decode(self._index.read_bytes(), type=Receipts)
        except (FileNotFoundError, msgspec.DecodeError):
            return Receipts()
        if receipts.v > FORMAT:
            raise ConfigError(f"{self._index} was written by a newer jevk.", "Upgrade jevk.")
        return receipts

    def save(self, receipts: Receipts) -> None:
        write_atomically(self._index, msgspec.json.format(msgspec.json.encode(receipts)))
        needed = {receipt.original for receipt in receipts.files}
        spare = [path for path in self.folder.glob("?" * 16 + "-*") if path.name not in needed]
        for path in sorted(spare, key=os.path.getmtime)[:-_SPARE_BACKUPS]:
            path.unlink(missing_ok=True)

    def keep(self, path: Path, content: bytes) -> str:
        name = f"{digest(content)}-{path.name}"
        write_atomically(self.folder / name, content)
        return name

    def fetch(self, name: str) -> bytes | None:
        return read_if_present(self.folder / name)

    def locked(self) -> AbstractContextManager[int]:
        return locked(private_folder(self.folder))
