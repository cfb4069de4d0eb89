"""A turn's edits and checks, in the order in which they happened."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from jevk.kernel.events import EDIT_TOOLS, Call, Message, Result
from jevk.points._shared.shell import Command, parse
from jevk.points._shared.turn.checks import Check, Shell
from jevk.points._shared.turn.claims import read_claims
from jevk.points._shared.turn.edits import FILES, Edit, rewrites, shell_edits, tool_edits
from jevk.points._shared.turn.output_patterns import Output
from jevk.points._shared.turn.runners import Runner, inline_code, is_bystander, runner_of, script_of

_NOTICE = re.compile(
    r"\s*(?:<(?:[a-z]+-[\w-]+|environment_context|user_instructions|ide_\w+)[ >]"
    r"|\[Request interrupted|Caveat: |This session is being continued)"
)
_PUSH_BACK = re.compile(r"^\W*(?:\w*Stop hook|TaskCompleted hook|hook_prompt|jevk\b ?[:(\]])|\[jevk verdict ")
_BACKGROUND = re.compile(
    r"(?i)(?:running in|moved to) (?:the )?background|Async agent launched|running with session ID"
)
_REFUSED_EDIT = re.compile(
    r"\s*(?:<tool_use_error>|Error\b|String to replace not found|The user doesn't want)"
)
_FAILED_EDIT = re.compile(
    r"^(?:sed|perl|patch|cp|mv|rm|error|fatal|\S*sh): |^Traceback|Hunk #\d+ FAILED", re.MULTILINE
)
_TEST_TOOL = re.compile(r"(?i)(?:run|execute)_?tests?|tests?_?run")
_OUTPUT_TOOLS = ("BashOutput", "TaskOutput")
_AGENT_TOOLS = ("Task", "Agent")


def is_users_own(text: str) -> bool:
    """Hosts also put notices, and our push-backs, in the user's place."""
    return bool(text.strip()) and not _NOTICE.match(text) and not _PUSH_BACK.search(text)


class Exchange(Struct, frozen=True):
    """The last request of a history, and all that followed it."""

    messages: Sequence[Message]
    request: str
    closing: str
    pushed_back: bool


def exchange(messages: Sequence[Message]) -> Exchange:
    asked = [i for i, m in enumerate(messages) if m.role == "user" and not m.results and is_users_own(m.text)]
    turn = messages[asked[-1] :] if asked else messages
    last = next((message for message in reversed(turn) if message.role == "assistant"), None)
    return Exchange(
        turn,
        request=turn[0].text if asked else "",
        closing=last.text if last and not last.calls else "",
        pushed_back=any(m.role != "assistant" and _PUSH_BACK.search(m.text) for m in turn),
    )


