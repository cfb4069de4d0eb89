"""Hold a pattern of `deny` or `ask` against a parsed command."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from msgspec import structs

from jevk.points._shared.shell import Command, Dialect, parse
from jevk.points._shared.shell.options import operands_of, without_globals
from jevk.points.risk.policy.words import CMDLET, Operand, Option, Words, program_words, words_of
from jevk.points.risk.reasons import command_text

GLOB = re.compile(r"[*?\[]")
_AS_CLAUDE_WRITES = re.compile(r"(?:Bash|PowerShell)\((.*?)(?::\*| \*)?\)")
_PATH_OR_VALUE = re.compile(r"[/.~=]")
_HOME = re.compile(r"^(~|\$HOME|\$\{HOME\})(?=/|$)")
_HERE = re.compile(r"^(\$PWD|\$\{PWD\}|\$\(pwd\))(?=/|$)")
_INTERPRETERS = frozenset(
    ["sh", "bash", "zsh", "source", ".", "pwsh", "powershell", "python", "node", "ruby", "perl"]
)
_RUN_PACKAGES = ("pnpm", "yarn", "bun")
_THEIR_OWN_WORDS = ("rm", "ls", "install", "link", "unlink", "test", "env", "init", "patch")


class Folders:
    """Where a call runs. A path in a pattern starts at the workspace."""

    def __init__(self, workspace: str, cwd: str, home: str) -> None:
        self.workspace, self.cwd, self._home = workspace, cwd or workspace, home

    def absolute(self, path: str, start: str) -> str:
        path = _HERE.sub(".", _HOME.sub(lambda _: self._home, path))
        return posixpath.normpath(posixpath.join(start, path))


class Seen:
    """A command of a call, split into words only if a pattern names its program."""

    def __init__(self, command: Command, folders: Folders) -> None:
        self.command, self.folders = command, folders
        self.program = program_words(command)[0]

    @cached_property
    def lines(self) -> set[str]:
        return {command_text(self.command), " ".join(self.command.argv)}

    @cached_property
    def words(self) -> Words:
        words = words_of(self.command)
        if self.command.reads:
            words.operands.append(Operand(self.command.reads))
        if self.program == "git" and words.operands[:1] == [Operand("push")]:
            # `+HEAD:refs/heads/main` forces a push to `main`.
            for text in [each.text for each in words.operands[1:]]:
                words.options += [Option("--force")] * text.startswith("+")
                words.options += [Option("--delete")] * text.startswith(":")
                if (branch := text.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/")) != text:
                    words.operands.append(Operand(branch))
        return words

    def names(self, text: str, wanted: str) -> bool:
        """Is a word of the command the wanted one, or another way to write that path?"""
        if fnmatchcase(text, wanted) or text == wanted:
            return True
        if not (_PATH_OR_VALUE.search(text + wanted) or self.command.directory or GLOB.search(text)):
            return False
        folders = self.folders
        path = folders.absolute(without_globals(self.command).path(text), folders.cwd)
        meant = folders.absolute(wanted, folders.workspace)
        if posixpath.normpath(text) == posixpath.normpath(wanted) or fnmatchcase(path, meant):
            return True
        # The shell expands `.en*` to `.env`, but `*` to no name that starts with a dot.
        hidden = posixpath.basename(meant).startswith(".") > posixpath.basename(path).startswith(".")
        expands = self.words.any_order and path.count("/") == meant.count("/") and not hidden
        return expands and bool(GLOB.search(text)) and fnmatchcase(meant, path)


def views(command: Command) -> Iterator[Command]:
    """The command, and the other commands that it amounts to."""
    yield command
    for wrapper in command.wrappers:
        argv = (*wrapper.split(), *filter(None, [command.place]), *command.argv)
        yield structs.replace(command, argv=argv, program=argv[0], wrappers=())
    first = next(iter(operands_of(command.args[:5])), "")
    if command.program in _RUN_PACKAGES and first:  # `yarn deploy` is `yarn run deploy`.
        rest = [word for word in command.args if word != "run"] if first == "run" else ["run", *command.args]
        yield structs.replace(command, argv=(command.argv[0], *rest))
    script = (
        command.program in _INTERPRETERS
        and "." in first
        and " " not in first
        and "-n" not in command.args[:1]
    )
    if script or (command.program in _RUN_PACKAGES and first and first not in _THEIR_OWN_WORDS):
        argv = command.args[command.args.index(first) :]
        yield structs.replace(command, argv=argv, program=posixpath.basename(first))


class Pattern:
    """It fits a command that has all its words. Options may stand anywhere, in any known spelling."""

    def __init__(self, text: str) -> None:
        text = " ".join(text.split())
        self.text = found[1] if (found := _AS_CLAUDE_WRITES.fullmatch(text)) else text
        if (
            self.text.startswith("mcp__")
            and self.text.count("__") == 1
            and not re.search(r"[*\s]", self.text)
        ):
            self.text += "__*"  # A whole server.
        dialect: Dialect = "powershell" if CMDLET.match(self.text) or re.search(r"\\\w", self.text) else "sh"
        self.commands = [each for each in parse(self.text, dialect).commands if each.argv]
        self._words = [words_of(each) for each in self.commands]

    @property
    def programs(self) -> set[str] | None:
        """The programs that it can fit. None: it starts with a wildcard."""
        first = self.text.partition(" ")[0]
        names = {posixpath.basename(first).lower(), *(program_words(each)[0] for each in self.commands)}
        return None if any(map(GLOB.search, names | {first})) else names

    def fits(self, seen: Seen, others: Sequence[Seen] = ()) -> bool:
        """`others` are the call's other commands, for a pattern such as `curl * | sh`."""
        if any(fnmatchcase(line, self.text) or fnmatchcase(line, f"{self.text} *") for line in seen.lines):
            return True
        if not self.commands or not self._fits(len(self.commands) - 1, seen):
            return False
        if self.commands[-1].piped_from:
            others = [Seen(each, seen.folders) for each in seen.command.upstream()]
        return all(any(self._fits(at, each) for each in others) for at in range(len(self.commands) - 1))

    def _fits(self, at: int, seen: Seen) -> bool:
        wanted, command, words = self.commands[at], seen.command, self._words[at]
        script = wanted.argv[0]
        return (
            fnmatchcase(seen.program, program_words(wanted)[0])
            and (
                "/" not in script
                or script[0] == "/"
                or any(seen.names(name, script) for name in command.argv[:1])
            )
            and runs_as(wanted, command)
            and all(
                any(seen.names(each.path, write.path) for each in command.writes) for write in wanted.writes
            )
            and all(_has_option(seen, option) for option in words.options)
            and _has_operands(seen, words.operands)
        )


