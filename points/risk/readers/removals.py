"""Commands that remove files: `rm` and its kin, `find -delete`, and `rsync --delete`."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from msgspec import structs

from jevk.points._shared.shell import Command, parse
from jevk.points._shared.shell.options import flags_of, operands_of, without_globals
from jevk.points._shared.shell.wrappers import FINDERS
from jevk.points.risk.readers.loss import Loss
from jevk.points.risk.readers.paths import Tree, begins, looks

_REMOVERS = ("rm", "unlink", "shred", "srm", "rimraf", "del-cli", "Remove-Item", "del", "rd")
_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
_FILTERS = {
    "-mtime",
    "-mmin",
    "-atime",
    "-ctime",
    "-size",
    "-newer",
    "-newermt",
    "-not",
    "!",
    "-regex",
    "-Exclude",
}
_RECURSIVE = ("-r", "-R", "--recursive", "-Recurse", "-s")
_CMDLET_VALUED = ("-Include", "-Exclude", "-Filter", "-ErrorAction", "-Depth")
_FD = ("fd", "fdfind")
_FD_VALUED = ("-e", "--extension", "-t", "--type", "-E", "--exclude", "-d", "--max-depth", "--changed-before")
_ANY = "*"
_LEADING_VARIABLE = re.compile(r"\$\{?(\w+)\}?(/.*)")
_ALWAYS_SET = ("HOME", "PWD", "OLDPWD", "USER", "TMPDIR", "PSScriptRoot", "_")
_LISTERS = ("ls", "echo", "Get-ChildItem", "Get-Item")


def removed_paths(command: Command, tree: Tree) -> list[str]:
    if command.program == "find" and "-delete" in command.args:
        return _found(command, tree)
    if command.program not in _REMOVERS:
        return []
    named = operands_of(command.args, ("-n", "-s") if command.program == "shred" else _CMDLET_VALUED)
    if not named and (command.piped_from or not {"xargs", "parallel", *_FD}.isdisjoint(command.wrappers)):
        named = ["{}"]
    named = [name for name in named if not re.match(r"(?i)(env|variable|function|alias):", name)]
    only = dict(pairwise(command.args))
    if glob := only.get("-Include") or only.get("-Filter"):
        named = [f"{name.removesuffix('*')}/**/{glob}".lstrip("/" * (name == "*")) for name in named]
    return _without_binaries([path for name in named for path in _meant(command, name, tree)])


def removals(command: Command, tree: Tree) -> list[Loss]:
    if command.program in ("rsync", "robocopy"):
        return _mirror(command, tree)
    if not (paths := removed_paths(command, tree)):
        return []
    if command.program == "rd" and command.misquoted and not all(map(tree.is_here, paths)):
        loses = "the whole drive, since cmd does not read an escaped quote as one"
        safer = "Remove-Item -LiteralPath, in PowerShell itself"
        return [Loss("cmd-nested-quotes", "files", command, tuple(paths), loses=loses, safer=safer)]
    rule = "find-delete" if command.program == "find" else "remove-files"
    filtered = any(map(_is_filtered, (command, *command.upstream())))
    return removing(rule, command, paths, tree, filtered)


def removing(rule: str, command: Command, paths: list[str], tree: Tree, partial: bool = False) -> list[Loss]:
    """One loss for the paths that matter by their names, and a routine one for the rest."""
    routine = tuple(path for path in dict.fromkeys(paths) if tree.is_expendable(path))
    lost = tuple(path for path in dict.fromkeys(paths) if path not in routine)
    kind = "contents" if all(path.endswith(_ANY) for path in lost) else "files"
    loss = Loss(rule, kind, command, lost, partial)
    if any(looks("vital", path.replace("**/", "")) for path in lost) and not partial:
        whole = command.program == "find" or not flags_of(command.args).isdisjoint(_RECURSIVE)
        loses, safer = "the system or a home folder", "name the one folder that is meant"
        loss = Loss("remove-system", "files", command, lost, False, whole, loses, safer, local=False)
    elif any(begins("device", path) for path in lost):
        loss = Loss("wipe-disk", "disk", command, lost)
    elif ".git" in lost:
        loss = structs.replace(loss, loses="the repository's history, branches and stashes")
    return [
        each for each in (loss, Loss(rule, "files", command, routine, partial, routine=True)) if each.targets
    ]


def empty_variables(losses: list[Loss], text: str) -> Iterator[Loss]:
    """`rm -rf $DIR/*` starts at the root if nothing has set DIR. Other losses pass through."""
    for loss in losses:
        unset = tuple(path for path in loss.targets if _may_be_root(path, text))
        if unset and not re.search(r"\bset -[a-z]*u|\bnounset\b|(?m:(^|[;&] ?)(source|\.) )", text):
            loses, safer = "everything under / if the variable is empty", "write it as ${NAME:?}"
            yield Loss("empty-variable", "files", loss.command, unset, loses=loses, safer=safer, local=False)
        else:
            yield loss


def _may_be_root(path: str, text: str) -> bool:
    match = _LEADING_VARIABLE.fullmatch(
        path if "/" in path else f"{path}/" * (f"{path}/" in text.replace('"', ""))
    )
    if not match or match[1] in _ALWAYS_SET or not looks("vital", match[2]):
        return False
    name = match[1]
    return not re.search(
        rf"""\b{name} ?=|\b(read|for|foreach)\b[^;\n]*\b{name}\b|-[nzd] "?\$\{{?{name}\b|{name}:\?""", text
    )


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
    if command.piped_from and (item := re.fullmatch(r"(?:\{\}|%|\$\{?\w+\}?(?:\.FullName)?)(/.*)?", name)):
        *_, first = command.upstream()
        return [path + (item[1] or "") for path in _listed(first, tree)]
    return [tree.locate(command, name)]


