"""Go through a script in order, and list what it would destroy."""

import re
import posixpath
from collections.abc import Callable, Iterable, Iterator

from jevk.points.risk.actions import flags_of, is_rehearsal, table_loss
from jevk.points.risk.loss import Loss, kinds, pattern
from jevk.points.risk.overwrites import Content, overwrites, written
from jevk.points.risk.paths import Tree, looks
from jevk.points.risk.removals import operands_of, removal
from jevk.points.risk.statements import queried, shell_texts
from jevk.points.shell import Command, parse

_MAKERS = ("mv", "mkdir", "touch", "git", "venv", "wget", "curl")
_IF_ABSENT = re.compile(r"""! -[efs] ["']?([^\s"';]+)|-[efs] ["']?([^\s"']+)["']? \]* ?\|\|""")


def survey(text: str, tree: Tree, committed: Iterable[str] = ()) -> list[Loss]:
    """What one command saves or makes, a later one cannot lose."""
    losses: list[Loss] = []
    saved = {
        ":changes" if path == "." else path for path in committed
    }  # Paths, and after a colon whole kinds of loss.
    absent = {tree.relative(match[1] or match[2]) for match in _IF_ABSENT.finditer(text[:10_000])}
    for command in parse(text).commands:
        inner = [each for inside in shell_texts(command) for each in parse(inside).commands]
        for loss in (loss for each in (command, *inner) for loss in _losses(each, tree)):
            safe = saved | absent if loss.rule == "overwrite-file" else saved
            if not (f":{loss.kind}" in saved or _is_scratch(loss) or safe.issuperset(loss.targets or "?")):
                losses.append(loss)
        saved.update(_saved(command, tree))
        note_made(command, tree, tree.exists)
    return losses


def note_made(command: Command, tree: Tree, existed: Callable[[str], bool]) -> None:
    """Add what a command makes to the agent's own files."""
    names = [name for name, content in written(command) if content is not Content.NOTHING]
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
        if not usual and not existed(path):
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


def _is_scratch(loss: Loss) -> bool:
    scratch = pattern(kinds()[loss.kind].scratch)
    fed = [word for each in loss.command.upstream() for word in each.args if "*" in word]
    names = loss.targets or fed
    return bool(names) and all(map(scratch.search, names))


def _saved(command: Command, tree: Tree) -> Iterator[str]:
    line = command.line
    if re.match(r"git stash( push| save|$| -)", line):
        yield ":changes"
        if not flags_of(command.args).isdisjoint(("-u", "-a", "--include-untracked", "--all")):
            yield ":untracked"
    elif line.startswith("crontab -l"):
        yield ":schedule"
    elif re.match(r"git stash (apply|branch)", line):
        yield ":stash"
    elif command.program in ("cp", "mv"):
        yield from (tree.locate(command, name) for name in operands_of(command.args)[:-1])
