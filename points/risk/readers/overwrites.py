"""Commands that write over a file. Writing a whole source file is an ordinary edit, and passes."""

import posixpath
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise

from msgspec import structs

from jevk.points._shared.shell import Command
from jevk.points._shared.shell.options import flags_of, operands_of, without_globals
from jevk.points.risk.readers.loss import Loss
from jevk.points.risk.readers.paths import Tree, begins, looks

# The option that names the file which a program writes.
_OUTPUTS = {
    "curl": ("-o", "--output"),
    "pandoc": ("-o", "--output"),
    "sort": ("-o",),
    "Invoke-WebRequest": ("-OutFile",),
    "wget": ("-O",),
    "ssh-keygen": ("-f",),
    "openssl": ("-out", "-keyout"),
}
_FRAGMENT = 15  # Lines. A longer heredoc is likely the whole file, with the addition in it.
_COPIERS = ("cp", "mv", "install", "scp", "ln", "Copy-Item", "Move-Item")
_NO_INPUT = ("echo", "printf", "git", "tee")
_CAREFUL = ("-n", "--no-clobber", "-i", "-b", "--backup", "-t", "--target-directory", "-d")


class Content(Enum):
    """What takes the place of the file's contents."""

    NOTHING = auto()
    LINE = auto()  # As from `echo`, where `>>` was probably meant.
    FILE = auto()
    OUTPUT = auto()


_WRITING_CMDLETS = {
    "Clear-Content": Content.NOTHING,
    "Set-Content": Content.OUTPUT,
    "Out-File": Content.OUTPUT,
}


def written(command: Command) -> Iterator[tuple[str, Content, str]]:
    """The files that a command writes from their start, each with the host or container that it is on."""
    for write in command.writes:
        if not write.append:
            yield write.located, Content.OUTPUT if write.errors else _content(command), write.place
    for name, content in _named(command):
        yield command.path(name), content, command.place


def destinations(command: Command, tree: Tree) -> list[str]:
    """The paths that a copy or a move fills."""
    *sources, last = operands_of(command.args, ("-m", "-o", "-g")) or [""]
    inside = len(sources) > 1 or last.endswith("/") or tree.is_folder(tree.locate(command, last))
    if not inside:
        return [last] if sources else []
    # With a final slash, the `cp` of macOS copies what the folder holds.
    names = [name for source in sources for name in (source.rstrip("/"), source)]
    return [posixpath.join(last, posixpath.basename(name)) for name in dict.fromkeys(names)]


def _named(command: Command) -> Iterator[tuple[str, Content]]:
    program, args = command.program, command.args
    if program in _WRITING_CMDLETS and "-Append" not in args:
        yield from ((name, _WRITING_CMDLETS[program]) for name in operands_of(args)[:1])
    if program == "tee" and flags_of(args).isdisjoint(("-a", "--append")):
        content = _content(command.piped_from) if command.piped_from else Content.OUTPUT
        yield from ((name, content) for name in operands_of(args))
    elif program == "truncate" and not any(word.startswith("+") for word in args):
        emptied = {"0", "-s0", "--size=0"}.intersection(args)
        names = operands_of(args, ("-s", "--size", "-r"))
        yield from ((name, Content.NOTHING if emptied else Content.OUTPUT) for name in names)
    elif program == "dd":
        content = Content.NOTHING if "if=/dev/null" in args else Content.FILE
        yield from ((word[3:], content) for word in args if word.startswith("of="))
    elif program in _COPIERS:
        yield from _copied(command)
    elif program in _OUTPUTS and not (
        program == "ssh-keygen" and flags_of(args) & {"-l", "-y", "-R", "-F", "-p"}
    ):
        for name in (name for option, name in pairwise(args) if option in _OUTPUTS[program]):
            yield name, Content.FILE if name.startswith("config/") else Content.OUTPUT


def overwrites(command: Command, tree: Tree) -> Iterator[Loss]:
    for located, content, place in written(command):
        path = tree.relative(located)
        # In `ssh web cat log > copy`, the file is on this machine.
        here = command if place == command.place else structs.replace(command, place=place)
        if begins("device", path):
            yield Loss("write-device", "disk", here, (path,))
        elif path.startswith("/dev/"):
            continue
        elif tree.is_expendable(path) and not begins("home-settings", path):
            yield Loss("overwrite-file", "write", here, (path,), routine=True)
        elif place == command.place and _is_own_input(command, located):
            yield Loss("overwrite-input", "input", here, (path,))
        elif (own := without_globals(command).line).startswith("git show ") and own.endswith(f":{path}"):
            yield Loss("git-restore", "changes", here, (path,))
        elif _is_served(path, command, place) and not looks("fresh", path):
            yield Loss("overwrite-remote", "remote-file", here, (path,))
        else:
            kind = _harm(here, path, content, tree)
            rule = "empty-file" if content is Content.NOTHING else "overwrite-file"
            yield Loss(rule, kind or "write", here, (path,), routine=not kind)


