"""Did the agent turn out to need something that was left out?"""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any
from zlib import crc32

from msgspec import Struct

from jevk.kernel.events import Compaction, Event, Prompt, SessionEnd, ToolResult, TurnEnd
from jevk.kernel.point import Outcome
from jevk.kernel.session import Watch
from jevk.points.omission import mentions
from jevk.points.omission.gaps import RECALL, size
from jevk.points.shell import parse

EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})

_MAX_MARKS = 4000  # Of names, and of lines. It holds a clue under 100 KB in the session's journal.
_LOOKERS = frozenset(
    {
        "cd",
        "pwd",
        "ls",
        "cat",
        "nl",
        "head",
        "tail",
        "grep",
        "rg",
        "find",
        "wc",
        "echo",
        "sort",
        "jq",
        "which",
    }
)
_LOOKING = re.compile(r"sed -n |git (?:status|diff|log|show|grep|blame)\b|jevk ")


class Trail(Struct):
    """What only the dropped text held, as checksums, and what would bring it back."""

    originals: list[str]
    names: set[int]
    lines: set[int]
    runs: set[int]  # The calls that gave it, until something changes what they would give.
    patience: int  # The work has gone on without it after this many steps.
    steps: int = 0


def trail(dropped: str, seen: str, originals: Iterable[str], runs: Iterable[int], patience: int) -> Trail:
    """`seen` is all else that the agent has before it."""
    names = sorted(mentions.names(dropped) - mentions.names(seen), key=_mark)
    lines = sorted(mentions.lines(dropped) - mentions.lines(seen), key=_mark)
    marks = [_marks(islice(pieces, _MAX_MARKS)) for pieces in (names, lines)]
    return Trail(list(dict.fromkeys(originals)), marks[0], marks[1], set(runs), patience)


def text_of(event: Event) -> str:
    """What an event put before the agent."""
    if isinstance(event, ToolResult):
        return f"{mentions.written(event.input)}\n{event.output}"
    return event.text if isinstance(event, Prompt | TurnEnd) else ""


def run_of(tool: str, asked: Mapping[str, Any]) -> int:
    """The same for two calls that produce the same text, however it is then filtered."""
    if tool == "Bash":
        commands = parse(str(asked.get("command", ""))).commands
        sources = [command for command in commands if not command.piped_from and command.program != "cd"]
        return _mark("\n".join(f"{command.line} {command.stdin or ''}" for command in sources))
    return _mark(f"{tool} {sorted(asked.items())}")


def changes(tool: str, asked: Mapping[str, Any]) -> bool:
    """Might a call alter what another gives? Any program that is not known only to look might."""
    if tool != "Bash":
        return tool in EDITORS
    return any(
        command.writes or not (command.program in _LOOKERS or _LOOKING.match(command.line))
        for command in parse(str(asked.get("command", ""))).commands
    )


def follow(watch: Watch, later: Event) -> Outcome | None:
    clue: Trail = watch.clue
    if isinstance(later, ToolResult):
        return (
            None if later.id and later.id == watch.event else _step(clue, later, later.agent == watch.agent)
        )
    if isinstance(later, SessionEnd | Compaction):
        return Outcome("confirmed", "went-on") if clue.steps else Outcome("unknown", "no-further-work")
    if isinstance(later, Prompt):
        _shown(clue, later.text)
        clue.runs.clear()  # The user may have changed anything, or asked for the run.
    if isinstance(later, TurnEnd) and later.agent == watch.agent:
        return _used(clue, later.text) or _went_on(clue, last=bool(watch.agent))
    return None


def _step(clue: Trail, step: ToolResult, own: bool) -> Outcome | None:
    asked = mentions.written(step.input)
    spent = size(step.output) if step.shown is None else step.shown
    recalls = step.tool.endswith("recall") or RECALL.search(step.command)
    if recalls and any(original in asked for original in clue.originals):
        return Outcome("regret", "recalled", spent)
    if own and not step.refused and run_of(step.tool, step.input) in clue.runs:
        return Outcome("regret", "rerun", spent)
    if clue.runs and changes(step.tool, step.input):
        clue.runs.clear()
    if not own:
        return None
    used = _used(clue, asked)
    _shown(clue, step.output)
    return used or _went_on(clue)


def _used(clue: Trail, text: str) -> Outcome | None:
    if not clue.names.isdisjoint(_marks(mentions.names(text))):
        return Outcome("regret", "name-used")
    if not clue.lines.isdisjoint(_marks(mentions.lines(text))):
        return Outcome("regret", "line-used")
    return None


def _shown(clue: Trail, text: str) -> None:
    clue.names -= _marks(mentions.names(text))
    clue.lines -= _marks(mentions.lines(text))


def _went_on(clue: Trail, last: bool = False) -> Outcome | None:
    clue.steps += 1
    return Outcome("confirmed", "went-on") if last or clue.steps >= clue.patience else None


def _mark(text: str) -> int:
    return crc32(text.encode())


def _marks(texts: Iterable[str]) -> set[int]:
    return set(map(_mark, texts))
