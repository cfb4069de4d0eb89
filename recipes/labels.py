"""Read a caller's own labels, as a map, a list, or text with one label a line."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from jevk.kernel.errors import InputError
from jevk.kernel.support.validation import as_text, read_json
from jevk.recipes.catalogue import MAX_LABELS
from jevk.recipes.recipe import UNKNOWN, Recipe

_MAX_NAME = 80
_HOW = "Write one a line, as `name` or `name: description`."
_BULLET = re.compile(r"(?:[-*•–]|\d{1,3}[.)])\s+")
# What ends a label's name, in order of preference: "Tier 1 - billing: refunds" ends at the colon.
_SEPARATORS = (re.compile(r":\s|：|:$|\t"), re.compile(r"\s[-–—=|]+>?\s|—"), re.compile(r"[:=]"))


class Labels(Struct, frozen=True):
    by_name: dict[str, str]  # The description of each. Empty for a recipe that makes no choice.
    note: str = ""  # Says so when an input that could have held labels was read as prose.


def labels_for(recipe: Recipe, values: Mapping[str, Any], given: Any) -> Labels:
    """The caller's labels, or else a list of labels in an input, or else the recipe's own."""
    own = recipe.questions.decision.labels
    if given and not own:
        raise InputError("Only a recipe that makes a choice takes labels.")
    if given:
        return Labels(_read(given, "labels"))
    for name, field in recipe.fields.items():
        if field.labels and name in values:
            if isinstance(values[name], str) and _is_prose(values[name]):
                return Labels(own, f"`{name}` reads as prose, so the recipe's own labels were used. {_HOW}")
            return Labels(_read(values[name], name))
    return Labels(own)


def _is_prose(text: str) -> bool:
    """Sentences with no mark of a list: no bullet, and no name set apart from its description."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1 and ";" not in text and lines[0].endswith("."):
        return True
    if text.lstrip().startswith(("{", "[")):
        return False
    if any(_BULLET.match(line) or _split(line)[1] for line in lines):
        return False
    if len(lines) == 1:
        # "Billing handles refunds, sales handles quotes", but not "Billing and payments, Sales".
        parts = [part.strip() for part in re.split("[;,]", text) if part.strip()]
        is_list = len(parts) > 1 and (";" in text or all(part[0].isupper() for part in parts))
        return lines[0].endswith(".") or (not is_list and bool(re.search(r"\w \w+ \w", text)))
    return any(line.endswith(".") and len(line.split()) > 4 for line in lines)


def _read(given: Any, where: str) -> dict[str, str]:
    labels: dict[str, str] = {}
    for place, name, description in _entries(given, where):
        at = f"{where}, {place}"
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"{at}: the label has no name.", _HOW)
        if name in labels:
            raise InputError(f"{at}: the label {name[:_MAX_NAME]!r} is given twice.", "Rename one.")
        labels[name] = as_text(description or "")
    count = len(labels.keys() - {UNKNOWN})
    if not 2 <= count <= MAX_LABELS:
        raise InputError(f"{where}: expected 2 to {MAX_LABELS} different labels, and found {count}.", _HOW)
    return labels


def _entries(given: Any, where: str) -> Iterable[tuple[str, Any, Any]]:
    """The place, name and description of each label."""
    if isinstance(given, str) and given.lstrip().startswith(("{", "[")):
        with suppress(InputError):  # JSON that was typed into a form.
            given = read_json(given.encode())
    if isinstance(given, str):
        return _text_entries(given, where)
    if isinstance(given, dict):
        return [(f"label {n}", *pair) for n, pair in enumerate(given.items(), 1)]
    listed = given if isinstance(given, list | tuple) else [given]
    objects = (each if isinstance(each, dict) else {"id": each} for each in listed)
    return [(f"label {n}", each.get("id"), each.get("description")) for n, each in enumerate(objects, 1)]


def _text_entries(text: str, where: str) -> Iterable[tuple[str, str, str]]:
    unit, parts = "line", text.splitlines()
    if len(text.strip().splitlines()) == 1:
        # In "billing: charges, refunds" the comma is part of the description.
        by_comma = len({bool(_split(part)[1]) for part in text.split(",") if part.strip()}) == 1
        unit, parts = "label", text.split("," if by_comma and ";" not in text else ";")
    numbered = (
        _join_wrapped(parts) if unit == "line" else [(n, p) for n, p in enumerate(parts, 1) if p.strip()]
    )
    rest = [part for _, part in numbered[1:]]
    if len(rest) > 1 and numbered[0][1].endswith(":") and all(_BULLET.match(p) or _split(p)[1] for p in rest):
        del numbered[0]  # A heading above the list.
    for number, part in numbered:
        name, description = _split(part)
        if len(name) > _MAX_NAME or (not description and name.endswith(".") and len(name.split()) > 4):
            raise InputError(f"{where}, {unit} {number}: {part[:60]!r} is too long for a label's name.", _HOW)
        yield f"{unit} {number}", name, description


def _join_wrapped(lines: list[str]) -> list[tuple[int, str]]:
    """The lines with their numbers, without comments. An indented line goes on with the description above."""
    joined: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if not text or text.startswith("# "):
            continue
        is_plain = not _BULLET.match(text) and not _split(text)[1]
        if line.startswith(("  ", "\t")) and is_plain and joined and _split(joined[-1][1])[1]:
            joined[-1] = joined[-1][0], f"{joined[-1][1]} {text}"
        else:
            joined.append((number, text))
    return joined


def _split(line: str) -> tuple[str, str]:
    """A label's name and its description."""
    line = line.strip()
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :]
    found = next(filter(None, (each.search(line) for each in _SEPARATORS)), None)
    name, description = (line[: found.start()], line[found.end() :]) if found else (line, "")
    return name.strip(' \t*`"'), description.strip(" \t*")
