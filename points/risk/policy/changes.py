"""The paths that a command names for a change, beyond those that could be a loss."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import structs

from jevk.points._shared.shell import Command
from jevk.points._shared.shell.options import flags_of, operands_of, without_globals
from jevk.points.risk.readers import Tree, code
from jevk.points.risk.readers.access import IN_PLACE, changed_paths, only_reads
from jevk.points.risk.readers.actions import is_rehearsal
from jevk.points.risk.readers.removals import removed_paths

UNKNOWN_FILE = "…"  # The name of a file that a command puts in a folder, or takes from it, without naming it.
_DIFF_HEADER = re.compile(r"(?m)^(?:\+\+\+ |--- |rename (?:from|to) )(?:[ab]/)?([^\t\r\n]+)")
_FORMATTERS = re.compile(
    r"(black|isort|rustfmt|dos2unix|unix2dos|ruff format|sqlfluff (fix|format)|gofmt -w) "
)
_REPLACERS = ("rmdir", "trash", "trash-put", "gzip", "gunzip", "xz", "bzip2", "sponge", "ed", "rename")
# A program changes the file that NAME stands for.
_CODE_WRITES = r"""(?x)\bopen\(\s*NAME\s*,\s*(mode=)?["'](r\+|[wax])|NAME\)?\.(write_|unlink|rename)|
    \b((write|append)File|unlink|remove|rm|rmtree|rename|move|File\.write)(Sync)?\(\s*NAME"""
_MAX_PATHS_IN_CODE = 50
# The option that names the folder which a program fills.
_FOLDER_OPTIONS = {"tar": ("-C", "--directory"), "unzip": ("-d",), "cp": ("-t",), "mv": ("-t",)}


def named_changes(command: Command, tree: Tree) -> list[str]:
    """Relative to the call's folder. A folder stands for all that is in it."""
    if command.place or only_reads(command) or is_rehearsal(command):
        return [tree.relative(write.located) for write in command.writes if not write.place]
    own = without_globals(command)
    return [
        *changed_paths(command, tree),
        *_handed_over(command, tree),
        *(tree.locate(own, name) for name in _names(own, tree) if name),
    ]


def _handed_over(command: Command, tree: Tree) -> list[str]:
    """The files that `find` or `ls` hands to a command that changes its operands."""
    lister = command.piped_from
    if (
        not lister
        or lister.program not in ("find", "fd", "ls")
        or {"xargs", "find", "fd"}.isdisjoint(command.wrappers)
    ):
        return []
    named = command if "{}" in command.args else structs.replace(command, argv=(*command.argv, "{}"))
    if tree.locate(command, "{}") not in changed_paths(named, tree):
        return []
    # They are the files that `rm` would be handed in its place.
    return removed_paths(structs.replace(command, program="rm", argv=("rm", "{}")), tree)


def _names(command: Command, tree: Tree) -> Iterator[str]:
    program, args, flags = command.program, command.args, flags_of(command.args)
    operands = operands_of(args)
    if program == "git":
        yield from _of_git(command, tree)
    elif program == "patch":
        given = dict(pairwise(args))
        yield from operands_of(args, ("-i", "-p", "-d"))[:1]
        yield from _patched(command, [given["-i"]] if "-i" in given else operands[1:2], tree)
    elif program == "rsync" and "-n" not in flags and operands[1:]:
        *sources, last = operands
        yield from (posixpath.join(last, posixpath.basename(source)) for source in sources)
    elif program in _FOLDER_OPTIONS and (program != "tar" or "x" in "".join(args[:1])):
        folders = (name for option, name in pairwise(args) if option in _FOLDER_OPTIONS[program])
        # What lands there is not known, so only a folder that is itself protected counts.
        yield from (posixpath.join(name, UNKNOWN_FILE) for name in folders)
    elif program in _REPLACERS and flags.isdisjoint(("-c", "-k", "-l", "-t")):
        yield from operands
    elif (_FORMATTERS.match(command.line) or not flags.isdisjoint(IN_PLACE)) and flags.isdisjoint(
        ("--check", "--diff")
    ):
        # A formatter that is given a folder seldom changes a protected file. If it does, that is reported.
        yield from (
            name for name in operands if name != "." and not tree.is_folder(tree.locate(command, name))
        )
    elif text := code.inline(command):
        yield from (name for name in code.paths_in(text)[:_MAX_PATHS_IN_CODE] if _is_written(name, text))


def _is_written(path: str, program: str) -> bool:
    """By its name, or through a variable that holds it. A file that is only read draws no question."""
    if "." not in path and "/" not in path:
        return False
    quoted = f"[\"']{re.escape(path)}[\"']"
    variables = re.findall(rf"\b(\w+) ?= ?(?:[\w.]*Path\()?{quoted}", program)
    names = "|".join([quoted, *(rf"\b{name}\b" for name in variables)])
    return bool(re.search(_CODE_WRITES.replace("NAME", f"(?:{names})"), program))


def _of_git(command: Command, tree: Tree) -> list[str]:
    verb, *names = operands_of(command.args, ("-s", "--source", "-b", "-B")) or [""]
    flags = flags_of(command.args)
    if verb == "mv" and len(names) > 1 and tree.is_folder(tree.locate(command, names[-1])):
        return [*names[:-1], *(posixpath.join(names[-1], posixpath.basename(name)) for name in names[:-1])]
    if verb == "mv" or (verb == "rm" and flags.isdisjoint(("--cached", "-n"))):
        return names
    if verb in ("apply", "am") and flags.isdisjoint(("--check", "--stat", "--numstat", "--cached")):
        return _patched(command, names, tree)
    if verb == "checkout" and "--" in command.args:
        names = list(command.args[command.args.index("--") + 1 :])
    elif verb == "checkout" and len(names) > 1:
        names = names[1:]
    elif verb != "restore" or (flags & {"--staged", "-S"} and not flags & {"--worktree", "-W"}):
        return []
    # `git restore .` changes only the files that have changes, which the disk knows.
    return [
        posixpath.join(name, UNKNOWN_FILE) if tree.is_folder(tree.locate(command, name)) else name
        for name in names
        if name != "."
    ]


def _patched(command: Command, files: list[str], tree: Tree) -> list[str]:
    paths = [*(tree.locate(command, name) for name in files), *filter(None, [command.input_file])]
    texts = [command.stdin, *(tree.texts.get(path) or tree.read(path) for path in paths)]
    return [name for text in texts for name in _DIFF_HEADER.findall(text) if name != "/dev/null"]
