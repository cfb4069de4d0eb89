"""Owner-only files, written so that a crash leaves the old content or the new."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_unsaved_keys: dict[Path, bytes] = {}


def user_folder(env: Mapping[str, str], variable: str = "", default: str = "") -> Path:
    """Where `variable` points, else `default` in the user's home.

    From `env` alone: one resident serves callers whose variables differ from its own.
    """
    return Path(env.get(variable) or Path(env.get("HOME") or Path.home(), default))


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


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


def stamp(path: str | Path) -> tuple[int, int, int] | None:
    """Changes whenever the file does."""
    try:
        status = os.stat(path)  # noqa: PTH116  (several times faster, and this runs on every hook)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size


def random_key(path: Path) -> bytes:
    """Read a key, or make it if the file is missing or empty. Of two racing processes, the first wins.

    Where it cannot be written, the key lasts as long as this process.
    """
    key = _unsaved_keys.setdefault(path, os.urandom(32))
    draft = path.with_name(f".{os.urandom(4).hex()}")
    with suppress(OSError):
        if path.exists() and not path.stat().st_size:
            path.unlink(missing_ok=True)
        if not path.exists():
            write_atomically(draft, key)
            with suppress(FileExistsError):
                os.link(draft, path)
            draft.unlink()
        key = path.read_bytes()[:32]
        _unsaved_keys.pop(path, None)
    return key