def _listed(lister: Command, tree: Tree) -> list[str]:
    if lister.program == "find":
        return _found(lister, tree)
    if lister.program in _FD:
        return _found_by_fd(lister, tree)
    lister = without_globals(lister)
    names = operands_of(lister.args, _CMDLET_VALUED) if lister.program in _LISTERS else []
    if lister.program == "Get-ChildItem":
        options = dict(pairwise(lister.args))
        globs = (options.get("-Include") or options.get("-Filter") or _ANY).split(",")
        below = "**/" * ("-Recurse" in lister.args)
        names = [
            name if _ANY in name else f"{name}/{below}{glob}" for name in names or ["."] for glob in globs
        ]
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
        [
            tree.locate(find, f"{root}/{_below(name, args)}")
            for root in roots[:50]
            for name in names[:50] or [_ANY]
        ]
    )


def _below(name: str, args: list[str]) -> str:
    """`find` looks at any depth, unless it is told otherwise."""
    shallow = name == _ANY or ("-maxdepth", "1") in pairwise(args) or ("/" in name and name[0] != _ANY)
    return name if shallow else f"**/{name.removeprefix('*/')}"


def _found_by_fd(fd: Command, tree: Tree) -> list[str]:
    args = list(takewhile(lambda word: word not in FINDERS[fd.program], fd.args))
    wanted, *roots = operands_of(args, _FD_VALUED) or [""]
    names = [f"*.{name}" for option, name in pairwise(args) if option in ("-e", "--extension")]
    literal = "" if wanted == "." else re.sub(r"[\\^$]", "", wanted)
    return [
        tree.locate(fd, f"{root}/{_below(name, [])}")
        for root in roots or ["."]
        for name in names or [literal or _ANY]
    ]


def _is_filtered(lister: Command) -> bool:
    sifts = (
        lister.program in ("grep", "rg", "tail", "head", "Where-Object", "Select-Object")
        and lister.piped_from is not None
    )
    return sifts or not _FILTERS.isdisjoint(lister.args)


def _mirror(command: Command, tree: Tree) -> list[Loss]:
    flags, paths = flags_of(command.args), operands_of(command.args, ("-e", "--exclude", "--include"))
    if command.program == "robocopy":
        switches = {word.lower() for word in command.args}
        paths, deletes = paths[:2], bool(switches & {"/mir", "/purge"}) and "/l" not in switches
    else:
        deletes = "-n" not in flags and any(flag.startswith("--del") for flag in flags)
    if len(paths) < 2 or not deletes:
        return []
    remote = re.match(r"[^/]{2,}:", paths[-1])
    destination = paths[-1].rstrip("/") if remote else tree.locate(command, paths[-1])
    routine = tree.is_expendable(destination.partition(":")[2] if remote else destination)
    return [Loss("rsync-delete", "mirror", command, (destination,), local=not remote, routine=routine)]
