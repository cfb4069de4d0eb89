"""The text of an edit or a write, which can be shortened once the file on disk holds it."""

from collections.abc import Callable, Sequence

from jevk.kernel.events import Call
from jevk.points.compaction.exchanges import Exchange

# A shortened call has this key in place of its text keys. If a model imitates such a call, the tool
# refuses it for the missing keys, so a marker is never written into a file.
SHORTENED = "shortened"
OLD, NEW = "--- old_string", "--- new_string"


def changes(call: Call) -> list[tuple[str, str]]:
    """The old and the new text of each change. Empty unless the call edits or writes exactly one file."""
    given = call.input
    if call.tool not in ("Edit", "MultiEdit", "Write") or not isinstance(given.get("file_path"), str):
        return []
    parts = given["edits"] if isinstance(given.get("edits"), list) else [given]
    found = []
    for part in parts:
        if not isinstance(part, dict) or part.get("file_path", given["file_path"]) != given["file_path"]:
            return []
        old, new = part.get("old_string", ""), part.get("new_string", part.get("content"))
        if not (isinstance(old, str) and isinstance(new, str)):
            return []
        found.append((old, new))
    return found


def text_of(call: Call) -> str:
    """The call's text as lines. For a write, that is the content of the file."""
    if isinstance(shortened := call.input.get(SHORTENED), str) and "file_path" in call.input:
        return shortened
    return "\n".join(
        new if call.tool == "Write" else f"{OLD}\n{old}\n{NEW}\n{new}" for old, new in changes(call)
    )


def with_text(call: Call, text: str) -> Call:
    return Call(call.id, call.tool, {"file_path": call.input["file_path"], SHORTENED: text})


def on_disk(paired: Sequence[Exchange], read: Callable[[str], str | None]) -> set[str]:
    """The ids of the edits whose new text is in the file now, or was there until a later such edit.

    It goes back through the history, and takes each edit out of its copy of the file.
    """
    files: dict[str, str | None] = {}
    held = set()
    for one in reversed(paired):
        if not (made := changes(one.call)) or one.result.error:
            continue
        if one.path not in files:
            files[one.path] = (text := read(one.path)) and text.replace("\r\n", "\n")
        text = files[one.path]
        count = -1 if one.call.input.get("replace_all") else 1
        for old, new in reversed(made):
            old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
            text = text.replace(new, old, count if new else 0) if text is not None and new in text else None
        if text is not None:
            files[one.path] = text
            held.add(one.call.id)
    return held
