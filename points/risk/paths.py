"""What can be told of a file from its path, from the session, and from one `stat`."""

import os
import posixpath
import re
from functools import cache
from pathlib import Path

from msgspec import Struct

from jevk.points.risk.loss import pattern, table
from jevk.points.shell import Command

_HOME = re.compile(r"\$\{?HOME\b\}?")
_HERE = re.compile(r"\$\{?PWD\b\}?|\$\(git rev-parse --show-toplevel\)")
_MAX_PATH = 4096


@cache
def _names() -> dict[str, str]:
    return table("paths")


def looks(like: str, text: str) -> bool:
    """Does a path, or a part of one, fit an entry of paths.toml?"""
    return bool(pattern(_names()[like]).fullmatch(text))


def begins(like: str, path: str) -> bool:
    return bool(pattern(_names()[like]).match(path))


class Tree(Struct):
    """The files around one command. Paths are relative to `cwd` where they lie below it."""

    cwd: str
    created: set[str] = set()  # By the agent, so that removing them loses nothing of the user's.

    def locate(self, command: Command, name: str) -> str:
        return self.relative(command.path(name[:_MAX_PATH]))

    def relative(self, path: str) -> str:
        path = posixpath.normpath(_HERE.sub(".", _HOME.sub("~", path)))
        root = self.cwd.rstrip("/")
        if root and (path + "/").startswith(root + "/") and not looks("vital", path):
            return path[len(root) + 1 :] or "."
        return path

    def is_own(self, path: str) -> bool:
        parts = path.split("/")
        return any("/".join(parts[:depth]) in self.created for depth in range(1, len(parts) + 1))

    def is_expendable(self, path: str) -> bool:
        """Does a rebuild bring it back, or did nobody mean to keep it?"""
        if self.is_own(path):
            return True
        if begins("records", path) or (self.cwd + "/").startswith(path.rstrip("*/") + "/"):
            return False
        if begins("temporary", path):
            return True
        parts = path.split("/")
        if parts[0] not in ("", "~", ".."):
            # The agent may be standing in the build folder.
            here = posixpath.basename(self.cwd)
            parts = [here, *parts] if here in ("build", "dist", "target", "node_modules") else parts
        for before, part in zip(("", *parts), parts, strict=False):
            if looks("generated", part) or (looks("output", part) and not looks("sources", before)):
                return True
        return looks("leftover", parts[-1])

    def holds(self, command: Command, path: str) -> bool | None:
        """Is there a file with something in it? None where the place cannot be looked at."""
        if command.place or "$" in path or not Path(self.cwd or "/nowhere").is_dir():
            return None
        try:
            file = Path(self.cwd, os.path.expanduser(path))  # noqa: PTH111 (it raises for an unknown user)
            return file.is_file() and file.stat().st_size > 0
        except (OSError, ValueError):
            return None
