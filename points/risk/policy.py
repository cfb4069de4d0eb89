"""The user's own rules for `tool.risk`: what is always allowed, and what is always refused."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Annotated

from msgspec import Meta

from jevk.kernel.settings import Options, Probability
from jevk.points._shared.shell import Command
from jevk.points.risk.readers.loss import Loss, kinds
from jevk.points.risk.reasons import command_text, short_command


class RiskOptions(Options, frozen=True, kw_only=True):
    allow: Annotated[tuple[str, ...], Meta(description="Rule ids or command patterns that jevk lets be")] = ()
    deny: Annotated[tuple[str, ...], Meta(description="Rule ids or command patterns that are refused")] = ()
    # A wrong yes loses work, so doubt asks. 0.9 is what jev-judge ships for the same question.
    consent: Annotated[Probability, Meta(description="How sure a judge must be that it was requested")] = 0.9


def refusal(options: RiskOptions, commands: Sequence[Command], losses: Sequence[Loss]) -> str:
    """The reason, if a `deny` entry matches one of the commands or the rule of a loss."""
    for entry in options.deny:
        by_rule = [loss.command for loss in losses if loss.rule == entry.strip().lower()]
        if denied := by_rule or [command for command in commands if _matches_start(entry, command)]:
            return (
                f"jevk: `{short_command(denied[0])}` is refused by `{entry}` in points.tool.risk.deny. "
                "Only the user can change that."
            )
    return ""


def allows(options: RiskOptions, loss: Loss) -> bool:
    return any(_matches_whole(entry, loss) for entry in options.allow)


def _matches_start(entry: str, command: Command) -> bool:
    """The pattern matches the whole command, or its first words."""
    lines, wanted = (command_text(command), " ".join(command.argv)), " ".join(entry.split())
    return any(fnmatchcase(line, wanted) or fnmatchcase(line, f"{wanted} *") for line in lines)


def _matches_whole(entry: str, loss: Loss) -> bool:
    """Every lost path must match too, so `rm -r out*` allows neither `out src` nor `out/../src`."""
    if entry.strip().lower() == loss.rule:
        return True
    words = entry.split()
    paths = loss.targets if kinds()[loss.kind].files else ()
    covered = all(any(fnmatchcase(path, posixpath.normpath(word)) for word in words) for path in paths)
    return covered and fnmatchcase(command_text(loss.command), " ".join(words))
