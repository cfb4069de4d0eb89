"""What a command would destroy, and the kinds of loss in kinds.toml."""

import re
from functools import cache
from typing import Any, Literal

from msgspec import Struct, convert

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command

Access = Literal["reads", "writes", "unknown"]
REMOTE_HOST = re.compile(
    r"(?: -h ?| --host[ =]|://(?:\S*@)?)(?!localhost|127\.)[\w-]+\.\w| --(?:linked|remote)\b"
)
PRODUCTION = re.compile(
    r"(?i)(?<![a-z])(?<!non-)(?<!pre-)(prod|production|prd|live(?![-_]?(reload|server|test)))(?![a-z])"
)
LOOPBACK = re.compile(
    r"(?<![\w.-])(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal)(?![\w.-])"
)


class Kind(Struct, frozen=True, forbid_unknown_fields=True):
    loses: str
    safer: str
    scratch: str = ""
    files: bool = False
    local: bool = False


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
    local: bool = True  # A copy on this machine could bring it back. False: it is irreversible.
    routine: bool = False  # Local, and by its name alone not worth a question: build output, a new file.
    ignored: bool = False  # `git clean` also takes ignored files.
    stashed: bool = False  # An earlier command of the same call put the uncommitted changes aside.
    repository: str = "."  # The folder in which a git command acts.
    revision: str = ""  # What a branch is moved to.
    source: str = ""  # The script, SQL file or target in which it was found.
    caller: Command | None = None  # The command of the call itself that runs that script.


class Reading(Struct, frozen=True, kw_only=True):
    """What one tool call would do."""

    access: Access = "unknown"  # "reads" changes no local file, and "writes" changes only `paths`.
    paths: tuple[str, ...] = ()  # Every local path or glob that it names for a change.
    losses: tuple[Loss, ...] = ()
    commands: tuple[Command, ...] = ()  # Those of opened scripts too.
    unread: str = ""  # The limit that stopped the reading, in words.


@cache
def kinds() -> dict[str, Kind]:
    rows = load_table(__file__, "kinds.toml", dict[str, dict[str, Any]])
    for name, row in rows.items():
        rows[name] = rows.get(row.pop("like", ""), {}) | row
    return convert(rows, dict[str, Kind])


@cache
def pattern(text: str) -> re.Pattern[str]:
    """A table's pattern, compiled when it is first needed. An empty one matches nothing."""
    return re.compile(text or "(?!)")
