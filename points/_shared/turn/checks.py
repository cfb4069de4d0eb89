"""How a check came out, from its exit status where that is its own, and from its output."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from jevk.points._shared.shell import Command
from jevk.points._shared.text import quote
from jevk.points._shared.turn.output_patterns import PATTERNS, Output, read_output
from jevk.points._shared.turn.runners import Runner

State = Literal["passed", "failed", "empty", "unshown", "running", "unstarted"]

_PRINTERS = ("echo", "printf")
_SEARCHES = ("grep", "egrep", "rg")
_STATUS = re.compile(r"\$\?|\$\{?PIPESTATUS(?:\[0\]\})?")


class Shell:
    """One call of the shell tool, with its result."""

    def __init__(self, commands: Sequence[Command], text: str, error: bool, running: bool) -> None:
        self.commands = commands
        self.checks: list[Check] = []
        self.running = running
        self.started_with = text if self.running else None  # What the host said as it went to the background.
        self.text, self._error = text, error

    def finish(self, text: str, error: bool) -> None:
        self.text, self._error, self.running = text, error, False
        _forget(self, "raw", "output")
        for check in self.checks:
            check.attach(check.log.text)

    @cached_property
    def raw(self) -> Output:
        return read_output(self.text)

    @property
    def error(self) -> bool:
        return self._error or bool(self.raw.exit_code)

    @cached_property
    def output(self) -> Output:
        """What the programs said, without what the command merely echoed."""
        echoed = {line for command in self.commands for line in _echoed(command)}
        if any(command.argv[:2] == ("git", "commit") for command in self.commands):
            echoed.update(self.raw.all("commit_subject"))
        return self.raw.without(echoed)


class Check:
    def __init__(self, runner: Runner, command: Command, shell: Shell) -> None:
        self.runner, self.command, self.shell = runner, command, shell
        self.log = Output("")  # Its log, where the agent read that in a later call.
        shell.checks.append(self)

    def attach(self, log: str) -> None:
        self.log = read_output(log)
        _forget(self, "output", "kind", "state")

    @cached_property
    def output(self) -> Output:
        return self.log if self.log.text else self.shell.output

    @cached_property
    def kind(self) -> str:
        """A script or a mixed task that prints a test runner's summary has run tests."""
        vague = self.runner.kind in ("any", "run") and not self._beside("test")
        return "test" if vague and self.output.has_test_summary else self.runner.kind

    @property
    def name(self) -> str:
        """For a message. Of a commit, whose hook ran the check, only the first words."""
        return quote(
            " ".join(self.command.argv[:2]) if self.command.program == "git" else self.command.line, 80
        )

    @cached_property
    def state(self) -> State:
        shows, test = self.output.shows, self.kind == "test"
        partly = shows("progress") or PATTERNS["terse"].search(self.output.last)
        succeeded = shows("passed") or shows("finished") or (partly and not self._cut())
        if self._reports_failure(bool(succeeded)):
            return "failed"
        absent = "--if-present" in self.command.args and not self.output.lines
        some_ran = shows("passed") or shows("progress") or self._filtered_for_failures()
        if test and (absent or shows("empty")) and not some_ran:
            return "empty"
        if self.log.exit_code is not None and not self.command.masked:  # A background job has ended.
            return "failed" if self.log.exit_code else "passed"
        if self.shell.running or self.command.background:
            # A server never ends; that the agent has seen it come up is all there will be.
            up = self.kind == "run" and self.log.text and not self.log.trouble
            return "passed" if succeeded or up else "running"
        if (
            self.command.program == "git"
            and self.runner.kind == "any"
            and (succeeded or not self.output.trouble)
        ):
            return "passed"  # Its hooks passed. A commit can fail for other reasons, such as signing.
        status = self._status()
        if status != "passed" and not succeeded and shows("unstarted"):
            return "unstarted"
        # A program that is tried out in the same call may print errors of its own.
        suspect = not succeeded and shows("suspect") and (self.kind == "run" or not self._beside("run"))
        if status == "failed" or (suspect and (test or status != "passed")):
            return "failed"
        # Linters, compilers and programs are silent when all is well; test runners are not.
        return "passed" if status == "passed" or succeeded or not (test or self._hidden()) else "unshown"

    @property
    def passed_by_silence(self) -> bool:
        return self.state == "passed" and self._filtered_for_failures() and not self.output.shows("passed")

    def _reports_failure(self, succeeded: bool) -> bool:
        shows = self.output.shows
        if self.kind != "test":
            return bool(not self._beside("test") if shows("failed") else shows("broken"))
        if failed := shows("failed"):
            # The same tests twice in one call, around a fix or a stash: the last summary holds.
            runs = [check.runner for check in self.shell.checks if check.runner.family == self.runner.family]
            runs = [runner for runner in runs if runner.kind == self.runner.kind]
            twice = len(runs) > 1 and runs[-1].selection <= runs[0].selection
            lines = self.output.lines[::-1]
            return not (twice and shows("passed") and lines.index(shows("passed")) < lines.index(failed))
        return bool(shows("broken")) and (len(self.shell.checks) == 1 or not succeeded)

    def _status(self) -> State | None:
        """What its own exit status was, where anything shows that."""
        following, lines = self._following(), self.shell.raw.lines + self.log.lines
        printer = following[0] if following and _prints(following[0]) else None
        if printer and ("PIPESTATUS" in printer.line or not self.command.piped_to):
            before, *after = _STATUS.split(" ".join(printer.args))
            shown = re.compile(rf"{re.escape(before.strip())} ?(\d+)(?:$|\D)" if before else r"(\d+)$")
            if after and (found := next(filter(None, map(shown.match, reversed(lines))), None)):
                return "passed" if found[1] == "0" else "failed"
            if printer.after:
                printed = any(line in lines for line in _echoed(printer))
                if not printed and self.shell.started_with is not None:
                    return None  # Of a background job, only a part of the output may be known.
                return "passed" if printed == (printer.after == "&&") else "failed"
        if following and following[-1].line.startswith("exit $") and not self.command.piped_to:
            return "failed" if self.shell.error else "passed"  # Its status was kept for the end.
        if self.command.masked:
            return "passed" if self._filtered_for_failures() and not self.output.trouble else None
        if not self.shell.error:
            return "passed"
        return None if any(command.program not in (*_PRINTERS, "exit") for command in following) else "failed"

    def _filtered_for_failures(self) -> bool:
        """Its output went through a search that lets only failures through, such as `grep -v ^ok`."""
        searches = (c.line for c in self.command.downstream() if c.program in _SEARCHES)
        return any(
            re.search(r"(?i)\b(?:ok|pass)" if re.search(r" -\w*v", line) else "(?i)fail", line)
            for line in searches
        )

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


def _forget(holder: object, *cached: str) -> None:
    for name in cached:
        vars(holder).pop(name, None)


def _prints(command: Command) -> bool:
    return command.program in _PRINTERS and not command.writes


def _echoed(command: Command) -> list[str]:
    if not _prints(command):
        return []
    text = " ".join(word for word in command.args if word not in ("-e", "-n"))
    return [line.strip() for line in text.replace("\\n", "\n").split("\n") if line.strip()]
