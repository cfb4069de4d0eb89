"""Read a command's options and operands. What is known of single programs is in options.toml."""

from collections.abc import Iterable, Sequence
from functools import cache

from msgspec import Struct, structs

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell.script import Command, locate


class Program(Struct, frozen=True, forbid_unknown_fields=True):
    names: tuple[str, ...]
    example: tuple[str, str]
    valued: str = ""
    chdir: str = ""
    anywhere: bool = False
    long: dict[str, str] = {}


@cache
def programs() -> dict[str, Program]:
    rows = load_table(__file__, "options.toml", dict[str, list[Program]])["program"]
    return {name: row for row in rows for name in row.names}


def without_globals(command: Command) -> Command:
    """The command with its subcommand first: `git -C app branch -m x` is `git branch -m x`, run in `app`."""
    name, words, directory = command.program, list(command.args), command.directory
    subcommands: list[str] = []
    moved: list[str] = []
    while words and (program := programs().get(name)):
        word = words.pop(0)
        option, equals, value = word.partition("=")
        if not word.startswith(("-", "+")):
            subcommands.append(word)
            name += f" {word}"
            continue
        takes_next = not equals and option in f"{program.valued} {program.chdir}".split()
        given = [word, words.pop(0)] if takes_next and words else [word]
        if option in program.chdir.split():
            directory = locate(directory, value or given[-1])
        elif program.anywhere:
            moved += given
    if not subcommands:
        return command
    if command.program == "git":
        words = [_in_full(word, subcommands[0]) for word in words]
    end = words.index("--") if "--" in words else len(words)
    argv = (command.argv[0], *subcommands, *words[:end], *moved, *words[end:])
    return structs.replace(command, argv=argv, directory=directory)


def _in_full(word: str, subcommand: str) -> str:
    """Git takes any clear start of a long option: `git reset --har`."""
    option, equals, value = word.partition("=")
    known = programs()["git"].long.get(subcommand, "").split() if len(option) > 2 else []
    return next((name + equals + value for name in known if name.startswith(option)), word)


def flags_of(args: Sequence[str]) -> set[str]:
    """Options without their values. `-fd` is also `-f` and `-d`."""
    args = args[: args.index("--")] if "--" in args else args
    flags = {word.partition("=")[0] for word in args if word.startswith("-") and not word.endswith("=false")}
    clusters = [flag for flag in flags if len(flag) <= 6 and flag[1:].isalpha()]
    return flags.union(f"-{letter}" for flag in clusters for letter in flag[1:])


def operands_of(args: Sequence[str], valued: Iterable[str] = ()) -> list[str]:
    """The words that are not options, nor the values of the options in `valued`."""
    if "--" in args:
        at = args.index("--")
        return [*operands_of(args[:at], valued), *args[at + 1 :]]
    pairs = zip(("", *args), args, strict=False)
    return [word for before, word in pairs if word and not word.startswith("-") and before not in valued]
