"""Paths as the workspace modules use them: absolute, with no symlink before the last part."""

import errno
import glob
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from jevk.kernel.workspace import Target

MAX_MATCHES = 20_000
MAX_TEXT_BYTES = 1_000_000

_real = lru_cache(maxsize=16)(os.path.realpath)


def within(path: str, folder: str) -> bool:
    """True for the folder itself too."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def upwards(path: str) -> Iterator[str]:
    """The path, and each folder above it."""
    yield path
    while path != "/":
        yield (path := path.rpartition("/")[0] or "/")


def lstat(path: str) -> os.stat_result | None:
    """None if nothing is there. A path that may exist but cannot be looked at raises OSError."""
    try:
        return os.lstat(path)
    except ValueError:
        return None
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG):
            return None
        raise


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def read_file(path: str) -> bytes | None:
    """None unless it is a regular file of at most 1 MB."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) <= MAX_TEXT_BYTES:
            with open(path, "rb") as file:
                return file.read(MAX_TEXT_BYTES)
    return None


def resolve(path: str, cwd: str, follow: bool = False) -> str:
    folder, name = os.path.split(os.path.join(cwd, path))
    if follow or name in ("", ".", ".."):
        return os.path.realpath(os.path.join(folder, name))
    return os.path.join(os.path.realpath(folder), name)


def expand(target: Target, cwd: str, deadline: float) -> tuple[list[str], bool]:
    """The paths that a target names, and whether that is all of them."""
    if "\0" in target.path:
        return [], True
    paths, complete = [target.path], True
    if target.glob and not os.path.lexists(os.path.join(cwd, target.path)):
        pattern = os.path.join(glob.escape(cwd), target.path)
        paths = list(islice(_matches("/", list(filter(None, pattern.split("/"))), deadline), MAX_MATCHES))
        complete = len(paths) < MAX_MATCHES and time.monotonic() < deadline
    return [resolve(path, cwd, target.follow) for path in paths], complete


def _matches(folder: str, parts: list[str], deadline: float) -> Iterator[str]:
    """The library's own `**` follows symlinks, and cannot be stopped while it finds nothing."""
    if "**" not in parts:
        found = glob.iglob(os.path.join(glob.escape(folder), *parts))
        yield from (path for path in found if time.monotonic() < deadline)
        return
    at = parts.index("**")
    rest = [part for part in parts[at + 1 :] if part != "**"]
    for top in _matches(folder, parts[:at], deadline):
        if not rest:
            yield top
            continue
        for below, folders, _ in os.walk(top):
            if time.monotonic() > deadline:
                return
            folders[:] = [name for name in folders if name != ".git"]
            # As `find -name` does, this matches hidden names too.
            yield from glob.iglob(os.path.join(glob.escape(below), *rest), include_hidden=True)


def git_owner(path: str) -> str:
    """For a path inside a `.git`, the repository's root. Otherwise empty."""
    root, inside, _ = path.partition("/.git/")
    return root if inside else ""


def repository_of(path: str) -> str | None:
    start = path if is_folder(path) else os.path.dirname(path)
    return next((folder for folder in upwards(start) if os.path.lexists(f"{folder}/.git")), None)


def is_wide(folder: str, env: Mapping[str, str]) -> bool:
    """The home folder, a folder above it, or the temporary one: far more than one project."""
    shared = (env.get("HOME") or os.path.expanduser("~"), tempfile.gettempdir(), "/tmp", "/var/tmp")
    return any(within(_real(each), folder) for each in shared)


def root_of(cwd: str, env: Mapping[str, str]) -> str:
    """The folder that a whole save covers. A repository of dotfiles does not make the home one project."""
    root = repository_of(cwd)
    return root if root and not is_wide(root, env) else cwd
