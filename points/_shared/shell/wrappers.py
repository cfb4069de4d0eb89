"""Look behind a program that only runs another. The programs are rows of wrappers.toml."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from msgspec import Struct, convert

from jevk.kernel.support.tables import load_table

_FD = ("-x", "-X", "--exec", "--exec-batch")
# Programs that run a command on each file that they find, with the options that begin one.
FINDERS = {"find": ("-exec", "-execdir", "-ok", "-okdir"), "fd": _FD, "fdfind": _FD}

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VERSION = re.compile(r"(?:(?<=^python)|(?<=^pypy)|(?<=^pip))[\d.]+$|(?<=.)(?:@|[=>~]=)[\w.^~-]+$|\.exe$")
_MODULE = re.compile(r"(?<=^jevk)\.hosts\.cli\b.*")
_OPTION_LISTS = ("valued", "needs", "script", "chdir", "unless")


class Wrapper(Struct, frozen=True, forbid_unknown_fields=True):
    names: tuple[str, ...]
    example: str
    valued: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    script: frozenset[str] = frozenset()
    chdir: frozenset[str] = frozenset()
    unless: frozenset[str] = frozenset()
    skip: int = 0
    remote: bool = False
    joins: bool = False
    shell: bool = False


class Wrapped(Struct):
    """What a wrapper runs: words, or shell text."""

    name: str
    argv: Sequence[str] = ()
    text: str = ""
    place: str = ""
    directory: str = ""
    assignments: dict[str, str] = {}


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
    return _VERSION.sub("", word.rpartition("/")[2])


def unwrap(program: str, args: Sequence[str], stdin: str) -> Wrapped | None:
    for name, wrapper in _by_program().get(program, ()):
        if wrapped := _behind(name, wrapper, args, stdin):
            return wrapped
    return None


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
            return found
        if not subcommands and (word in wrapper.needs or (word == "--" and not skip and not wrapper.needs)):
            found.argv = list(words)
        elif option in wrapper.chdir:
            found.directory = value if equals else next(words, "")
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
