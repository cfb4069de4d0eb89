"""Look behind a program that only runs another. The programs are rows of wrappers.toml."""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import Struct, convert

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell.script import Dialect

_FD = ("-x", "-X", "--exec", "--exec-batch")
# Programs that run a command on each file that they find, with the options that begin one.
FINDERS = {"find": ("-exec", "-execdir", "-ok", "-okdir"), "fd": _FD, "fdfind": _FD}

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VERSION = re.compile(
    r"(?:(?<=^python)|(?<=^pypy)|(?<=^pip))[\d.]+$|(?<=.)(?:@|[=>~]=)[\w.^~-]+$|(?i:\.exe)$|(?<=np[mx])\.cmd$"
)
_MODULE = re.compile(r"(?<=^jevk)\.hosts\.cli\b.*")
_GNU = ("grm", "gfind", "gsed", "gcp", "gmv", "gxargs", "gtruncate", "gshred", "gdd", "gtee", "gmake")
_ANY_CASE = ("rm", "git", "mv", "cp", "find", "powershell", "cmd", "robocopy", "docker")
_OPTION_LISTS = ("valued", "needs", "script", "chdir", "unless", "environment")


class Wrapper(Struct, frozen=True, forbid_unknown_fields=True):
    names: tuple[str, ...]
    example: str
    valued: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    script: frozenset[str] = frozenset()
    chdir: frozenset[str] = frozenset()
    unless: frozenset[str] = frozenset()
    environment: frozenset[str] = frozenset()
    skip: int = 0
    remote: bool = False
    joins: bool = False
    shell: bool = False
    dialect: Dialect = "sh"


class Wrapped(Struct):
    """What a wrapper runs: words, or shell text."""

    name: str
    argv: Sequence[str] = ()
    text: str = ""
    place: str = ""
    directory: str = ""
    assignments: dict[str, str] = {}
    dialect: Dialect = "sh"
    misquoted: bool = False
    environment: str = ""


@cache
def wrappers() -> tuple[Wrapper, ...]:
    rows = load_table(__file__, "wrappers.toml", dict[str, list[dict[str, Any]]])["wrapper"]
    return tuple(
        convert(row | {key: row[key].split() for key in _OPTION_LISTS if key in row}, Wrapper) for row in rows
    )


@cache
def _by_program() -> dict[str, list[tuple[str, Wrapper]]]:
    index: dict[str, list[tuple[str, Wrapper]]] = {}
    for wrapper in wrappers():
        for name in wrapper.names:
            index.setdefault(name.partition(" ")[0], []).append((name, wrapper))
    return index


def program_of(word: str) -> str:
    word = _MODULE.sub("", word)
    name = _VERSION.sub("", word.replace("\\", "/").rpartition("/")[2])
    # macOS finds `RM` on its case-insensitive disk, and Homebrew installs GNU's `rm` as `grm`.
    name = name.lower() if name.isupper() or name.lower() in _ANY_CASE else name
    return name[1:] if name in _GNU else name


def unwrap(program: str, args: Sequence[str], stdin: str) -> Wrapped | None:
    for name, wrapper in _by_program().get(program, ()):
        if name == "ansible" and any("state=" in word for word in args):
            return None  # The arguments of a module, and not shell text.
        if wrapper.dialect != "sh":
            return _windows_shell(name, wrapper, args, stdin)
        if wrapped := _behind(name, wrapper, args, stdin):
            return _with_inputs(wrapped) if name == "parallel" else wrapped
    return None


def _windows_shell(name: str, wrapper: Wrapper, args: Sequence[str], stdin: str) -> Wrapped | None:
    """All that follows the option is the text. Options come in any letter case."""
    for at, word in enumerate(args):
        option, rest = word.lower(), args[at + 1 :]
        if option in ("-e", "-ec", "-enc", "-encodedcommand") and rest:
            with suppress(ValueError):
                return Wrapped(name, text=base64.b64decode(rest[0]).decode("utf-16-le"), dialect="powershell")
        elif option in ("-f", "-file") or option.endswith(".ps1"):
            return None
        elif option in wrapper.script or (name == "powershell" and " " in word):
            rest = rest if option in wrapper.script else args[at:]
            quoted = [
                f'"{each}"' if " " in each and len(rest) > 1 and name == "cmd" else each for each in rest
            ]
            text = stdin if tuple(rest) == ("-",) else " ".join(quoted)
            misquoted = name == "cmd" and len(rest) == 1 and '"' in text
            return Wrapped(name, text=text, dialect=wrapper.dialect, misquoted=misquoted) if text else None
    return None


def _with_inputs(wrapped: Wrapped) -> Wrapped:
    """`parallel` runs its command through a shell, once for each input."""
    argv = list(wrapped.argv)
    at = argv.index(":::") if ":::" in argv else len(argv)
    command, inputs = " ".join(argv[:at]), argv[at + 1 :][:50]
    lines = [command.replace("{}", each) if "{}" in command else f"{command} {each}" for each in inputs]
    return Wrapped(wrapped.name, text="\n".join(lines) or command)


def _behind(name: str, wrapper: Wrapper, args: Sequence[str], stdin: str) -> Wrapped | None:
    found = Wrapped(name, place=name if wrapper.remote else "")
    subcommands, skip = name.split()[1:], wrapper.skip
    words = iter(args)
    for word in words:
        option, equals, value = word.partition("=")
        if wrapper.shell and re.fullmatch(r"-[a-z]+[co]|-c[a-z]+", word):
            option = "-c" if "c" in word else "-o"  # As in `bash -lc` and `bash -euo pipefail`.
        if option in wrapper.unless:
            return None
        if option in wrapper.script and not subcommands:
            found.text = value if equals else next(words, "")
            found.text = next(words, "") if found.text == "--" else found.text
            found.argv = list(words)  # `$0` and the arguments.
            return found
        if not subcommands and (word in wrapper.needs or (word == "--" and not skip and not wrapper.needs)):
            found.argv = list(words)
        elif option in wrapper.chdir:
            found.directory = value if equals else next(words, "")
        elif option in wrapper.environment:
            found.environment += f" {value if equals else next(words, '')}"
        elif option in wrapper.valued and not equals:
            next(words, "")
        elif word.startswith(("-", "+")):
            continue
        elif subcommands:
            if word != subcommands.pop(0):
                return None
        elif _ASSIGNMENT.match(word) and not wrapper.joins:
            found.assignments[option] = value
        elif skip:
            skip -= 1
            found.place = found.place and word
        elif not wrapper.needs:
            found.argv = [word, *words]
        elif "--" not in wrapper.needs:
            return None  # A script of its own, as in `python tool.py -m x`.
    if found.argv and wrapper.joins:
        found.text, found.argv = " ".join(found.argv), ()
    elif not found.argv and wrapper.shell:
        found.text = stdin
    return found if found.argv or found.text else None


def run_by_find(args: Sequence[str]) -> list[list[str]]:
    """The commands after each `-exec` of a `find`, or `-x` of an `fd`."""
    openers = FINDERS[program_of(args[0])]
    commands: list[list[str]] = []
    inside = False
    for word in args:
        if not inside and word in openers:
            commands.append([])
            inside = True
        elif word in (";", "+"):
            inside = False
        elif inside:
            commands[-1].append(word)
    return commands