class Work:
    """What was done for the last request of a history, or for all of them."""

    def __init__(self, messages: Sequence[Message], *, throughout: bool = False) -> None:
        self.said = exchange(messages)
        self.steps: list[Edit | Check] = []
        self._scripts: dict[str, str] = {}  # The text of files written in this turn, by name.
        self._typed: list[str] = []  # The commands that made edits, and the lines that edits added.
        self._stashed = self._reverted = False
        self.baselines: list[Check] = []  # Runs made while the change was put aside, to compare with.
        calls = list(_pairs(messages if throughout else self.said.messages))
        for call, result in calls:
            self._take(call, result)
        # Neither an edit nor a check was so much as tried.
        self.idle = not self.steps and not any(call.tool in EDIT_TOOLS for call, _ in calls)

    def edits(self, *stakes: str) -> list[Edit]:
        return [step for step in self.steps if isinstance(step, Edit) and step.stake in stakes]

    def checks(self, after: Edit | None = None) -> list[Check]:
        start = next((index for index, step in enumerate(self.steps) if step is after), 0)
        return [step for step in self.steps[start:] if isinstance(step, Check)]

    def _take(self, call: Call, result: Result | None) -> None:
        command, text = call.input.get("command"), result.text if result else ""
        error = bool(result and result.error)
        running = not result or bool(call.input.get("run_in_background") or _BACKGROUND.search(text[:200]))
        if call.tool == "Bash" and isinstance(command, str):
            self._shell(Shell(parse(command).commands, text, error, running))
        elif call.tool in EDIT_TOOLS:
            if not error and not _REFUSED_EDIT.match(text):
                for edit in tool_edits(call):
                    self._edit(edit)
        elif _TEST_TOOL.search(call.tool) or (
            call.tool in _AGENT_TOOLS and (running or read_claims(text).checks)
        ):
            # A subagent answers for its own claim when it stops.
            tool = Command(argv=(call.tool,), program=call.tool)
            self.steps.append(Check(Runner("test"), tool, Shell([tool], text, error, running)))
        elif call.tool in (*_OUTPUT_TOOLS, "Read"):
            self._read_log(
                str(call.input.get("file_path", "")), re.sub(r"(?m)^ *\d+[→\t]", "", text[-20_000:])
            )

    def _shell(self, shell: Shell) -> None:
        for command in shell.commands:
            if self._stash(command):
                continue
            code = inline_code(command) or self._scripts.get(posixpath.basename(script_of(command)), "")
            edits = list(shell_edits(command, code))
            # A command that fails may have made its edit first, unless that is where it failed.
            unmade = shell.error and (len(shell.commands) == 1 or (not shell.checks and _failed_edit(shell)))
            for edit in edits:
                if edit.removed:
                    self._remove(edit, unmade)
                elif not unmade:
                    self._edit(edit)
            if edits:
                self._typed.append(f"{command.line}\n{code}")
            runner = runner_of(command, code) or _by_its_output(command, shell) or self._install(command)
            # A program that makes the edit does not also try it out.
            if edits and (
                rewrites(code) or (runner == Runner("run") and any(e.stake == "code" for e in edits))
            ):
                continue
            if runner:
                check = Check(runner, command, shell)
                self.baselines += [check] * (self._stashed or self._reverted)
                self.steps += [check] * (not self._stashed)
            elif command.program in ("cat", "tail", "grep") and command.args and not shell.checks:
                self._read_log(command.args[-1], shell.raw.text)

    def _stash(self, command: Command) -> bool:
        """Between `git stash` and its pop, a check sees the code as it was before the turn."""
        if command.line.startswith(("git stash pop", "git stash apply")):
            was, self._stashed = self._stashed, False
            return was
        self._stashed |= bool(re.match("git stash(?: push| save| -|$)", command.line))
        return False

    def _install(self, command: Command) -> Runner | None:
        """Where only a manifest changed, to install from it is to try it out."""
        installs = FILES["shell.installing"].match(command.line[:200])
        return Runner("run") if installs and self.edits("manifest") and not self.edits("code") else None

    def _edit(self, edit: Edit) -> None:
        # Taking out the prints that this turn put in leaves the code as the last check saw it, but quieter.
        traces = edit.traces
        if traces and all(any(line.strip() in text for text in self._typed) for line in traces):
            edit = structs.replace(edit, stake="none")
        if edit.stake != "none":
            self._reverted = edit.restored and any(e.path.endswith(edit.path) for e in self.edits("code"))
        self._typed.append("\n".join(set(edit.new.split("\n")) - set(edit.old.split("\n"))))
        if edit.whole:
            self._scripts[posixpath.basename(edit.path)] = edit.new[:20_000]
        self.steps.append(edit)

    def _remove(self, removal: Edit, unmade: bool) -> None:
        """What is written and removed within the turn was scratch, and no change to the project."""
        name = posixpath.basename(removal.path)
        if name in self._scripts or ("." not in name and removal.stake == "none"):
            self.steps = [step for step in self.steps if not _concerns(step, name)]
        elif not unmade and removal.stake != "none":
            self.steps.append(removal)

    def _read_log(self, path: str, text: str) -> None:
        """Give a later look at a log, or at a background job, to the check that wrote it."""
        for check in reversed(self.checks()):
            piped = [word for command in check.command.downstream() for word in command.args]
            logs = [write.path for write in check.command.writes] + piped
            job = check.shell.running and (not path or path in check.shell.raw.text)
            if job or (path and any(path.endswith(log.removeprefix("./")) for log in logs)):
                check.later = Output(text)
                return


def _pairs(turn: Sequence[Message]) -> Iterator[tuple[Call, Result | None]]:
    """Each call with the first result for its id that follows it: some hosts use an id again."""
    calls: list[Call] = []
    waiting: dict[str, int] = {}
    results: dict[int, Result] = {}
    for message in turn:
        for call in message.calls:
            waiting[call.id] = len(calls)
            calls.append(call)
        results |= {waiting.pop(result.id): result for result in message.results if result.id in waiting}
    return ((call, results.get(index)) for index, call in enumerate(calls))


def _by_its_output(command: Command, shell: Shell) -> Runner | None:
    """An unknown command that prints a test runner's summary has run tests."""
    reads_logs = command.program == "gh" or "logs" in command.args[:3]
    tested = any(check.runner.kind != "build" for check in shell.checks)
    if tested or reads_logs or is_bystander(command) or inline_code(command):
        return None
    return Runner("test") if shell.output.shows("passed") or shell.output.shows("failed") else None


def _failed_edit(shell: Shell) -> bool:
    return bool(_FAILED_EDIT.search(shell.raw.text[:200])) and not shell.raw.shows("failed")


def _concerns(step: Edit | Check, name: str) -> bool:
    if isinstance(step, Edit):
        return step.path.endswith(f"/{name}") or f"{step.path}/".startswith(f"{name}/")
    return "." in name and name in step.command.line and step.state == "failed"
