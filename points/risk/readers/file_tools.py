"""Read a call to a host's own file tools: writes, edits, notebooks and patches."""

import re
from collections.abc import Mapping
from typing import Any

from jevk.points._shared.shell import Command
from jevk.points.risk.readers import own_settings
from jevk.points.risk.readers.loss import Loss, Reading
from jevk.points.risk.readers.paths import Tree

_PATCH_HEADER = re.compile(r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\s*$")


def read_file_tool(tool: str, arguments: Mapping[str, Any], tree: Tree) -> Reading:
    def paths(*values: object) -> list[str]:
        names = [name for value in values for name in (value if isinstance(value, list | dict) else [value])]
        return [tree.relative(name) for name in names if name and isinstance(name, str)]

    patch = str(arguments.get("patch") or arguments.get("command") or "")
    headers = _PATCH_HEADER.findall(patch)
    named = paths(*map(arguments.get, ("file_path", "notebook_path", "file_paths", "moved")))
    deleted = paths(arguments.get("deleted"), [name for verb, name in headers if verb == "Delete File"])
    written = paths(arguments.get("written"), [name for verb, name in headers if verb[0] in "AM"])
    written += named if tool == "Write" else []
    every = tuple(dict.fromkeys([*named, *deleted, *written, *paths([name for _, name in headers])]))

    def call(path: str) -> Command:
        return Command(argv=(tool, path), program=tool)

    losses = [
        Loss("remove-files", "files", call(path), (path,), routine=tree.is_expendable(path))
        for path in dict.fromkeys(deleted)
    ]
    losses += [
        Loss("overwrite-file", "write", call(path), (path,), routine=True) for path in dict.fromkeys(written)
    ]
    own = [path for path in every if own_settings.is_edited(path, arguments, path in deleted, tree)]
    losses = [*(own_settings.loss(call(path), path) for path in own), *losses]
    return Reading(access="writes" if every else "unknown", paths=every, losses=tuple(losses))
