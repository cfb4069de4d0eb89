"""Does a shell text only read, write only the files that it names, or can nobody tell?

A wrong "reads" skips a save, so everything that access.toml does not list counts as unknown.
"""

import re
from functools import cache

from msgspec import Struct

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command, Script
from jevk.points._shared.shell.options import flags_of, operands_of, without_globals
from jevk.points.risk.readers.loss import Access, pattern
from jevk.points.risk.readers.overwrites import destinations, written
from jevk.points.risk.readers.paths import Tree
from jevk.points.risk.readers.removals import removed_paths

_SYSTEM_PROGRAM = re.compile(r"((/usr(/local)?|/opt/homebrew)?/s?bin/)?[^/\\]*")
_UNKNOWN_WORD = re.compile(r"[$`{]")
_MAX_CHECKED = 2_000  # Characters of arguments.
_MOVERS = ("mv", "Move-Item", "Rename-Item")
_COPIERS = ("cp", "install", "ln", "Copy-Item", *_MOVERS)
_EDITORS = ("touch", "tee", "truncate", "chmod", "chown", "Add-Content", "New-Item", "Tee-Object")
_REWRITERS = ("mogrify", "optipng", "jpegoptim", "black", "isort", "rustfmt", "dos2unix", "unix2dos")
IN_PLACE = ("--write", "--fix", "--in-place", "--inplace")
_PLAIN = ("rm", "unlink", "cp", "mv", "touch", "tee")  # They change only the paths that they are given.
_PLAIN_FLAGS = re.compile(r"-[rRfvpan]+|--(recursive|force|verbose|append)?")
_SED_ADDRESS = r"(?:\d+|\$|\+\d+|/(?:\\.|[^\\/\[]|\[[^\]/\\]*\])*+/I?)"
_SED_SUBSTITUTION = r"s([/|#,@:])(?:(?:\\.|(?!\1)[^\\\n])*+\1){2}[gpIi\d]*"
_SED_PRINTS = re.compile(rf"(?:[\s;{{}},!]|{_SED_ADDRESS}|[pdqn=]|{_SED_SUBSTITUTION})*+")


class Reader(Struct, frozen=True, forbid_unknown_fields=True):
    programs: str
    examples: tuple[str, ...]
    only: str = ""
    unless: str = ""
    writing: tuple[str, ...] = ()


class Readers(Struct, frozen=True):
    wrappers: str
    variables: str
    reader: tuple[Reader, ...]


@cache
def readers() -> Readers:
    return load_table(__file__, "access.toml", Readers)


@cache
def _by_program() -> dict[str, Reader]:
    return {name: row for row in readers().reader for name in row.programs.split()}


def classify(script: Script, tree: Tree) -> tuple[Access, list[str]]:
    """With the local paths that the text names for a change."""
    paths: list[str] = []
    known = not (script.unread or script.doubtful)
    for command in script.commands:
        paths += changed_paths(command, tree)
        known = known and _is_plain(command) and (only_reads(command) or _writes_only_named(command))
    known = known and not any(map(_UNKNOWN_WORD.search, paths))
    return "unknown" if not known else "writes" if paths else "reads", list(filter(tree.is_here, paths))


def changed_paths(command: Command, tree: Tree) -> list[str]:
    """Every local path that a command names for writing, appending, moving or removing."""
    paths = [tree.relative(write.located) for write in command.writes if not write.place]
    if command.place or only_reads(command):
        return paths
    program, names = command.program, []
    if program in _COPIERS:
        names = destinations(command, tree) + (operands_of(command.args)[:-1] if program in _MOVERS else [])
    elif program in _EDITORS:
        names = operands_of(command.args, ("-s", "-t", "-d", "-Value"))[program.startswith("ch") :]
    elif program in ("sed", "perl", "yq") and re.search(r" (-[a-zA-Z0]*i|--in-?place)", command.line):
        scripted = program != "yq" and not flags_of(command.args).isdisjoint(("-e", "-f"))
        names = operands_of(command.args, ("-e", "-f", "-pe", "-ne"))[not scripted :]
    else:
        paths += [tree.relative(path) for path, _, place in written(command) if not place]
        if program in _REWRITERS or not flags_of(command.args).isdisjoint(IN_PLACE):
            # Files in the workspace are saved anyway, before any program that may write.
            names = [name for name in operands_of(command.args) if name.startswith(("/", "~", "..", "$HOME"))]
    paths += [tree.locate(command, name) for name in names] + removed_paths(command, tree)
    return [path for path in paths if not path.startswith("/dev/")]


def _is_plain(command: Command) -> bool:
    """Is it the usual program of that name, with nothing around it that could run another?"""
    return (
        (not command.argv or bool(_SYSTEM_PROGRAM.fullmatch(command.argv[0])))
        and all(map(pattern(readers().wrappers).fullmatch, command.wrappers))
        and all(map(pattern(readers().variables).fullmatch, command.assignments))
    )


def only_reads(command: Command) -> bool:
    if not command.argv:
        return True
    if (row := _by_program().get(command.program)) is None:
        return False
    if not (row.only or row.unless):
        return True
    # An unknown word could be any option.
    if any(word.startswith(("$", "`")) and not word.startswith(("$HOME", "$PWD")) for word in command.args):
        return False
    words = " " + " ".join(command.args)
    if (
        len(words) > _MAX_CHECKED
        or pattern(row.unless).search(words)
        or (row.only and "xargs" in command.wrappers)
    ):
        return False
    if command.program == "sed":
        given = [word for before, word in zip(command.argv, command.args, strict=False) if before == "-e"]
        return all(map(_SED_PRINTS.fullmatch, given + operands_of(command.args, ("-e",))[: not given]))
    return not row.only or bool(pattern(row.only).match(" ".join(without_globals(command).args) + " "))


def _writes_only_named(command: Command) -> bool:
    return (
        command.program in _PLAIN
        and not command.place
        and {"xargs", "find"}.isdisjoint(command.wrappers)
        and all(_PLAIN_FLAGS.fullmatch(word) for word in command.args if word.startswith("-"))
        and not (command.program in _COPIERS and any(re.search(r"[*?\[$`]", word) for word in command.args))
    )
