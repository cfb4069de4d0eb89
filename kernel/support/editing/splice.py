"""Change one entry of a JSON or YAML collection by splicing the text, so that every other byte stays."""

import json
import re
from typing import Any

from msgspec import Struct

Key = str | int
GONE: Any = object()  # In place of a value: remove the entry.


class Entry(Struct, frozen=True):
    key: Key
    start: int
    value_start: int
    end: int


class Span(Struct, frozen=True):
    """Where a mapping or list, and each of its entries, lies in the text."""

    start: int
    end: int
    entries: list[Entry]

    def entry(self, key: Key) -> Entry | None:
        """Of two with one key the last counts, as it does for the hosts."""
        return next((entry for entry in reversed(self.entries) if entry.key == key), None)


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    return end if (end := text.find("\n", at)) >= 0 else len(text)


def edit_brackets(text: str, bare: str, span: Span, key: Key, value: Any, step: str | None) -> str:
    """Edit a collection in brackets. `bare` is the text with comments blanked; `step` one indentation."""
    entry = span.entry(key)
    if entry is None:
        return _add(text, bare, span, key, value, step)
    if value is GONE:
        return _remove(text, bare, span, entry)
    indent = _own_line(text, entry.start)
    written = _written(value, indent or "", None if indent is None else step)
    return text[: entry.value_start] + written + text[entry.end :]


def _add(text: str, bare: str, span: Span, key: Key, value: Any, step: str | None) -> str:
    label = f"{_written(key)}: " if isinstance(key, str) else ""
    close = span.end - 1
    after_comments = len(text[:close].rstrip())
    if not span.entries:
        if step is None:
            return text[: span.start + 1] + label + _written(value) + text[span.start + 1 :]
        line = text[line_start(text, span.start) : span.start]
        outer = line[: len(line) - len(line.lstrip())]
        item = label + _written(value, outer + step, step)
        return f"{text[:after_comments]}\n{outer}{step}{item}\n{outer}{text[close:]}"
    last = span.entries[-1]
    indent = _own_line(text, last.start)
    if indent is None:
        return f"{text[: last.end]}, {label}{_written(value)}{text[last.end :]}"
    before, after = ("", ",") if _comma_after(bare, last) else (",", "")
    item = f"\n{indent}{label}{_written(value, indent, step)}{after}"
    return text[: last.end] + before + text[last.end : after_comments] + item + text[after_comments:]


def _remove(text: str, bare: str, span: Span, entry: Entry) -> str:
    start, end = len(text[: entry.start].rstrip(" \t")), entry.end
    head, tail = text[:start], text[end:]
    if comma := _comma_after(bare, entry):
        tail = text[end : comma - 1] + text[comma:]
    elif len(span.entries) > 1 and (comma := _comma_after(bare, span.entries[-2])):
        head = text[: comma - 1] + text[comma:start]
    if head.endswith("\n"):
        alone = not tail.partition("\n")[0].strip()
        head = head[:-1] if alone else head + text[start : entry.start]
    if len(head.rstrip()) == span.start + 1 and tail.lstrip().startswith(("}", "]")):
        return head.rstrip() + tail.lstrip()
    return head + tail


def _comma_after(bare: str, entry: Entry) -> int:
    """The position just past it, or zero."""
    comma = re.compile(r"\s*,").match(bare, entry.end)
    return comma.end() if comma else 0


def _own_line(text: str, at: int) -> str | None:
    """The indentation of something that begins its line."""
    lead = text[line_start(text, at) : at]
    return None if lead.strip() else lead


def _written(value: Any, indent: str = "", step: str | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=step).replace("\n", "\n" + indent)
