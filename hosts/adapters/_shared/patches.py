"""A patch of several files, as the input of one Edit."""

import re
from collections.abc import Sequence

from msgspec import Struct

from jevk.kernel.host import Row

_HEADER = re.compile(r"(?m)^[ \t]*\*\*\* (Add|Update|Delete|Move) File: *(.+)")
_MOVE = re.compile(r"(?m)^[ \t]*\*\*\* Move to: *(.+)")


class FileChange(Struct, frozen=True):
    action: str  # "add", "update" or "delete".
    path: str
    diff: str = ""
    moved_to: str = ""


def patch_input(patch: str) -> Row:
    """Read the format of `apply_patch`."""
    parts, changes = _HEADER.split(patch), []
    for action, path, diff in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        target = move[1] if (move := _MOVE.search(diff)) else ""
        if action == "Move":  # Hermes's own form.
            path, _, target = path.partition(" -> ")
        changes.append(FileChange(action.lower(), path.strip(), diff, target.strip()))
    return edit_input(changes)


def edit_input(changes: Sequence[FileChange]) -> Row:
    """With several files, `edits` has an entry for each. `written` lists files that are replaced whole."""
    edits = [
        {"file_path": each.path, "old_string": _side(each.diff, "-"), "new_string": _side(each.diff, "+")}
        for each in changes
    ]
    moved = {each.path: each.moved_to for each in changes if each.moved_to}
    paths = list(dict.fromkeys([*(each.path for each in changes), *moved.values()]))
    losses = {
        "deleted": [each.path for each in changes if each.action == "delete"],
        "written": [*(each.path for each in changes if each.action == "add"), *moved.values()],
        "moved": moved,
    }
    whole: Row = edits[0] if len(edits) == 1 else {"file_path": next(iter(paths), ""), "edits": edits}
    return whole | {"file_paths": paths} | {key: value for key, value in losses.items() if value}


def _side(diff: str, sign: str) -> str:
    return "\n".join(line[1:] for line in diff.split("\n") if line.startswith((sign, " ")))
