"""A result and where it came from: the files that its tool or command prints."""

import posixpath
import re
from bisect import bisect
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property

from jevk.kernel.events import SHELL_TOOLS, ToolEvent
from jevk.kernel.support.secrets import is_credentials_file, prints_secret
from jevk.kernel.support.tables import Table
from jevk.points._shared.shell import Command, parse

PATTERNS = Table(__file__, "patterns.toml", re.IGNORECASE)
_LONG_LINE = 20_000
_FIRST_OPERAND_IS_NO_FILE = re.compile(r"sed|g?awk|[ef]?grep|rg|jq|yq|git")


class Source:
    def __init__(self, tool: str, command: str, text: str, cwd: str, home: str) -> None:
        """`command` is a shell command, or for another tool the path that it reads."""
        self.tool, self.command, self.text = tool, command, text
        self._cwd, self._home = cwd, home

    @cached_property
    def commands(self) -> tuple[Command, ...]:
        if self.tool not in SHELL_TOOLS:
            return ()
        return parse(self.command.replace("\\", "/") if self.tool == "PowerShell" else self.command).commands

    @cached_property
    def files(self) -> list[str]:
        """The files that the whole result comes from. Empty if any part may come from elsewhere."""
        if self.tool not in SHELL_TOOLS:
            return [self.command] if self.command else []
        if not all(prints_files(each) or is_quiet(each) for each in self.commands):
            return []
        return [path for each in self.commands for path in printed_files(each)]

    @property
    def origin(self) -> str:
        return self.command or self.tool

    @cached_property
    def holds_credentials(self) -> bool:
        """Does it print a credentials file or a stored secret? Naming such a file is not enough."""
        if prints_secret(self.origin):
            return True
        if not is_credentials_file(self.command[:2000]):
            return False
        printed = (path for each in self.commands for path in printed_files(each))
        return self.tool not in SHELL_TOOLS or any(map(is_credentials_file, printed))

    @cached_property
    def _headings(self) -> list[re.Match[str]]:
        return list(PATTERNS["text.heading"].finditer(self.text))

    def reading(self, path: str, text: str) -> "Source":
        return Source("Read", path, text, self._cwd, self._home)

    def files_at(self, position: int) -> list[str]:
        """The files that one line may come from. Searches and diffs name them in their output."""
        if self.tool != "Read":
            line = self.text.rfind("\n", max(position - _LONG_LINE, 0), position) + 1
            prefix = PATTERNS["text.line-prefix"].match(self.text, line, min(position, line + 400))
            # `spring.datasource.password:` has the same form, but the secret follows it at once.
            if prefix and prefix.end() + 2 < position:
                return [prefix[1]]
            if above := bisect(self._headings, line, key=re.Match.start):
                return [self._headings[above - 1][1]]
        return self.files

    def is_example(self, path: str) -> bool:
        """A test, fixture or manual. The folders above the project do not count."""
        path = path.replace("\\", "/").removeprefix(self._cwd.replace("\\", "/") + "/" if self._cwd else "")
        return bool(PATTERNS["path.example"].search(path))

    def is_allowed(self, path: str, globs: Iterable[str]) -> bool:
        """A glob that is not absolute matches the end of the path, at any depth."""
        path = self.absolute(path)
        return any(fnmatchcase(path, posixpath.join("*", self._expand(glob))) for glob in globs)

    def absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._cwd or "/", self._expand(path)))

    def _expand(self, path: str) -> str:
        return re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/)", lambda _: self._home, path.removeprefix("./"))


def source_of(event: ToolEvent) -> str:
    given = event.input
    found = given.get("command") if event.tool in SHELL_TOOLS else given.get("file_path") or given.get("path")
    return found if isinstance(found, str) else ""


def prints_files(command: Command) -> bool:
    return bool(PATTERNS["program.prints"].match(command.line))


def is_quiet(command: Command) -> bool:
    return bool(PATTERNS["program.quiet"].match(command.program)) and "$" not in command.line


def printed_files(command: Command) -> list[str]:
    if not prints_files(command):
        return []
    operands = [word for word in command.args if not word.startswith("-") and not word.isdigit()]
    if _FIRST_OPERAND_IS_NO_FILE.fullmatch(command.program):
        operands = operands[1:]
    return [command.path(name) for name in (*operands, command.reads) if name]
