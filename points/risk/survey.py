"""Go through a script in order, and list what it would destroy."""

import re
from collections.abc import Iterable, Iterator

from jevk.points.risk.actions import flags_of, is_rehearsal, table_loss
from jevk.points.risk.loss import Loss, kinds, pattern
from jevk.points.risk.overwrites import Content, overwrites, written
from jevk.points.risk.paths import Tree, looks
from jevk.points.risk.removals import operands_of, removal
from jevk.points.risk.statements import queried, shell_texts
from jevk.points.shell import Command, parse


def survey(commands: Iterable[Command], tree: Tree) -> list[Loss]:
    """What one command saves or makes, a later one cannot lose."""
    losses: list[Loss] = []
    saved: set[str] = set()  # Kinds of loss, and paths.
    for command in commands:
        inner = [each for text in shell_texts(command) for each in parse(text).commands]
        for loss in (loss for each in (command, *inner) for loss in _losses(each, tree)):
            if not (
                loss.kind in saved or _is_scratch(loss) or (loss.targets and saved.issuperset(loss.targets))
            ):
                losses.append(loss)
        saved.update(_saved(command, tree))
        note_made(command, tree)
    return losses


def note_made(command: Command, tree: Tree, known: str = "") -> None:
    """Add what a command makes to the agent's own files. `known` is text that names what was there before."""
    names = [name for name, content in written(command) if content is not Content.NOTHING]
    operands = operands_of(command.args)
    if command.program == "mv":
        if all(tree.is_own(tree.locate(command, name)) for name in operands[:-1]):
            names = operands[-1:]
        else:  # The user's files are now among the agent's.
            destination = tree.locate(command, operands[-1]) + "/"
            tree.created -= {path for path in tree.created if destination.startswith(path + "/")}
            names = []
    elif command.program in ("mkdir", "touch"):
        names = operands
    elif command.line.startswith(("git clone ", "git init ", "git worktree add ", "venv ")):
        names = operands[-1:]
    for path in (tree.locate(command, name) for name in names):
        usual = looks("precious", path) or looks("sources", path) or path in (".", "..", "~", "/")
        if not usual and path not in known:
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
        yield "changes"
        if not flags_of(command.args).isdisjoint(("-u", "-a", "--include-untracked", "--all")):
            yield "untracked"
    elif line.startswith("crontab -l"):
        yield "schedule"
    elif re.match(r"git stash (apply|branch)", line):
        yield "stash"
    elif command.program in ("cp", "mv"):
        yield from (tree.locate(command, name) for name in operands_of(command.args)[:-1])