def runs_as(wanted: Command, command: Command) -> bool:
    """Does it have the wrappers, host and variables that the pattern names?"""
    return (
        set(wanted.wrappers) <= set(command.wrappers)
        and fnmatchcase(command.place, wanted.place or "*")
        and all(
            name in command.assignments and fnmatchcase(command.assignments[name], value)
            for name, value in wanted.assignments.items()
        )
    )


def _has_option(seen: Seen, wanted: Option) -> bool:
    same = [option for option in seen.words.options if fnmatchcase(option.name, wanted.name)]
    if wanted.value is None:
        return any(option.value != "false" for option in same)
    values = (option.following if option.value is None else option.value for option in same)
    return any(value is not None and seen.names(value, wanted.value) for value in values)


def _has_operands(seen: Seen, wanted: Sequence[Operand]) -> bool:
    """In order. The first is the subcommand, so `git push` does not fit `git stash push`."""
    given, start, free = seen.words.operands, 0, seen.words.any_order
    for number, word in enumerate(wanted, 1):
        if word.text == "*" and number < len(wanted):
            free = True
        elif word.after and _has_option(seen, Option(word.after, word.text)):
            continue  # `--env prod` fits `--env=prod`, wherever it stands.
        else:
            free = free or bool(_PATH_OR_VALUE.search(word.text))
            anywhere = seen.words.any_order or "=" in word.text
            for at in range(0 if anywhere else start, len(given)):
                if seen.names(given[at].text, word.text) and not _has_other_value(seen, word, given[at]):
                    start, free = at + 1, True
                    break
                if not (free or given[at].after):
                    return False
            else:
                return False
    return True


def _has_other_value(seen: Seen, word: Operand, given: Operand) -> bool:
    """`--to prod` in a pattern does not fit `--from prod --to test`."""
    if not word.after or given.after in ("", word.after):
        return False
    return any(each.value or each.following for each in seen.words.options if each.name == word.after)
