"""A session's edits and checks, in the order in which they happened."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from msgspec import Struct, structs

from jevk.kernel.events import EDIT_TOOLS, Call, Message, Result
from jevk.points._shared.shell import Command, parse
from jevk.points._shared.turn.checks import Check, Shell
from jevk.points._shared.turn.claims import read_claims
from jevk.points._shared.turn.edits import Edit, project_path, rewrites, shell_edits, tool_edits
from jevk.points._shared.turn.history import exchanges
from jevk.points._shared.turn.output_patterns import read_output
from jevk.points._shared.turn.runners import (
    RUNNERS,
    Runner,
    inline_code,
    is_bystander,
    matches,
    runner_of,
    script_of,
)
from jevk.points._shared.turn.source import FILES

SHELL_TOOLS = ("Bash", "PowerShell")
_OUTPUT_TOOLS = ("BashOutput", "TaskOutput")
_AGENT_TOOLS = ("Task", "Agent")
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_MAX_TEXT = 20_000

Step = Edit | Check


class Work:
    """`changes` holds what calls really changed on disk, by call id. It replaces the guess from their input.

    Each of `required` is a command that counts as a check, whether or not runners.toml knows it.
    """

    def __init__(
        self,
        messages: Sequence[Message],
        cwd: str = "",
        changes: Mapping[str, Sequence[Edit]] | None = None,
        required: Sequence[str] = (),
    ) -> None:
        self.exchanges = exchanges(messages)
        self.turns: list[list[Step]] = []  # The steps of each exchange.
        self.baselines: list[Check] = []  # Runs made while the change was put aside, to compare with.
        self._cwd, self._changes, self._required = cwd, changes or {}, required
        self._texts: dict[str, str] = {}  # Whole files, as they were last read or written.
        self._scripts: dict[str, str] = {}  # Files that the agent wrote from scratch, by name.
        self._background: dict[str, Shell] = {}
        self.read_a_log = False  # In the last turn. It may show a run that the user made.
        self._stashed = self._reverted = False
        for exchange in self.exchanges:
            self.turns.append([])
            self.read_a_log = False
            for call, result in exchange.calls():
                self._add_call(call, result)
        self.request, self.closing = self.exchanges[-1].request, self.exchanges[-1].closing
        self.turn = self.turns[-1]
        self.steps = [step for turn in self.turns for step in turn]

    def known_texts(self) -> dict[str, str]:
        return {path: _LINE_NUMBER.sub("", text) for path, text in self._texts.items()}

    def _add_call(self, call: Call, result: Result | None) -> None:
        text, error = (result.text, result.error) if result else ("", False)
        running = not result or bool(call.input.get("run_in_background"))
        command, real = call.input.get("command"), self._changes.get(call.id)
        start = call.id.rpartition("-")[0]  # The end of a background call has its id, with a number added.
        if start in self._background and not running:
            self._background.pop(start).finish(text, error)
        elif call.tool in SHELL_TOOLS and isinstance(command, str):
            started = Shell(_read_shell(command, call.tool), text, error, running)
            self._background |= {call.id: started} if running else {}
            self._add_shell(started, real)
        elif call.tool in EDIT_TOOLS:
            for edit in () if error else real or tool_edits(call):
                self._add_edit(edit)
        elif call.tool in (*_OUTPUT_TOOLS, "Read"):
            self._add_read(call, text, error)
        else:
            for edit in real or ():
                self._add_edit(edit)
            for kind in _kinds_checked_by(call, text, running):
                tool = Command(argv=(call.tool,), program=call.tool)
                shell = Shell([tool], "" if call.tool in _AGENT_TOOLS else text, error, running)
                self._background |= {call.id: shell} if running and call.tool not in _AGENT_TOOLS else {}
                self.turns[-1].append(Check(Runner(kind), tool, shell))

    def _add_shell(self, shell: Shell, real: Sequence[Edit] | None) -> None:
        readings = [self._read(command) for command in shell.commands]
        guessed = {posixpath.basename(edit.path) for reading in readings for edit in reading.edits}
        unwritten = list(real or ())
        # What no word of the command explains was done by a generator, a formatter or a check.
        formats = any(reading.formats or reading.runner == Runner("lint") for reading in readings)
        checks = any(reading.runner for reading in readings)
        for edit in [edit for edit in unwritten if posixpath.basename(edit.path) not in guessed]:
            unwritten.remove(edit)
            self._add_edit(structs.replace(edit, harmless=formats or (checks and edit.kind != "code")))
        for command, reading in zip(shell.commands, readings, strict=True):
            if self._is_stash(command):
                continue
            if real:
                names = {posixpath.basename(edit.path) for edit in reading.edits}
                for edit in [edit for edit in unwritten if posixpath.basename(edit.path) in names]:
                    unwritten.remove(edit)
                    self._add_edit(edit)
            elif reading.edits and not _failed_to_edit(shell):
                for edit in reading.edits:
                    self._add_edit(edit)
            if runner := reading.runner or self._unlisted_runner(command, shell, reading):
                check = Check(runner, command, shell)
                self.baselines += [check] * (self._stashed or self._reverted)
                self.turns[-1] += [check] * (not self._stashed)
            elif command.program in ("cat", "tail", "grep") and command.args and not shell.checks:
                self._attach_log(command.args[-1], shell.text)

    def _read(self, command: Command) -> "_Reading":
        reading = _read_command(_ById(command))
        script = self._scripts.get(reading.script)
        return _read_command(_ById(command), script) if script else reading

    def _unlisted_runner(self, command: Command, shell: Shell, reading: "_Reading") -> Runner | None:
        if any(matches(command, required) for required in self._required):
            return Runner("any")
        if reading.edits:
            return None
        if RUNNERS["hooked"].match(command.line[:200]):
            shown = any(map(shell.output.shows, ("passed", "failed", "hooks")))
            return None if shell.checks else Runner("any" if shown else "hook")
        if not reading.unknown or any(check.runner.kind != "build" for check in shell.checks):
            return None
        # An unknown command that prints a test runner's summary has run tests.
        if shell.output.shows("passed") or shell.output.shows("failed"):
            return Runner("any")
        return None

    def _is_stash(self, command: Command) -> bool:
        """Between `git stash` and its pop, a check sees the code as it was before the turn."""
        if command.argv[:2] != ("git", "stash"):
            return False
        if command.args[1:2] in (("pop",), ("apply",)):
            was, self._stashed = self._stashed, False
            return was
        self._stashed |= bool(re.match("git stash(?: push| save| -|$)", command.line))
        return False

    def _add_edit(self, edit: Edit) -> None:
        path = project_path(edit.path, self._cwd)
        name = posixpath.basename(path)
        if edit.removed and (name in self._scripts or ("." not in name and edit.harmless)):
            # What the agent wrote and then removed was scratch, and no change to the project.
            self.turns[-1][:] = [step for step in self.turns[-1] if not _concerns(step, name)]
            if name in self._scripts or edit.harmless:
                return
        known = self._texts.pop(path, "")
        if edit.whole and not edit.old:
            edit = structs.replace(edit, old=_LINE_NUMBER.sub("", known))
        if edit.whole and not edit.old:
            self._scripts[name] = edit.new[:_MAX_TEXT]
        self._texts |= {path: edit.new} if edit.whole else {}
        if edit.kind != "none":
            earlier = (step for step in self.turns[-1] if isinstance(step, Edit))
            self._reverted = edit.restored and any(step.path.endswith(path) for step in earlier)
            self._stashed = False  # The agent works on from here, so later checks are about its change.
        self.turns[-1].append(structs.replace(edit, path=path))

    def _add_read(self, call: Call, text: str, error: bool) -> None:
        path = str(call.input.get("file_path", ""))
        if path and not error and call.input.keys() == {"file_path"}:
            self._texts[project_path(path, self._cwd)] = text
        if not path or FILES["logs"].search(path):
            job = next((str(value) for key, value in call.input.items() if key.endswith("_id")), "")
            self._attach_log(path or job, _LINE_NUMBER.sub("", text[-_MAX_TEXT:]))

    def _attach_log(self, path: str, text: str) -> None:
        """Give a later look at a log, or at a background job, to the check that wrote it."""
        self.read_a_log |= bool(FILES["logs"].search(path))
        for check in reversed([check for turn in self.turns[-2:] for check in checks_in(turn)]):
            piped = [word for command in check.command.downstream() for word in command.args]
            logs = [write.path for write in check.command.writes] + piped
            job = check.shell.started_with is not None and path in check.shell.started_with
            if job or (path and any(path.endswith(log.removeprefix("./")) for log in logs)):
                check.log = read_output(text)
                return


def checks_in(steps: Sequence[Step]) -> list[Check]:
    return [step for step in steps if isinstance(step, Check)]


def edits_in(steps: Sequence[Step], *kinds: str) -> list[Edit]:
    return [step for step in steps if isinstance(step, Edit) and (not kinds or step.kind in kinds)]


class _Reading(Struct, frozen=True):
    """What one simple command does, as far as its own text shows."""

    edits: tuple[Edit, ...]
    runner: Runner | None
    script: str  # The name of the file that it runs.
    formats: bool
    unknown: bool  # It could be a test runner that no table lists.


class _ById:
    """A cache key for a command, which cannot be hashed."""

    def __init__(self, command: Command) -> None:
        self.command = command

    def __hash__(self) -> int:
        return id(self.command)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ById) and other.command is self.command


# The whole session is read again at the end of each turn, so these two remember more than `parse` does.
@lru_cache(maxsize=1_024)
def _read_shell(text: str, tool: str) -> Sequence[Command]:
    if tool == "PowerShell":  # Its command lines read well enough as a POSIX shell's.
        text = re.sub(r"(?m)(?:^|(?<=[;(]))\s*& ", "", text.replace("\\", "/").replace("`\n", " "))
    return parse(text).commands


@lru_cache(maxsize=4_096)
def _read_command(key: _ById, script_text: str = "") -> _Reading:
    command = key.command
    code = inline_code(command) or script_text
    edits, runner = tuple(shell_edits(command, code)), runner_of(command, code)
    # A program that makes the edit does not also try it out.
    if edits and (rewrites(code) or (runner == Runner("run") and edits_in(edits, "code"))):
        runner = None
    reads_logs = command.program == "gh" or "logs" in command.args[:3]
    return _Reading(
        edits,
        runner,
        script=posixpath.basename(script_of(command)),
        formats=bool(FILES["shell.formatting"].search(command.line[:200])),
        unknown=not (reads_logs or is_bystander(command) or code),
    )


def _kinds_checked_by(call: Call, text: str, running: bool) -> Sequence[str]:
    """For a tool other than the shell, such as an editor's task runner or a browser."""
    if call.tool in _AGENT_TOOLS:  # A subagent answers for its own claim when it stops.
        return ["any"] * (running or bool(read_claims(text).checks))
    kind = RUNNERS.label("tools", call.tool)
    if kind == "task":
        label = " ".join(str(call.input.get(key, ""))[:100] for key in ("task", "id", "label"))
        kind = RUNNERS.label("tools", f" {label}") or "any"
    return [kind] if kind else []


def _failed_to_edit(shell: Shell) -> bool:
    """A command that fails may have made its edit first, unless that is where it failed."""
    if not shell.error or shell.checks:
        return False
    complaint = FILES["shell.edit_errors"].search(shell.text[:200])
    return len(shell.commands) == 1 or (bool(complaint) and not shell.output.shows("failed"))


def _concerns(step: Step, name: str) -> bool:
    if isinstance(step, Edit):
        return f"/{step.path}".endswith(f"/{name}") or f"{step.path}/".startswith(f"{name}/")
    return "." in name and name in step.command.line and step.state == "failed"
