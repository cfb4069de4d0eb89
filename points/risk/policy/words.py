"""Split a command into options and operands, each in its usual spelling."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from msgspec import Struct

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command
from jevk.points._shared.shell.options import programs

CMDLET = re.compile(r"[A-Z][a-z]+-[A-Z]|(?i:get|set|new|remove|start|stop|restart|invoke|clear|disable)-")
_OPTION = re.compile(r"--?[^\s=-][^\s=]*(=|$)|-[a-zA-Z]")
_MAX_LETTERS = 6  # A longer word behind one dash is an option of its own.
_MAX_DEPTH = 3  # Of subcommands that the tables know.


class Row(Struct, frozen=True, forbid_unknown_fields=True):
    names: tuple[str, ...]
    example: tuple[str, str]
    flags: str = ""
    valued: str = ""
    words: str = ""
    long: bool = False
    shortens: bool = False
    any_order: bool = False


class Spellings(Struct, frozen=True):
    programs: dict[str, str]
    row: list[Row]


class Option(Struct, frozen=True):
    name: str
    value: str | None = None
    following: str | None = None  # The next word, where no table says whether that is its value.


class Operand(Struct, frozen=True):
    text: str
    after: str = ""  # The option just before it, whose value it may be.


class Words(Struct):
    options: list[Option] = []
    operands: list[Operand] = []
    any_order: bool = False


class _Syntax(Struct):
    """What the tables know at one subcommand."""

    usual: dict[str, str] = {}  # The usual spelling of each option.
    valued: set[str] = set()
    words: dict[str, str] = {}
    long: bool = False
    shortens: bool = False
    any_order: bool = False


@cache
def spellings() -> Spellings:
    return load_table(__file__, "spellings.toml", Spellings)


def program_words(command: Command) -> list[str]:
    """The program's usual name, and the subcommand that it stands for, if any."""
    name = command.program.lower()
    return spellings().programs.get(name, name).split() or [""]


def words_of(command: Command) -> Words:
    program, *subcommand = program_words(command)
    scope: tuple[str, ...] = (program,)
    syntax, cmdlet = _syntax(scope), bool(CMDLET.match(command.program))
    words, rest, after = Words(any_order=syntax.any_order or cmdlet), [*subcommand, *command.args][::-1], ""
    ended = False
    while rest:
        word = rest.pop()
        if word == "--" and not ended:
            ended, after = True, ""
        elif ended or not _OPTION.match(word):
            word = syntax.words.get(word, word)
            words.operands.append(Operand(word, after))
            if len(scope) < _MAX_DEPTH and (not after or " ".join((*scope, word)) in _subcommands()):
                syntax = _syntax(scope := (*scope, word))
            after = ""
        else:
            for name, value in _options(word, syntax, cmdlet):
                if value is None and name in syntax.valued and rest:
                    value = rest.pop()
                after = name if value is None and name not in syntax.usual else ""
                following = rest[-1] if after and rest and not _OPTION.match(rest[-1]) else None
                words.options.append(Option(name, value, following))
    return words


def _options(word: str, syntax: _Syntax, cmdlet: bool) -> Iterator[tuple[str, str | None]]:
    """`-am wip` is two options, and `--mes=wip` is `--message`."""
    name, equals, value = word.partition("=")
    if name not in syntax.usual and not (word.startswith("--") or syntax.long or cmdlet):
        valued = (at for at, letter in enumerate(word) if syntax.usual.get(f"-{letter}") in syntax.valued)
        end = next(valued, len(word) - 1) + 1
        if word[1:end].isalnum() and end <= _MAX_LETTERS + 1:
            for at, letter in enumerate(word[1:end], 2):
                yield (
                    syntax.usual.get(f"-{letter}", f"-{letter}"),
                    (word[end:] or None) if at == end else None,
                )
            return
    if syntax.long:
        name = "-" + name.lstrip("-")
    if syntax.shortens and name.startswith("--") and name not in syntax.usual:
        longer = [known for known in syntax.usual if known.startswith(name)]
        name = longer[0] if len(longer) == 1 else name
    yield syntax.usual.get(name, name.lower() if cmdlet else name), value if equals else None


@cache
def _subcommands() -> frozenset[str]:
    return frozenset([*programs(), *(name for row in spellings().row for name in row.names)])


@lru_cache(maxsize=1024)
def _syntax(scope: tuple[str, ...]) -> _Syntax:
    syntax = _Syntax()
    names = [" ".join(scope[:depth]) for depth in range(1, len(scope) + 1)]
    for name in names:
        if (program := programs().get(name)) and (program.anywhere or name == names[-1]):
            for option in f"{program.valued} {program.chdir}".split():
                # Before the subcommand, the same letter may mean something else than after it.
                syntax.usual[option] = option if program.anywhere else f"{name} {option}"
                syntax.valued.add(syntax.usual[option])
    for row in spellings().row:
        if not {"*", *names}.isdisjoint(row.names):
            syntax.usual |= _usual(f"{row.flags} {row.valued}")
            syntax.valued |= set(_usual(row.valued).values())
            syntax.words |= _usual(row.words)
            syntax.long |= row.long
            syntax.shortens |= row.shortens
            syntax.any_order |= row.any_order
    return syntax


def _usual(groups: str) -> dict[str, str]:
    return {name: group.partition("|")[0] for group in groups.split() for name in group.split("|")}
