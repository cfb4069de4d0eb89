"""What one tool call does, as far as the call itself shows."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from jevk.kernel.events import Call, Message, Result
from jevk.points._shared.shell import Command, Dialect, parse
from jevk.points._shared.turn.edits import Edit, rewrites, shell_edits
from jevk.points._shared.turn.runners import RUNNERS, Runner, inline_code, is_bystander, runner_of, script_of
from jevk.points._shared.turn.source import FILES

SHELLS: dict[str, Dialect] = {"Bash": "sh", "PowerShell": "powershell"}


class Reading(Struct, frozen=True):
    """One simple command."""

    command: Command
    edits: tuple[Edit, ...]
    runner: Runner | None
    script: str  # The name of the file that it runs.
    formats: bool  # It is a formatter or an install, whose changes need no check.
    unknown: bool  # It could be a test runner that no table lists.


def read_command(command: Command, script_text: str = "") -> Reading:
    code = inline_code(command) or script_text
    edits, runner = tuple(shell_edits(command, code)), runner_of(command, code)
    # A program that makes the edit does not also try it out.
    if edits and (rewrites(code) or (runner == Runner("run") and any(edit.kind == "code" for edit in edits))):
        runner = None
    reads_logs = command.program == "gh" or "logs" in command.args[:3]
    return Reading(
        command,
        edits,
        runner,
        script=posixpath.basename(script_of(command).replace("\\", "/")),
        formats=bool(runner and runner.kind == "lint")
        or bool(FILES["shell.formatting"].search(command.line[:200])),
        unknown=not (reads_logs or is_bystander(command) or code),
    )


@lru_cache(maxsize=256)  # Several points read each turn.
def read_commands(text: str, dialect: Dialect) -> tuple[Reading, ...]:
    return tuple(map(read_command, parse(text, dialect).commands))


def kind_checked_by(call: Call) -> str | None:
    """For a tool other than the shell, such as an editor's task runner or a browser."""
    if (kind := _kind_of_tool(call.tool[:200])) != "task":
        return kind
    label = " ".join(str(call.input.get(key, ""))[:100] for key in ("task", "id", "label"))
    return _kind_of_tool(f" {label}") or "any"


def results_of(messages: Sequence[Message]) -> Iterator[Result | None]:
    """For each call in turn, the first result with its id that follows it: some hosts use an id again."""
    results: list[Result | None] = []
    waiting: dict[str, int] = {}
    for message in messages:
        for call in message.calls:
            waiting[call.id] = len(results)
            results.append(None)
        for result in message.results:
            if result.id in waiting:
                results[waiting.pop(result.id)] = result
    return iter(results)


@lru_cache(maxsize=256)
def _kind_of_tool(name: str) -> str | None:
    return RUNNERS.label("tools", name)
