"""Did the agent turn out to need something that was left out?"""

import builtins
import re
from collections.abc import Iterable, Mapping
from typing import Any
from zlib import crc32

from msgspec import Struct

from jevk.kernel.events import EDIT_TOOLS, Event, Prompt, SessionEnd, SessionStart, ToolResult, TurnEnd
from jevk.kernel.point import Outcome
from jevk.kernel.session import Watch
from jevk.points._shared.omission import mentions
from jevk.points._shared.omission.gaps import RECALL, size
from jevk.points._shared.shell import parse

_MAX_MARKS = 4000  # Of names, and of lines. It holds a clue under 100 KB in the session's journal.
_MAX_CHARACTERS = 1_000_000  # Of dropped text, from its end.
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
    """`seen` is all else that the agent has before it. It knows the likes of ImportError anyway."""
    marks = []
    for pieces in (mentions.names, mentions.lines):
        lost = pieces(dropped[-_MAX_CHARACTERS:])
        marks.append(set(sorted(_marks(lost and lost - pieces(seen) - vars(builtins).keys()))[:_MAX_MARKS]))
    return Trail(list(dict.fromkeys(originals)), marks[0], marks[1], set(runs), patience)


def text_of(event: Event) -> str:
    """What an event put before the agent."""
    if isinstance(event, ToolResult):
        return f"{_own_words(event)}\n{event.output}"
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
        return tool in EDIT_TOOLS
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
    if isinstance(later, SessionStart) and later.source == "compact" and not watch.applied:
        # The host's summary has taken the text away too, so a quiet stretch would prove nothing.
        return Outcome("unknown", "summarised")
    if isinstance(later, SessionEnd):
        return Outcome("confirmed", "went-on") if clue.steps else Outcome("unknown", "no-further-work")
    if isinstance(later, Prompt):
        _shown(clue, later.text)
        clue.runs.clear()  # The user may have changed anything, or asked for the run.
    if isinstance(later, TurnEnd) and later.agent == watch.agent:
        # A subagent has no next turn. On the main thread, one that was mostly done may still come back to it.
        last = bool(watch.agent) or 3 * clue.steps >= clue.patience
        return _used(clue, later.text) or _went_on(clue, last)
    return None


def _step(clue: Trail, step: ToolResult, own: bool) -> Outcome | None:
    asked = _own_words(step)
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


def _own_words(step: ToolResult) -> str:
    return f"{step.preceding_text}\n{mentions.written(step.input)}"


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
