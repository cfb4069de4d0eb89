"""Owner-only files, written so that a crash leaves the old content or the new."""

import os
from pathlib import Path


def private_folder(path: Path) -> Path:
    """Unlike `mkdir(parents=True)`, this gives the mode to each folder that it makes."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """A symlink is followed, not replaced."""
    path = path.resolve()
    draft = private_folder(path.parent) / f".{path.name}.{os.urandom(4).hex()}"
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
        draft.chmod(mode)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def open_to_append(path: Path) -> int:
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        private_folder(path.parent)
        return os.open(path, flags, 0o600)