def _is_served(path: str, command: Command, place: str) -> bool:
    """Is it on a network share, or among the settings and sites of a server?"""
    over_ssh = bool(place) and "ssh" in command.wrappers
    return (over_ssh and begins("served", path)) or (
        path.startswith("//") and "." in posixpath.basename(path)
    )


def _harm(command: Command, path: str, content: Content, tree: Tree) -> str:
    """The kind of loss: "overwrite" if the file is surely there, and "write" if it may be new."""
    precious = looks("precious", path)
    extended = command.stdin.count("\n") < _FRAGMENT and tree.is_to_be_extended(path)
    if (content is Content.OUTPUT and not (precious or extended)) or _puts_back(command, tree):
        return ""
    if command.place and content is Content.FILE and not precious:
        return ""
    exists = tree.holds(command, path)
    if exists is not None:
        return "overwrite" if exists else ""
    if extended or content is Content.NOTHING:
        return "" if path.endswith(("__init__.py", "keep", "py.typed")) else "overwrite"
    name, usual = posixpath.basename(path), looks("usual", path)
    if _keeps_a_copy(command, name):
        return ""
    if any(looks("backup", source) for source in sources_of(command)) and not looks("fresh", name):
        return "overwrite"
    if precious or (usual and content is Content.LINE):
        return "settings"
    forced = command.program == "mv" and not flags_of(command.args).isdisjoint(("-f", "--force"))
    hinted = (
        forced or tree.is_mentioned(path) or _restores(command) or (content is Content.LINE and "/" in path)
    )
    likely = usual or ("." in name[1:] and hinted)
    return "write" if likely and not looks("fresh", name) else ""


def _keeps_a_copy(command: Command, name: str) -> bool:
    """As in `cp app.db app-before.db`."""
    sources = [posixpath.basename(source) for source in sources_of(command)]
    return any(
        name.startswith(posixpath.splitext(source)[0]) and len(name) > len(source) for source in sources
    )


def sources_of(command: Command) -> list[str]:
    return operands_of(command.args)[:-1] if command.program in _COPIERS else []


def _restores(command: Command) -> bool:
    """A template or an old copy is seldom put anywhere but on top of the real file."""
    return any(looks("template", source) for source in sources_of(command))


def _content(command: Command) -> Content:
    args = [word for word in command.args if word not in ("-n", "-e")]
    if command.program in ("", ":", "true") or (command.program, args) == ("cat", ["/dev/null"]):
        return Content.NOTHING
    if command.program not in ("echo", "printf"):
        return Content.OUTPUT
    text = " ".join(args).replace("\\n", "\n").strip()
    return Content.NOTHING if not text else Content.LINE if text.count("\n") < 2 else Content.OUTPUT


def _copied(command: Command) -> Iterator[tuple[str, Content]]:
    flags, names = flags_of(command.args), operands_of(command.args, ("-m", "-o", "-g", "-P"))
    if len(names) != 2 or not flags.isdisjoint(_CAREFUL) or (command.program == "ln" and "-f" not in flags):
        return
    source, destination = names
    if command.program == "scp" and ":" in destination:
        return
    if destination.endswith(("/", "/.")) or destination in (".", "..", "~"):
        # Into a folder, a name is seldom taken; only a precious file is worth a question.
        yield posixpath.join(destination, posixpath.basename(source)), Content.OUTPUT
    else:
        yield destination, Content.NOTHING if source == "/dev/null" else Content.FILE


def _puts_back(command: Command, tree: Tree) -> bool:
    """`edit f > f.tmp && mv f.tmp f` is an edit, and so is restoring a copy that the agent made."""
    return any(tree.is_own(tree.locate(command, source)) for source in sources_of(command))


def _is_own_input(command: Command, path: str) -> bool:
    if command.program != "tee" and not any(write.located == path for write in command.writes):
        return False
    readers = [each for each in (command, *command.upstream()) if each.program not in _NO_INPUT]
    return any(word and each.path(word) == path for each in readers for word in (*each.args, each.reads))
