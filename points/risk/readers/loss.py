"""What a command would destroy, and the kinds of loss in kinds.toml."""

import re
from functools import cache
from typing import Any

from msgspec import Struct, convert

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command


class Kind(Struct, frozen=True, forbid_unknown_fields=True):
    loses: str
    safer: str
    nouns: str
    verbs: str = ""
    phrases: str = ""
    unless: str = ""
    spares: str = ""
    scratch: str = ""
    files: bool = False
    exact: bool = False
    counted: bool = False
    strict: bool = False


class Loss(Struct, frozen=True):
    rule: str
    kind: str
    command: Command
    targets: tuple[str, ...] = ()  # With none, it takes all there is of its kind.
    partial: bool = False  # A filter chooses among what the targets hold.
    catastrophe: bool = False
    loses: str = ""
    safer: str = ""
    statement: str = ""  # The part of a query or program that does it.
    aim: str = ""  # An earlier command that chose where this one acts.


@cache
def kinds() -> dict[str, Kind]:
    """A kind that is `like` another adds to its nouns, verbs and phrases, and replaces the rest."""
    rows = load_table(__file__, "kinds.toml", dict[str, dict[str, Any]])
    for row in rows.values():
        for key, value in rows.get(row.pop("like", ""), {}).items():
            joint = {"nouns": " ", "verbs": "|", "phrases": "|"}.get(key)
            row[key] = f"{value}{joint}{row[key]}" if joint and key in row else row.get(key, value)
    return convert(rows, dict[str, Kind])


@cache
def pattern(text: str) -> re.Pattern[str]:
    """A table's pattern, compiled when it is first needed. An empty one matches nothing."""
    return re.compile(text or "(?!)")
