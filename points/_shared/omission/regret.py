"""Did the agent turn out to need something that was left out?"""

import builtins
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from zlib import crc32

from msgspec import Struct

from jevk.kernel.events import EDIT_TOOLS, Event, Prompt, SessionEnd, SessionStart, ToolResult, TurnEnd
from jevk.kernel.point import Outcome
from jevk.kernel.session import Watch
from jevk.points._shared.omission import mentions
from jevk.points._shared.omission.markers import RECALL, size
from jevk.points._shared.shell import parse

_MAX_CHECKSUMS = 4000  # Of names, and of lines. This keeps a clue under 100 KB in the session's journal.
_MAX_CHARACTERS = 1_000_000  # Of dropped text, from its end.
_READ_ONLY = re.compile(
    r"(?:cd|pwd|ls|cat|nl|head|tail|grep|rg|find|wc|echo|sort|jq|which)(?: |$)"
    r"|sed -n |git (?:status|diff|log|show|grep|blame)\b|jevk "
)


class Dropped(Struct):
    """Checksums of what only the dropped text held, and of the calls that would bring it back."""

    originals: list[str]
    names: set[int]
    lines: set[int]
    runs: set[int]  # Cleared once something may have changed the output of these calls.
    patience: int  # After this many steps with no regret, the verdict is confirmed.
    steps: int = 0


def summarise(
    dropped: str, seen: str, originals: Iterable[str], runs: Iterable[int], patience: int
) -> Dropped:
    """`seen` is the rest of the context. Built-in names such as ImportError never count as lost."""
    checksums = []
    for pieces in (mentions.names, mentions.lines):
        lost = pieces(dropped[-_MAX_CHARACTERS:], not_in=seen).difference(vars(builtins))
        checksums.append(set(sorted(_checksums(lost))[:_MAX_CHECKSUMS]))
    return Dropped(list(dict.fromkeys(originals)), checksums[0], checksums[1], set(runs), patience)


def text_of(event: Event) -> str:
    """The text that an event added to the context."""
    if isinstance(event, ToolResult):
        return f"{_own_words(event)}\n{event.output}"
    return event.text if isinstance(event, Prompt | TurnEnd) else ""


def call_checksum(tool: str, asked: Mapping[str, Any]) -> int:
    """The same for two calls that produce the same text, however it is then filtered."""
    if tool == "Bash":
        commands = parse(str(asked.get("command", ""))).commands
        sources = [command for command in commands if not command.piped_from and command.program != "cd"]
        return _checksum("\n".join(f"{command.line} {command.stdin or ''}" for command in sources))
    return _checksum(f"{tool} {sorted(asked.items())}")


def may_change_files(tool: str, asked: Mapping[str, Any]) -> bool:
    """Could this call change the output of another? Any program not known to be read-only could."""
    if tool != "Bash":
        return tool in EDIT_TOOLS
    return any(
        command.writes or not _READ_ONLY.match(command.line)
        for command in parse(str(asked.get("command", ""))).commands
    )


def follow(watch: Watch, later: Event) -> Outcome | None:
    clue: Dropped = watch.clue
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
        _forget_shown(clue, later.text)
        clue.runs.clear()  # The user may have changed anything, or asked for the run.
    if isinstance(later, TurnEnd) and later.agent == watch.agent:
        # A subagent has no next turn. On the main thread, one that was mostly done may still come back to it.
        last = bool(watch.agent) or 3 * clue.steps >= clue.patience
        return _check_use(clue, later.text) or _count_step(clue, last)
    return None


def _step(clue: Dropped, step: ToolResult, own: bool) -> Outcome | None:
    asked = _own_words(step)
    spent = size(step.output) if step.shown is None else step.shown
    recalls = step.tool.endswith("recall") or RECALL.search(step.command)
    if recalls and any(original in asked for original in clue.originals):
        return Outcome("regret", "recalled", spent)
    if own and clue.runs and not step.refused and call_checksum(step.tool, step.input) in clue.runs:
        return Outcome("regret", "rerun", spent)
    if clue.runs and may_change_files(step.tool, step.input):
        clue.runs.clear()
    if not own:
        return None
    used = _check_use(clue, asked)
    _forget_shown(clue, step.output)
    return used or _count_step(clue)


def _own_words(step: ToolResult) -> str:
    return f"{step.preceding_text}\n{mentions.written(step.input)}"


def _check_use(clue: Dropped, text: str) -> Outcome | None:
    if clue.names or clue.lines:
        names, lines = _mentioned(text)
        if not clue.names.isdisjoint(names):
            return Outcome("regret", "name-used")
        if not clue.lines.isdisjoint(lines):
            return Outcome("regret", "line-used")
    return None


def _forget_shown(clue: Dropped, text: str) -> None:
    if clue.names or clue.lines:
        names, lines = _mentioned(text)
        clue.names -= names
        clue.lines -= lines


@lru_cache(maxsize=2)  # Every open watch is shown the same call and the same result.
def _mentioned(text: str) -> tuple[set[int], set[int]]:
    return _checksums(mentions.names(text)), _checksums(mentions.lines(text))


def _count_step(clue: Dropped, last: bool = False) -> Outcome | None:
    clue.steps += 1
    return Outcome("confirmed", "went-on") if last or clue.steps >= clue.patience else None


def _checksum(text: str) -> int:
    return crc32(text.encode())


def _checksums(texts: Iterable[str]) -> set[int]:
    return set(map(crc32, map(str.encode, texts)))
