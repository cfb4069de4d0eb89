"""Commands that remove files: `rm` and its kin, `find -delete`, and `rsync --delete`."""

import re
from itertools import pairwise, takewhile

from msgspec import structs

from jevk.points._shared.shell import Command, parse
from jevk.points._shared.shell.options import flags_of, operands_of, without_globals
from jevk.points._shared.shell.wrappers import FINDERS
from jevk.points.risk.readers.loss import Loss
from jevk.points.risk.readers.paths import Tree, begins, looks

_REMOVERS = ("rm", "unlink", "shred", "srm", "rimraf", "del-cli", "Remove-Item")
_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
_FILTERS = {"-mtime", "-mmin", "-atime", "-ctime", "-size", "-newer", "-newermt", "-not", "!", "-regex"}
_FD = ("fd", "fdfind")
_FD_VALUED = ("-e", "--extension", "-t", "--type", "-E", "--exclude", "-d", "--max-depth", "--changed-before")
_ANY = "*"


def removal(command: Command, tree: Tree) -> Loss | None:
    if command.program in _REMOVERS:
        named = operands_of(command.args, ("-n", "-s") if command.program == "shred" else ())
        if not named and not {"xargs", *_FD}.isdisjoint(command.wrappers):
            named = ["{}"]
        paths = [path for name in named for path in _meant(command, name, tree)]
        filtered = any(_is_filtered(each) for each in command.upstream())
        return removing("remove-files", command, _without_binaries(paths), tree, filtered)
    if command.program == "find" and "-delete" in command.args:
        return removing("find-delete", command, _found(command, tree), tree, _is_filtered(command))
    if command.program == "rsync":
        return _mirror(command, tree)
    return None


def removing(rule: str, command: Command, paths: list[str], tree: Tree, partial: bool = False) -> Loss | None:
    lost = tuple(dict.fromkeys(path for path in paths if not tree.is_expendable(path)))
    if any(looks("vital", path) for path in lost) and not partial:
        whole = command.program == "find" or not flags_of(command.args).isdisjoint(
            ("-r", "-R", "--recursive")
        )
        loses, safer = "the system or a home folder", "name the one folder that is meant"
        return Loss("remove-system", "files", command, lost, catastrophe=whole, loses=loses, safer=safer)
    if any(begins("device", path) for path in lost):
        return Loss("wipe-disk", "disk", command, lost)
    kind = "contents" if all(path.endswith(_ANY) for path in lost) else "files"
    loss = Loss(rule, kind, command, lost, partial)
    if ".git" in lost:
        return structs.replace(loss, loses="the repository's history, branches and stashes")
    return loss if lost else None


def _without_binaries(paths: list[str]) -> list[str]:
    """`bin` holds scripts in one project and build output in another. Beside `obj` it is output."""
    names = {path.rpartition("/")[2] for path in paths}
    built = ("bin", "obj") if {"bin", "obj"} <= names else ()
    return [path for path in paths if path.rpartition("/")[2] not in built]


def _meant(command: Command, name: str, tree: Tree) -> list[str]:
    """The paths behind an operand, which may stand for what another command lists."""
    if inner := re.fullmatch(r"\$\((.*)\)|`(.*)`", name, re.DOTALL):
        listers = parse(inner[1] or inner[2] or "").commands
        return _listed(structs.replace(listers[0], directory=command.directory), tree) if listers else [name]
    if command.piped_from and re.fullmatch(r"\{\}|%|\$\{?\w+\}?", name):
        *_, first = command.upstream()
        return _listed(first, tree)
    return [tree.locate(command, name)]


def _listed(lister: Command, tree: Tree) -> list[str]:
    if lister.program == "find":
        return _found(lister, tree)
    if lister.program in _FD:
        return _found_by_fd(lister, tree)
    lister = without_globals(lister)
    names = operands_of(lister.args) if lister.program in ("ls", "echo") else []
    if lister.line.startswith("git ls-files"):
        names = operands_of(lister.args)[1:] or [
            "untracked files" if " -o" in lister.line or "--oth" in lister.line else _ANY
        ]
    return [tree.locate(lister, name) for name in names or [_ANY]]


def _found(find: Command, tree: Tree) -> list[str]:
    """A `find` as globs: each starting point with each name that it looks for."""
    args = [word for word in find.args if word not in ("-L", "-H", "-P")]
    if "-empty" in args or "-xtype" in args:
        return []
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), args)) or ["."]
    # Its words act from left to right, so a test after `-delete` saves nothing.
    padded = ["", *takewhile(lambda word: word != "-delete", args), "", ""]
    names = [
        padded[at + 1].removeprefix("./")
        for at, word in enumerate(padded)
        if word in _NAME_TESTS
        and padded[at - 1] not in ("-not", "!")
        and padded[at + 2 : at + 4] != ["-prune", "-o"]
    ]
    return _without_binaries(
        [tree.locate(find, f"{root}/{name}") for root in roots[:50] for name in names[:50] or [_ANY]]
    )


def _found_by_fd(fd: Command, tree: Tree) -> list[str]:
    args = list(takewhile(lambda word: word not in FINDERS[fd.program], fd.args))
    wanted, *roots = operands_of(args, _FD_VALUED) or [""]
    names = [f"*.{name}" for option, name in pairwise(args) if option in ("-e", "--extension")]
    literal = "" if wanted == "." else re.sub(r"[\\^$]", "", wanted)
    return [
        tree.locate(fd, f"{root}/{name}") for root in roots or ["."] for name in names or [literal or _ANY]
    ]


def _is_filtered(lister: Command) -> bool:
    sifts = lister.program in ("grep", "rg", "tail", "head") and lister.piped_from is not None
    return sifts or not _FILTERS.isdisjoint(lister.args)


def _mirror(command: Command, tree: Tree) -> Loss | None:
    flags, paths = flags_of(command.args), operands_of(command.args, ("-e", "--exclude", "--include"))
    if len(paths) < 2 or "-n" in flags or not any(flag.startswith("--del") for flag in flags):
        return None
    destination = tree.locate(command, paths[-1])
    return (
        None if tree.is_expendable(destination) else Loss("rsync-delete", "mirror", command, (destination,))
    )
