from collections.abc import Iterable

from jevk.points.risk.readers.commands import note_made, read_commands, repository_of
from jevk.points.risk.readers.loss import Loss
from jevk.points.risk.readers.paths import Tree

__all__ = ["analyze", "note_made", "repository_of"]


def analyze(text: str, tree: Tree, committed: Iterable[str] = ()) -> list[Loss]:
    """The losses that are worth a question when nothing is saved."""
    clean = set(committed)
    return [
        loss
        for loss in read_commands(text, tree).losses
        if not (loss.routine or (loss.kind == "changes" and loss.repository == "." and "." in clean))
        and not (loss.targets and clean.issuperset(loss.targets))
    ]
