"""Match the globs of `protect`, which are read as in a .gitignore file."""

# These paths are text until a disk is known to be there, and pathlib would add nothing.
# ruff: noqa: PTH111, PTH112, PTH207

import glob
import os
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate
from itertools import islice

from jevk.points.risk.policy.patterns import GLOB
from jevk.points.risk.readers import Tree

_MAX_LISTED = 20_000  # Files below one folder, or behind one wildcard.
_ANY_FOLDERS = r"(?:(?!\.git/)[^/]+/)*"  # `*.lock` is not meant for `.git/index.lock`.
_CASE = re.IGNORECASE if sys.platform == "darwin" else re.NOFLAG  # As the usual file system has it.


class Protected:
    """Some globs, as one pattern for absolute paths. A folder that fits protects all that is below it."""

    def __init__(self, globs: Iterable[str], roots: Sequence[str]) -> None:
        places = [place for each in globs if each.strip() for root in roots for place in _places(each, root)]
        self._pattern = re.compile(
            "|".join(f"{re.escape(start)}{_regex(rest)}" for start, rest in places) or "(?!)", _CASE
        )
        self._starts = {start for start, rest in places if rest[:1] != ["**"] or len(rest) == 1}
        self._open = {start for start, rest in places if rest}  # Only the disk knows what fits below these.

    def holds(self, path: str) -> bool:
        return bool(self._pattern.match(path + "/"))

    def changed_by(self, name: str, tree: Tree) -> str:
        """A protected path that a change to this file, folder or wildcard would change, if there is one."""
        path = tree.absolute(name)
        paths = {path, os.path.realpath(path)} if tree.on_disk else {path}
        if GLOB.search(name) and not tree.exists(name) and not self.holds(path):
            if not tree.on_disk:
                wildcard = re.compile(_regex(path.split("/")[1:]))
                return next((start for start in sorted(self._starts) if wildcard.match(start + "/")), "")
            found = glob.iglob(os.path.expanduser(name), root_dir=tree.cwd, recursive=True)
            paths = {
                tree.absolute(each) for each in islice(found, _MAX_LISTED) if not tree.is_expendable(each)
            }
        return next(filter(None, (self._at_or_below(each, tree) for each in sorted(paths))), "")

    def _at_or_below(self, path: str, tree: Tree) -> str:
        if self.holds(path):
            return path
        folder = path.rstrip("/") + "/"
        if below := [start for start in self._starts if f"{start}/".startswith(folder)]:
            return min(below)
        overlaps = any(folder.startswith(f"{start}/") or start.startswith(folder) for start in self._open)
        if not (overlaps and tree.on_disk and os.path.isdir(path)) or tree.is_expendable(tree.relative(path)):
            return ""
        files = (f"{root}/{name}" for root, folders, names in os.walk(path) for name in (*names, *folders))
        return next(filter(self.holds, islice(files, _MAX_LISTED)), "")


def _places(written: str, root: str) -> Iterator[tuple[str, list[str]]]:
    """Each reading of a glob: the folder in which it starts, and its parts from the first wildcard on."""
    written = written.strip().replace("\\", "/")
    text = posixpath.normpath(os.path.expanduser(written.replace("$HOME", "~")))
    if "/" not in written.rstrip("/") and not written.startswith("~") and text != ".":
        # A bare name fits at any depth.
        yield from [(f"{root}/{text}", [])] * (not GLOB.search(text))
        text = f"**/{text}"
    # A first slash may mean the workspace, as in .gitignore, or the root of the disk.
    for start in (root, "") if text.startswith("/") else (root,):
        parts = text.strip("/").split("/")
        plain = next((at for at, part in enumerate(parts) if GLOB.search(part)), len(parts))
        yield posixpath.normpath("/".join([start, *parts[:plain]]) or "/").rstrip("/"), parts[plain:]
        if "[" in text and "*" not in text:  # A file may really be called `[id].tsx`.
            yield posixpath.normpath("/".join([start, *parts])), []


def _regex(parts: Sequence[str]) -> str:
    """For a path that ends in a slash. Only `**` crosses folders."""

    def one(part: str) -> str:
        pieces = re.split(r"(\*+|\?|\[[^\]]+\])", part)
        wildcards = {"*": "[^/]*", "?": "[^/]"}
        return "".join(
            wildcards.get(piece[0]) or translate(piece).removesuffix(r"\Z").removesuffix(r"\z")
            if at % 2
            else re.escape(piece)
            for at, piece in enumerate(pieces)
        )

    return "/" + "".join(_ANY_FOLDERS if part == "**" else f"(?=[^/]){one(part)}/" for part in parts)
