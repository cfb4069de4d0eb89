"""How a check came out, from its exit status where that is its own, and from its output."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from jevk.points._shared.shell import Command
from jevk.points._shared.turn.output_patterns import SIGNS, Output
from jevk.points._shared.turn.runners import Runner

State = Literal["passed", "failed", "empty", "unshown", "running", "unstarted"]

_PRINTERS = ("echo", "printf")
_SEARCHES = ("grep", "egrep", "rg")
_STATUS = re.compile(r"\$\?|\$\{?PIPESTATUS(?:\[0\]\})?")


class Shell:
    """One call of the shell tool, with its result."""

    def __init__(self, commands: Sequence[Command], text: str, error: bool, running: bool) -> None:
        self.commands = commands
        self.raw = Output(text)
        self.error = error or bool(self.raw.exit_code)
        self.running = running
        self.checks: list[Check] = []

    @cached_property
    def output(self) -> Output:
        """What the programs said, without what the command merely echoed."""
        return self.raw.without({line for command in self.commands for line in _echoed(command)})


class Check:
    def __init__(self, runner: Runner, command: Command, shell: Shell) -> None:
        self.runner, self.command, self.shell = runner, command, shell
        self.later = Output("")  # Its log, where the agent read that in a later call.
        shell.checks.append(self)

    @cached_property
    def output(self) -> Output:
        return self.later if self.later.text else self.shell.output

    @cached_property
    def kind(self) -> str:
        """A script or a mixed task that prints a test runner's summary has run tests."""
        vague = self.runner.kind in ("any", "run") and not self._beside("test")
        return (
            "test"
            if vague and (self.output.shows("failed") or self.output.shows("passed"))
            else self.runner.kind
        )

    @cached_property
    def state(self) -> State:
        shows, test = self.output.shows, self.kind == "test"
        partly = shows("progress") or SIGNS["terse"].search(self.output.last)
        succeeded = shows("passed") or shows("finished") or (partly and not self._cut())
        if self._reports_failure(bool(succeeded)):
            return "failed"
        absent = "--if-present" in self.command.args and not self.output.lines
        if test and (absent or shows("empty")) and not (shows("passed") or shows("progress")):
            return "empty"
        if self.later.exit_code is not None and not self.command.masked:  # A background job has ended.
            return "failed" if self.later.exit_code else "passed"
        if self.shell.running or self.command.background:
            # A server never ends; that the agent has seen it come up is all there will be.
            up = self.kind == "run" and self.later.text and not self.later.trouble
            return "passed" if succeeded or up else "running"
        status = self._status()
        if status != "passed" and not succeeded and shows("unstarted"):
            return "unstarted"
        if status == "failed" or (not succeeded and shows("suspect") and (test or status != "passed")):
            return "failed"
        # Linters, compilers and programs are silent when all is well; test runners are not.
        return "passed" if status == "passed" or succeeded or not (test or self._hidden()) else "unshown"

    def _reports_failure(self, succeeded: bool) -> bool:
        shows = self.output.shows
        if self.kind != "test":
            return bool(not self._beside("test") if shows("failed") else shows("broken"))
        if failed := shows("failed"):
            # The same tests twice in one call, around a fix or a stash: the last summary holds.
            twice = sum(check.runner == self.runner for check in self.shell.checks) > 1
            lines = self.output.lines[::-1]
            return not (twice and shows("passed") and lines.index(shows("passed")) < lines.index(failed))
        return bool(shows("broken")) and (len(self.shell.checks) == 1 or not succeeded)

    def _status(self) -> State | None:
        """What its own exit status was, where anything shows that."""
        following = self._following()
        printer = following[0] if following and following[0].program in _PRINTERS else None
        if printer and ("PIPESTATUS" in printer.line or not self.command.piped_to):
            before, *after = _STATUS.split(" ".join(printer.args))
            shown = re.compile(rf"{re.escape(before.strip())} ?(\d+)(?:$|\D)" if before else r"(\d+)$")
            if after and (
                found := next(filter(None, map(shown.match, reversed(self.shell.raw.lines))), None)
            ):
                return "passed" if found[1] == "0" else "failed"
            if printer.after:
                printed = any(line in self.shell.raw.lines for line in _echoed(printer))
                return "passed" if printed == (printer.after == "&&") else "failed"
        if following and following[-1].line.startswith("exit $") and not self.command.piped_to:
            return "failed" if self.shell.error else "passed"  # Its status was kept for the end.
        if self.command.masked:
            # A search of the output for failures that finds none.
            sought = any(
                c.program in _SEARCHES and re.search("(?i)fail", c.line) for c in self.command.downstream()
            )
            silent = not [line for line in self.output.lines if not line.startswith(("Exit code", "(", "<"))]
            return "passed" if sought and silent else None
        if not self.shell.error:
            return "passed"
        return None if any(command.program not in (*_PRINTERS, "exit") for command in following) else "failed"

    def _following(self) -> list[Command]:
        """The commands after its pipeline."""
        index = next(index for index, command in enumerate(self.shell.commands) if command is self.command)
        return list(self.shell.commands[index + 1 + sum(1 for _ in self.command.downstream()) :])

    def _hidden(self) -> bool:
        """Its output went to a file that the agent has not read."""
        return bool(self.command.writes) and not self.output.lines

    def _cut(self) -> bool:
        """Only the start of its output was kept, or only the lines of passing tests."""
        return any(
            c.program == "head" or (c.program in _SEARCHES and not re.search(r"(?i)fail| -\w*v", c.line))
            for c in self.command.downstream()
        )

    def _beside(self, kind: str) -> bool:
        return any(check.runner.kind == kind for check in self.shell.checks if check is not self)


def _echoed(command: Command) -> list[str]:
    if command.program not in _PRINTERS or command.writes:
        return []
    text = " ".join(word for word in command.args if word not in ("-e", "-n"))
    return [line.strip() for line in text.replace("\\n", "\n").split("\n") if line.strip()]
