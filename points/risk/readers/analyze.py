"""Go through a script in order, and list what it would destroy."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from msgspec import structs

from jevk.points._shared.shell import Command, parse
from jevk.points._shared.shell.options import flags_of, operands_of, without_globals
from jevk.points.risk.readers.actions import is_rehearsal, is_switch, table_loss
from jevk.points.risk.readers.loss import Loss, kinds, pattern
from jevk.points.risk.readers.overwrites import Content, overwrites, sources_of, written
from jevk.points.risk.readers.paths import Tree, looks
from jevk.points.risk.readers.removals import removal
from jevk.points.risk.readers.statements import queried, shell_texts

_MAKERS = ("mv", "mkdir", "touch", "git", "venv", "wget", "curl")
_OF_A_CLONE = ("changes", "commits", "untracked", "history")
_SITES = {"mkdocs": ["site"], "hugo": ["public"], "gatsby": ["public"], "zola": ["public"]}
_IF_ABSENT = re.compile(r"""! -[efs] ["']?([^\s"';]+)|-[efs] ["']?([^\s"']+)["']? \]* ?\|\|""")


def analyze(text: str, tree: Tree, committed: Iterable[str] = ()) -> list[Loss]:
    """List the losses, except of what an earlier command in the same text saved or created."""
    commands = parse(text).commands
    paths = {*committed, *(tree.locate(command, name) for command in commands for name in _built(command))}
    saved_kinds = {("changes", ".")} if "." in paths else set()  # Kinds of loss, each with its folder.
    absent = {tree.relative(match[1] or match[2]) for match in _IF_ABSENT.finditer(text[:10_000])}
    paths.discard(".")

    def is_spared(loss: Loss) -> bool:
        repository = repository_of(loss.command, tree)
        if (loss.kind, repository) in saved_kinds and loss.rule != "git-stash-clear":
            return True
        if _is_scratch(loss) or (loss.kind in _OF_A_CLONE and tree.is_own(repository)):
            return True
        new = absent if loss.rule == "overwrite-file" else ()
        return bool(loss.targets) and all(target in paths or target in new for target in loss.targets)

    losses: list[Loss] = []
    aim = ""
    for command in commands:
        inner = [each for inside in shell_texts(command) for each in parse(inside).commands]
        found = (loss for each in (command, *inner) for loss in _losses(each, tree))
        losses += [structs.replace(loss, aim=aim) for loss in found if not is_spared(loss)]
        aim = command.line[:200] if is_switch(command) else aim
        saved_kinds.update((kind, repository_of(command, tree)) for kind in _saved_kinds(command))
        paths.update(tree.locate(command, name) for name in sources_of(command) if command.program != "ln")
        note_made(command, tree, tree.exists)
    return losses


def repository_of(command: Command, tree: Tree) -> str:
    """The folder in which a git command acts."""
    return command.place + tree.locate(without_globals(command), ".")


def note_made(command: Command, tree: Tree, existed: Callable[[str], bool]) -> None:
    """Add what a command makes to the agent's own files."""
    names = [name for name, content in written(command) if content is not Content.NOTHING]
    command = without_globals(command)
    operands = operands_of(command.args) if command.program in _MAKERS else []
    if command.program == "mv" and operands:
        names = operands[-1:]
        if not all(tree.is_own(tree.locate(command, name)) for name in operands[:-1]):
            # The user's files are now among the agent's.
            destination = tree.locate(command, names.pop()) + "/"
            tree.created -= {path for path in tree.created if destination.startswith(path + "/")}
    elif command.program in ("mkdir", "touch"):
        names += operands
    elif command.line.startswith(("git clone ", "git init ", "git worktree add ", "venv ")):
        names += [
            posixpath.basename(name).removesuffix(".git") if "//" in name else name for name in operands[-1:]
        ]
    elif command.program == "wget" or (command.program == "curl" and "-O" in flags_of(command.args)):
        names += [posixpath.basename(name) for name in operands if "://" in name]
    for path in (tree.locate(command, name) for name in names):
        usual = (
            looks("precious", path) or looks("sources", path) or looks("vital", path) or not path.strip(".")
        )
        if not existed(path) and not usual:
            tree.created.add(path)


def _losses(command: Command, tree: Tree) -> Iterator[Loss]:
    yield from overwrites(command, tree)
    if is_rehearsal(command):
        return
    if loss := removal(command, tree) or table_loss(command, tree) or _replaced_crontab(command):
        yield loss
    yield from queried(command, tree)


def _replaced_crontab(command: Command) -> Loss | None:
    replaces = command.program == "crontab" and command.stdin and "-l" not in command.args
    return Loss("crontab-replace", "schedule", command) if replaces else None


def _built(command: Command) -> list[str]:
    """What a compiler or site generator in the same text makes anew."""
    compiles = command.program in ("go", "gcc", "g++", "cc", "clang", "clang++", "rustc")
    named = [name for option, name in pairwise(command.args) if option == "-o"] if compiles else []
    return [*named, *_SITES.get(command.program, ())]


def _is_scratch(loss: Loss) -> bool:
    scratch = pattern(kinds()[loss.kind].scratch)
    fed = [word for each in loss.command.upstream() for word in each.args if "*" in word]
    names = loss.targets or fed
    return bool(names) and all(map(scratch.search, names))


def _saved_kinds(command: Command) -> Iterator[str]:
    if command.program not in ("git", "crontab"):
        return
    command = without_globals(command)
    words = operands_of(command.args, ("-m", "--message"))
    flags = flags_of(command.args)
    if (words in (["stash"], ["stash", "push"]) or words[:2] == ["stash", "save"]) and "-p" not in flags:
        yield "changes"
        if not flags.isdisjoint(("-u", "-a", "--include-untracked", "--all")):
            yield "untracked"
    elif words[:2] in (["stash", "apply"], ["stash", "branch"]):
        yield "stash"
    elif command.line == "crontab -l":
        yield "schedule"
