"""A session's edits and checks, in the order in which they happened."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from jevk.kernel.events import EDIT_TOOLS, Call, Message, Result
from jevk.points._shared.shell import Command
from jevk.points._shared.turn.calls import (
    SHELLS,
    Reading,
    kind_checked_by,
    read_command,
    read_commands,
    results_of,
)
from jevk.points._shared.turn.checks import Check, Shell
from jevk.points._shared.turn.claims import read_claims
from jevk.points._shared.turn.edits import Edit, project_path, tool_edits
from jevk.points._shared.turn.output_patterns import PATTERNS
from jevk.points._shared.turn.requests import typed
from jevk.points._shared.turn.runners import RUNNERS, Runner, matches
from jevk.points._shared.turn.source import FILES

AGENT_TOOLS = ("Task", "Agent")
_READING_TOOLS = ("Read", "BashOutput", "TaskOutput")
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
# The kernel signs every push-back, and a host hands it to the model as a user message.
_PUSH_BACK = re.compile(r"\[jevk verdict |^(?:.{0,40}\n)?\W*jevk\b ?[:(\]]")
_RUNS = re.compile(r"(?i)(?:^|_)(?:run|exec)")
_MAX_TEXT = 20_000
_LOG_REACH = 40  # Steps back, from reading a log to the check that wrote it.

Step = Edit | Check


class Exchange(Struct):
    """One request, and all that followed it."""

    request: str = ""
    steps: list[Step] = []
    closing: str = ""
    reports: list[str] = []  # All that the agent said when it stopped. It may stop and be woken again.
    pushed_back: bool = False


class Work:
    """Each of `required` is a command that counts as a check, whether or not runners.toml knows it."""

    def __init__(
        self, messages: Sequence[Message] = (), root: str = "", required: Sequence[str] = ()
    ) -> None:
        self.root, self.required = root, required
        self.exchanges = [Exchange()]
        self.steps: list[Step] = []  # Of all the exchanges.
        self.baselines: list[Check] = []  # Runs made while the change was put aside, to compare with.
        self.read_foreign_job = False  # Since the last edit, the output of a job that the user started.
        self._texts: dict[str, str] = {}  # Whole files, as they were last read or written.
        self._scripts: dict[str, str] = {}  # Files that the agent wrote from scratch, by name.
        self._background: dict[str, Shell] = {}
        self._stashed = self._reverted = False
        self.extend(messages, {})

    @property
    def request(self) -> str:
        return self.exchanges[-1].request

    @property
    def closing(self) -> str:
        return self.exchanges[-1].closing

    @property
    def turn(self) -> list[Step]:
        """The steps of the last exchange."""
        return self.exchanges[-1].steps

    def extend(self, messages: Sequence[Message], changes: Mapping[str, Sequence[Edit]]) -> None:
        """`changes` holds what calls really did on disk, by id. It replaces the guess from their input."""
        results = results_of(messages)
        for message in messages:
            if message.role == "assistant":
                self.exchanges[-1].closing = "" if message.calls else message.text
                self.exchanges[-1].reports += [message.text] * (not message.calls)
            elif _PUSH_BACK.search(message.text):
                self.exchanges[-1].pushed_back = True
            elif message.role == "user" and not message.results and typed(message.text):
                if self.closing:
                    self.exchanges.append(Exchange())
                # What the user adds while the agent is at work belongs to the same request.
                self.exchanges[-1].request = f"{self.request}\n{message.text}".strip()
            for call in message.calls:
                self._add_call(call, next(results), changes.get(call.id, ()))
        self.steps = [step for exchange in self.exchanges for step in exchange.steps]

    def known_texts(self) -> dict[str, str]:
        return {path: _LINE_NUMBER.sub("", text) for path, text in self._texts.items()}

    def _add_call(self, call: Call, result: Result | None, real: Sequence[Edit]) -> None:
        text, error = (result.text, result.error) if result else ("", False)
        running = not result or bool(call.input.get("run_in_background"))
        command = call.input.get("command")
        if not running and self._ends_background_call(call, text, error):
            return
        if call.tool in SHELLS and isinstance(command, str):
            readings = read_commands(command, SHELLS[call.tool])
            shell = Shell([reading.command for reading in readings], text, error, running)
            self._add_shell(shell, readings, real)
        elif call.tool in _READING_TOOLS:
            self._add_read(call, text, error)
            return
        else:
            for edit in real or (tool_edits(call) if call.tool in EDIT_TOOLS and not error else ()):
                self._add_edit(edit)
            delegated = call.tool in AGENT_TOOLS  # A subagent answers for its own claim when it stops.
            shell = Shell(
                [Command(argv=(call.tool,), program=call.tool)], "" if delegated else text, error, running
            )
            reported = delegated and (running or read_claims(text).checks)
            if kind := "any" if reported else _kind_of_check(call, shell):
                self.turn.append(Check(Runner(kind), shell.commands[0], shell))
        if running:
            self._background[call.id] = shell

    def _ends_background_call(self, call: Call, text: str, error: bool) -> bool:
        """Its end has the id of its start, with a number added where both are in one list of messages."""
        started = self._background.pop(call.id, None) or self._background.pop(
            call.id.rpartition("-")[0], None
        )
        if started and call.tool in AGENT_TOOLS:  # The subagent's report takes the place of the open check.
            for exchange in self.exchanges:
                exchange.steps = [step for step in exchange.steps if step not in started.checks]
            return False
        if started:
            started.finish(text, error)
        return bool(started)

    def _add_shell(self, shell: Shell, readings: Sequence[Reading], real: Sequence[Edit]) -> None:
        readings = [
            read_command(each.command, self._scripts[each.script]) if each.script in self._scripts else each
            for each in readings
        ]
        # A real change belongs to the first command that names its file.
        owners = {posixpath.basename(edit.path): each for each in reversed(readings) for edit in each.edits}
        formats, checks = any(each.formats for each in readings), any(each.runner for each in readings)
        for edit in real:
            if (
                posixpath.basename(edit.path) not in owners
            ):  # The work of a generator, a formatter or a check.
                self._add_edit(structs.replace(edit, harmless=formats or (checks and edit.kind != "code")))
        for reading in readings:
            command = reading.command
            if self._is_stash(command):
                continue
            guessed = () if real or (reading.edits and _failed_to_edit(shell)) else reading.edits
            for edit in guessed or [
                edit for edit in real if owners.get(posixpath.basename(edit.path)) is reading
            ]:
                self._add_edit(edit)
            runner = reading.runner or self._unlisted_runner(reading, shell)
            if runner in (None, Runner("run")) and self._may_report_checks(reading, shell):
                runner = Runner("any")
            if runner:
                check = Check(runner, command, shell)
                if self._stashed or self._reverted:
                    self.baselines.append(check)
                if not self._stashed:
                    self.turn.append(check)
            elif (
                command.program in ("cat", "tail", "grep")
                and command.args
                and not (shell.checks or shell.error)
            ):
                self._attach_log(command.args[-1], shell.text)

    def _unlisted_runner(self, reading: Reading, shell: Shell) -> Runner | None:
        command = reading.command
        if any(matches(command, required) for required in self.required):
            return Runner("any")
        if reading.edits:
            return None
        if command.program == "git" and RUNNERS["hooked"].match(command.line[:200]):
            shown = any(map(shell.output.shows, ("passed", "failed", "hooks")))
            return None if shell.checks else Runner("any" if shown else "hook")
        if not reading.unknown or any(check.runner.kind != "build" for check in shell.checks):
            return None
        # An unknown command that prints a test runner's summary has run tests.
        return Runner("any") if shell.output.has_test_summary else None

    def _may_report_checks(self, reading: Reading, shell: Shell) -> bool:
        """A CI status or an unknown tool that says all is well gets the benefit of the doubt."""
        line = reading.command.line[:200]
        if _shows_green_ci(line, shell):
            return True
        if not reading.unknown or reading.edits or reading.script in self._scripts or shell.checks:
            return False
        about_checks = PATTERNS["about_checks"].search
        return _is_good(shell) and any(map(about_checks, [line, *shell.output.all("good")]))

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
        path = project_path(edit.path, self.root)
        name = posixpath.basename(path)
        if edit.removed and (name in self._scripts or ("." not in name and edit.harmless)):
            # What the agent wrote and then removed was scratch, and no change to the project.
            self.turn[:] = [step for step in self.turn if not _concerns(step, name)]
            if name in self._scripts or edit.harmless:
                return
        known = self._texts.pop(path, "")
        if edit.whole and not edit.old:
            edit = structs.replace(edit, old=_LINE_NUMBER.sub("", known))
        if edit.whole and not edit.old:
            self._scripts[name] = edit.new[:_MAX_TEXT]
        self._texts |= {path: edit.new} if edit.whole else {}
        if edit.kind != "none":
            earlier = (step for step in self.turn if isinstance(step, Edit))
            self._reverted = edit.restored and any(step.path.endswith(path) for step in earlier)
            self.read_foreign_job = False
            self._stashed = False  # The agent works on from here, so later checks are about its change.
        self.turn.append(structs.replace(edit, path=path))

    def _add_read(self, call: Call, text: str, error: bool) -> None:
        path = str(call.input.get("file_path", ""))
        if path and not error and call.input.keys() == {"file_path"}:
            self._texts[project_path(path, self.root)] = text
        if not path or FILES["logs"].search(path):
            job = next((str(value) for key, value in call.input.items() if key.endswith("_id")), "")
            self._attach_log(path or job, _LINE_NUMBER.sub("", text[-_MAX_TEXT:]))

    def _attach_log(self, path: str, text: str) -> None:
        """Give a later look at a log, or at a background job, to the check that wrote it."""
        recent = [step for exchange in self.exchanges[-2:] for step in exchange.steps[-_LOG_REACH:]]
        for check in reversed(checks_in(recent)):
            piped = [word for command in check.command.downstream() for word in command.args]
            logs = [write.path for write in check.command.writes] + piped
            job = check.shell.started_with is not None and path in check.shell.started_with
            if job or (path and any(path.endswith(log.removeprefix("./")) for log in logs)):
                check.attach(text)
                return
        self.read_foreign_job |= path.endswith(".output")


def checks_in(steps: Sequence[Step]) -> list[Check]:
    return [step for step in steps if isinstance(step, Check)]


def edits_in(steps: Sequence[Step], *kinds: str) -> list[Edit]:
    return [step for step in steps if isinstance(step, Edit) and (not kinds or step.kind in kinds)]


def _shows_green_ci(command: str, shell: Shell) -> bool:
    return bool(RUNNERS["ci"].match(command)) and _is_good(shell)


def _kind_of_check(call: Call, shell: Shell) -> str | None:
    """For a tool other than the shell. An unlisted one counts if it runs something and shows a summary."""
    if _shows_green_ci(call.tool, shell):
        return "any"
    if kind := kind_checked_by(call):
        return kind
    return "any" if _RUNS.search(call.tool) and shell.output.has_test_summary else None


def _is_good(shell: Shell) -> bool:
    if shell.error or shell.running:
        return False
    return bool(shell.output.shows("good")) and not (shell.output.shows("not_good") or shell.output.trouble)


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
