"""Write saved files back. A kill leaves each file whole, either old or new."""

import os
import shutil
import stat
from contextlib import suppress

from jevk.kernel.workspace import Version
from jevk.ledger.workspace.contents import Contents
from jevk.ledger.workspace.paths import is_folder, upwards
from jevk.ledger.workspace.walk import FOLDER

_DRAFT = ".jevk-undo-draft"  # One name, so that an undo cleans up after one that was killed.


def write(path: str, version: Version, contents: Contents) -> None:
    """Whatever stands in the way must have been saved."""
    if version.digest == FOLDER:
        _make_folder(path)
        return
    _make_folder(os.path.dirname(path))
    draft = os.path.join(os.path.dirname(path), _DRAFT)
    _unlink(draft)
    try:
        if stat.S_ISLNK(version.mode):
            os.symlink(b"".join(contents.pieces(version)), draft)
        else:
            # Git knows only whether a file is executable, and the umask says the rest.
            mode = 0o600 if not version.repository else 0o777 if version.mode & stat.S_IXUSR else 0o666
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.writelines(contents.pieces(version, path))
            if not version.repository:
                os.chmod(draft, stat.S_IMODE(version.mode))
        if is_folder(path):
            shutil.rmtree(path)
        os.replace(draft, path)
    finally:
        _unlink(draft)


def remove(path: str) -> None:
    """A folder stays if anything is left in it."""
    if not is_folder(path):
        _unlink(path)
    elif not os.listdir(path):
        os.rmdir(path)


def _make_folder(path: str) -> None:
    """Nothing is ever written through a symlink."""
    for folder in reversed(list(upwards(path))):
        if not is_folder(folder):
            _unlink(folder)
            os.mkdir(folder)


def _unlink(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
