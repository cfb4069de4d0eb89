"""Checks before a call runs: would it write a marker, lose a masked value, or print what cannot be masked?"""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from jevk.kernel.events import SHELL_TOOLS, Acted, ToolCall, ToolResult
from jevk.kernel.session import History
from jevk.kernel.support.secrets import is_credentials_file
from jevk.points._shared.shell import Command
from jevk.points.secrets.masking import MARKER, secrets_to_mask
from jevk.points.secrets.source import (
    PATTERNS,
    Source,
    is_quiet,
    printed_files,
    prints_files,
    source_of,
)

_MAX_FILE_BYTES = 2_000_000


def strings(value: Any) -> Iterator[str]:
    """Every string in a tool's input."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def writes_marker(call: ToolCall, source: Source) -> bool:
    """A marker that the target file already holds, as a manual about jevk may, replaces no secret."""
    markers = {marker for text in strings(call.input) for marker in MARKER.findall(text)}
    if not markers or call.tool in SHELL_TOOLS or not source.command:
        return bool(markers)
    return not markers <= set(MARKER.findall(_read(source.absolute(source.command))))


def loses_masked_value(call: ToolCall, source: Source, history: History, allow: Sequence[str]) -> bool:
    """Does it replace a whole file, which the model has seen only with masks, and leave the secrets out?"""
    if call.tool != "Write":
        return False
    masked = {each.id for each in history.events if isinstance(each, Acted) and each.point == "tool.secrets"}
    results = (each for each in history.events if isinstance(each, ToolResult) and each.id in masked)
    if not masked or not any(Path(source.command).name in source_of(result) for result in results):
        return False
    content = str(call.input.get("content"))
    return any(value not in content for value in _secrets_in(source.command, source, allow))


def printed_credentials(call: ToolCall, source: Source, allow: Sequence[str]) -> str:
    """A credentials file from which the call would show a secret to the model."""
    for name, wanted in _shown_files(call, source):
        for path in filter(is_credentials_file, _expand(source.absolute(name))):
            if _secrets_in(path, source, allow, wanted):
                return path
    return ""


def may_fail(source: Source) -> bool:
    """Could the command print a file and then end with an error?"""
    reading = False
    for command in source.commands:
        paths = printed_files(command)
        reading |= any(map(is_credentials_file, paths))
        missing = any(not _expand(source.absolute(path)) for path in paths)
        if reading and not command.masked and (missing or not (prints_files(command) or is_quiet(command))):
            return True
    return False


def _shown_files(call: ToolCall, source: Source) -> Iterator[tuple[str, Sequence[str]]]:
    """Each file that the call shows, with the words that a line must hold to be shown, if it is a search."""
    if call.tool == "Read" or (call.tool == "Grep" and call.input.get("output_mode") == "content"):
        yield source.command, ()
    for command in filter(_reaches_model, source.commands):
        searches = map(
            PATTERNS["program.plain-search"].match, (each.line for each in (command, *command.downstream()))
        )
        wanted = next((re.findall(r"[\w.-]+", search[1]) for search in searches if search), [])
        yield from ((path, wanted) for path in printed_files(command))


def _reaches_model(command: Command) -> bool:
    """Not when it only counts, edits in place, lists names, or sends its output elsewhere."""
    return not (command.substituted or command.place) and all(
        prints_files(each)
        and not PATTERNS["program.silent"].match(each.line)
        and all(write.errors for write in each.writes)
        for each in (command, *command.downstream())
    )


def _expand(path: str) -> list[str]:
    return [path] if os.path.lexists(path) else glob.glob(path)  # noqa: PTH207


def _secrets_in(path: str, source: Source, allow: Sequence[str], wanted: Sequence[str] = ()) -> list[str]:
    text = _read(source.absolute(path))
    if wanted:
        text = "\n".join(
            line for line in text.split("\n") if any(word.lower() in line.lower() for word in wanted)
        )
    return [text[secret.start : secret.end] for secret in secrets_to_mask(source.reading(path, text), allow)]


def _read(path: str) -> str:
    try:
        if not Path(path).is_file():  # Opening a named pipe would block.
            return ""
        with Path(path).open(encoding="utf-8", errors="replace") as file:
            return file.read(_MAX_FILE_BYTES)
    except (OSError, ValueError):
        return ""
