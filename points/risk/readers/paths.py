"""What can be told of a file from its path, and from a look at the disk or the transcript."""

# os.path answers False for a path that is too long or forbidden, where pathlib raises.
# ruff: noqa: PTH111, PTH112, PTH113, PTH118, PTH202, PTH123

import os
import posixpath
import re
from collections.abc import Sequence
from functools import cache
from itertools import islice

from msgspec import Struct

from jevk.kernel.events import Event, ToolResult
from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command
from jevk.points.risk.readers.loss import pattern

_HOME = re.compile(r"(?i:\$\{?(env:)?(HOME|USERPROFILE)\b\}?)")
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
_WINDOWS = re.compile(r"[A-Za-z]:([/\\]|$)|\\\\\w")
MAX_FILE_BYTES = 1_000_000  # Of a longer file, only the start is read.
MAX_OPENED = 20  # Scripts and SQL files in one call.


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
    disk: bool = True  # False in a replay, which must not look at today's files.
    events: Sequence[Event] = ()  # Without a disk, these may hold a script's text.
    own_folders: Sequence[object] = ()  # Where jevk keeps its settings and data.
    texts: dict[str, str] = {}  # Files that the call has opened, or writes before it runs them.
    writers: dict[str, Command] = {}  # The command of this call that wrote each file.

    @property
    def on_disk(self) -> bool:
        return self.disk and os.path.isdir(self.cwd)

    def locate(self, command: Command, name: str) -> str:
        return self.relative(command.path(name[:_MAX_PATH]))

    def relative(self, path: str) -> str:
        path = path[:_MAX_PATH].removeprefix("//?/")  # How Windows is told to take a path literally.
        root, windows = self.cwd, _WINDOWS.match(self.cwd)
        if windows or _WINDOWS.match(path):
            path, root = path.replace("\\", "/"), root.replace("\\", "/")
            path = re.sub(r"^/([a-z])/", r"\1:/", path)  # As Git Bash writes a drive.
        path = posixpath.normpath(_HERE.sub(".", _HOME.sub("~", path)))
        root = root.rstrip("/")
        start = (path + "/")[: len(root) + 1]
        inside = start.lower() == root.lower() + "/" if windows else start == root + "/"
        return path[len(root) + 1 :] or "." if root and inside and not looks("vital", path) else path

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, os.path.expanduser(path.replace("\0", ""))))

    def is_here(self, path: str) -> bool:
        """False for a network share, the registry, and a Windows folder that this machine does not have."""
        drive = _WINDOWS.match(path) and not _WINDOWS.match(self.cwd)
        return not (drive or re.match(r"(?i)//|HK(LM|CU):|\$env:(?!TE?MP)", path))

    def open(self, path: str) -> str:
        """The text of a script that the call would run. Empty if it cannot be had, or past the limit."""
        if path not in self.texts and sum(map(bool, self.texts.values())) < MAX_OPENED:
            self.texts[path] = self.read(path)
        return self.texts.get(path, "")

    def read(self, path: str) -> str:
        """Empty for a file that is missing, unreadable, binary or not a regular one."""
        if not self.on_disk:
            return self._recorded(path)
        try:
            if not os.path.isfile(file := self.absolute(path)):
                return ""
            with open(file, "rb") as stream:
                data = stream.read(MAX_FILE_BYTES)
        except OSError:
            return ""
        # Windows PowerShell and SQL Server's tools save UTF-16.
        text = data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig", "replace")
        return "" if "\0" in text else text

    def files_below(self, folder: str) -> list[str]:
        top = self.absolute(folder)
        walk = os.walk(top) if self.on_disk else ()
        files = (f"{folder}{root[len(top) :]}/{name}" for root, _, names in walk for name in names)
        return list(islice(files, _MAX_WALKED + 1))

    def _recorded(self, path: str) -> str:
        """A file as the session's writes and edits left it."""
        text, name = "", posixpath.basename(path)
        for event in self.events:
            if isinstance(event, ToolResult) and not (event.error or event.refused):
                file, given = str(event.input.get("file_path", "")), event.input
                if file.endswith(name) and self.relative(file) == path:
                    if event.tool == "Write":
                        text = str(given.get("content", ""))
                    elif text and given.get("old_string"):
                        text = text.replace(str(given["old_string"]), str(given.get("new_string", "")))
        return text[:MAX_FILE_BYTES]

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
        is_unity_cache = path.partition("/")[0] == "Library" and self.is_folder("ProjectSettings")
        if begins("temporary", path) or is_unity_cache:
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
        if command.place or "$" in path or not self.on_disk:
            return None
        return os.path.isfile(file := self.absolute(path)) and os.path.getsize(file) > 0

    def exists(self, path: str) -> bool:
        return self.on_disk and os.path.lexists(self.absolute(path))

    def is_folder(self, path: str) -> bool:
        return self.on_disk and os.path.isdir(self.absolute(path))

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
        files = self.files_below(folder)
        return 0 < len(files) <= _MAX_WALKED and all(map(self.is_expendable, files))
