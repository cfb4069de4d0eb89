"""What the shell reader finds."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

Dialect = Literal["sh", "powershell", "cmd"]
_WINDOWS_ROOT = re.compile(r"[A-Za-z]:([/\\]|$)|\\\\\w")


class Write(Struct, frozen=True):
    """A redirection into a file. Duplicated descriptors, /dev/null and terminals are not writes."""

    path: str
    append: bool = False
    errors: bool = False  # Only stderr goes there.
    # Those of the shell that opens the file, which a wrapper such as `ssh` does not change.
    directory: str = ""
    place: str = ""

    @property
    def located(self) -> str:
        return locate(self.directory, self.path)


class Command(Struct, frozen=True, kw_only=True):
    """A simple command, without quotes and wrappers. An unknown `$NAME` or `$(...)` stays as written."""

    argv: tuple[str, ...] = ()  # Empty for a bare redirection.
    program: str = ""  # argv[0] without folder or version: `.venv/bin/python3.12` is `python`.
    wrappers: tuple[str, ...] = ()  # Outermost first, such as ("sudo", "docker exec", "sh").
    place: str = ""  # The host, container or image that it runs in; empty on this machine.
    environment: str = ""  # The app, namespace or settings file that a wrapper or `export` chose.
    assignments: dict[str, str] = {}  # `NAME=value` in front of it, or given to `env`.
    directory: str = ""  # Where `cd` has led: absolute, or relative to the start.
    writes: tuple[Write, ...] = ()
    reads: str = ""  # The file after `<`.
    stdin: str = ""  # Literal input: a heredoc, a here-string, or what `echo` or `cat <<` pipes in.
    piped_from: "Command | None" = None  # Also the `find` that hands it files.
    piped_to: "Command | None" = None
    after: str = ""  # "&&" or "||", when it runs only if what came before passed, or failed.
    substituted: bool = False  # Inside `$(...)`, backticks or `<(...)`.
    background: bool = False
    masked: bool = False  # It can fail without the whole text failing.
    misquoted: bool = False  # cmd was given quotes inside quotes, which it reads as backslashes.

    @property
    def args(self) -> tuple[str, ...]:
        return self.argv[1:]

    @property
    def line(self) -> str:
        """The program and its arguments with single spaces between, for matching and showing."""
        return " ".join((self.program, *self.argv[1:]))

    @property
    def input_file(self) -> str:
        """The file on its input: `psql < a.sql`, or `cat a.sql | psql`."""
        feeder = self.piped_from
        if feeder and feeder.program in ("cat", "Get-Content") and feeder.args:
            return feeder.path(feeder.args[0])
        return self.reads and self.path(self.reads)

    def path(self, name: str) -> str:
        """A file that it names, as seen from where the text started."""
        return locate(self.directory, name)

    def upstream(self) -> Iterator["Command"]:
        """What feeds it, nearest first."""
        command = self
        while command.piped_from:
            yield (command := command.piped_from)

    def downstream(self) -> Iterator["Command"]:
        """What its output passes through, nearest first."""
        command = self
        while command.piped_to:
            yield (command := command.piped_to)


class Script(Struct, frozen=True):
    commands: tuple[Command, ...] = ()
    unread: str = ""  # The limit that stopped the reading, in words. The commands are then only some.
    doubtful: bool = False  # It may do more than its commands show: it has a syntax error, or sets PATH.


class Limit(Exception):
    """Ends the reading. Its text becomes `Script.unread`."""


def locate(directory: str, name: str) -> str:
    if _WINDOWS_ROOT.match(name):
        return posixpath.normpath(name.replace("\\", "/"))
    return posixpath.normpath(name if name.startswith(("~", "$")) else posixpath.join(directory, name))
