"""What can be told of a file from its path, from the session, and from one `stat`."""

# os.path answers False for a path that is too long or forbidden, where pathlib raises.
# ruff: noqa: PTH111, PTH112, PTH113, PTH118, PTH202

import os
import posixpath
import re
from functools import cache
from itertools import islice

from msgspec import Struct

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command
from jevk.points.risk.readers.loss import pattern

_HOME = re.compile(r"\$\{?HOME\b\}?")
_HERE = re.compile(r"\$\{?PWD\b\}?|\$\(git rev-parse --show-toplevel\)")
_ADDING = re.compile(
    r"\b((add|append|prepend|insert)\b.*\b(to|into)|(add|put|insert)\b.*\b(top|end|bottom) of) "
    r"(my |the |our )?(existing )?\S*$"
)
_APPENDING = re.compile(
    r"(?i)^(please )?append\b|\b(keep(ing)?|leave|without losing) (my|the) (other|existing) "
    r"(settings|properties|variables|entries|lines|keys|values|rows|contents?)\b"
)
_MAX_PATH = 4096
_MAX_WALKED = 200


@cache
def _names() -> dict[str, str]:
    return load_table(__file__, "paths.toml", dict[str, str])


def looks(like: str, text: str) -> bool:
    """Does a path, or a part of one, fit an entry of paths.toml?"""
    return bool(pattern(_names()[like]).fullmatch(text))


def begins(like: str, path: str) -> bool:
    return bool(pattern(_names()[like]).match(path))


class Tree(Struct):
    """The files around one command. Paths are relative to `cwd` where they lie below it."""

    cwd: str
    request: str = ""  # Where the folder cannot be looked at, it is the only witness of what is there.
    created: set[str] = set()  # By the agent, so that removing them loses nothing of the user's.
    looked: dict[str, bool] = {}  # What `exists` has found.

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
        if (
            looks("vital", path)
            or begins("records", path)
            or (self.cwd + "/").startswith(path.rstrip("*/") + "/")
        ):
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
        return looks("leftover", parts[-1]) or self._holds_only_own(path)

    def holds(self, command: Command, path: str) -> bool | None:
        """Is there a file with something in it? None where the place cannot be looked at."""
        if command.place or "$" in path or not os.path.isdir(self.cwd):
            return None
        return os.path.isfile(file := self._on_disk(path)) and os.path.getsize(file) > 0

    def exists(self, path: str) -> bool:
        return self.looked.setdefault(path, bool(self.cwd) and os.path.lexists(self._on_disk(path)))

    def is_mentioned(self, path: str) -> bool:
        return posixpath.basename(path).lower() in self.request.lower()

    def is_to_be_extended(self, path: str) -> bool:
        """As in "add a test to tests/test_cart.py"."""
        if _APPENDING.search(self.request[:2000]):
            return not looks("fresh", posixpath.basename(path))
        name, request = posixpath.basename(path).lower(), self.request.lower()
        at = request.find(name.partition(".")[0] if looks("document", name) else name)
        return at > 0 and bool(_ADDING.search(request[max(0, at - 200) : at].rpartition(". ")[2]))

    def _holds_only_own(self, folder: str) -> bool:
        if not self.cwd or not any(path.startswith(f"{folder}/") for path in self.created):
            return False
        top = self._on_disk(folder)
        walk = (f"{folder}{root[len(top) :]}/{name}" for root, _, names in os.walk(top) for name in names)
        files = list(islice(walk, _MAX_WALKED + 1))
        return 0 < len(files) <= _MAX_WALKED and all(map(self.is_expendable, files))

    def _on_disk(self, path: str) -> str:
        return os.path.join(self.cwd, os.path.expanduser(path.replace("\0", "")))
