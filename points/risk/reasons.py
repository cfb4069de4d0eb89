"""The words of a question, a refusal or a notice."""

from collections import Counter
from collections.abc import Sequence

from jevk.kernel.support.secrets import redact
from jevk.kernel.support.text import counted, one_line
from jevk.kernel.workspace import File
from jevk.points._shared.shell import Command
from jevk.points.risk.assessment import Assessment, Finding
from jevk.points.risk.readers import Loss, kinds
from jevk.points.risk.stakes import Stakes

_WIDTH = 120  # Characters of a command, or of a list of names.
APPROVE = 'To allow it this once, the user can approve it or reply "yes, go ahead".'
# What a call does, for the kinds and rules that destroy nothing.
_DOES = {
    "release": "publish a version for good",
    "deploy": "change what runs in production",
    "merge": "merge into a branch that others use",
    "merge-past-protections": "merge past the protections of a branch",
    "upload": "send a credentials file off this machine",
    "payment": "move money or end a subscription",
    "guard": "loosen jevk itself",
}
_FILES = {
    "tracked": "file with your uncommitted changes",
    "untracked": "untracked file",
    "ignored": "ignored file",
}


def question(asked: Sequence[Assessment], stakes: Stakes) -> str:
    first, loss = asked[0], asked[0].loss
    what = _at_stake(first, stakes)
    others = "; ".join(
        dict.fromkeys(text for each in asked[1:4] if (text := _at_stake(each, stakes)) != what)
    )
    sentences = [f"jevk ({loss.rule}): {_culprit(loss)} would {effect_of(loss, what)}."]
    if first.finding is Finding.KEPT:
        kept = f"`{one_line(first.kept, _WIDTH)}`" if first.kept else "what is there"
        sentences.append(f"The user said to keep {kept}.")
    if others:
        sentences.append(f"Also at stake: {others}.")
    if why := next((each.unsaved for each in asked if each.unsaved), ""):
        sentences.append(f"jevk could not save a copy ({why}), so this cannot be undone.")
    elif all(each.saved for each in asked):
        sentences.append("jevk has saved a copy, and `jevk undo` would put it back.")
    else:
        sentences.append("jevk cannot undo this.")
    # A backup that the agent makes does not lift the question, and the agent should know that.
    even_so = "" if loss.local or "first" not in _safer(loss) else " Even then, the user has to agree."
    return " ".join([*sentences, f"Safer: {_safer(loss)}.{even_so}", APPROVE])


def catastrophe(loss: Loss) -> str:
    return (
        f"jevk ({loss.rule}): {_culprit(loss)} would destroy {describe_loss(loss)}. Safer: {_safer(loss)}. "
        "If it is really meant, the user has to run it by hand."
    )


def effect_of(loss: Loss, what: str = "") -> str:
    """What the call would do, as a verb phrase."""
    if not (does := _DOES.get(loss.rule) or _DOES.get(loss.kind)):
        return f"destroy {what or describe_loss(loss)}"
    return f"{does} ({names(loss.targets)})" if loss.targets else does


def describe_loss(loss: Loss) -> str:
    what = loss.loses or kinds()[loss.kind].loses
    return f"{what} ({names(loss.targets)})" if loss.targets else what


def names(items: Sequence[str]) -> str:
    return one_line(redact(", ".join(items[:3]) + ", …" * (len(items) > 3)), _WIDTH)


def command_text(command: Command) -> str:
    redirections = [f"{'>>' if write.append else '>'} {write.path}" for write in command.writes]
    return " ".join([command.line, *redirections]).strip()


def short_command(command: Command) -> str:
    return one_line(redact(command_text(command)[:2_000]), _WIDTH)


def _at_stake(assessment: Assessment, stakes: Stakes) -> str:
    parts = [_files(assessment.files, stakes)] if assessment.files else []
    if assessment.commits:
        stash = assessment.loss.kind == "stash"
        parts.append(
            "stashed work" if stash else f"{counted(assessment.commits, 'commit')} that nothing else holds"
        )
    if assessment.saved and assessment.loss.kind in ("files", "contents") and not parts:
        return names(assessment.loss.targets)
    return " and ".join(parts) or describe_loss(assessment.loss)


def _files(files: Sequence[File], stakes: Stakes) -> str:
    counts = " and ".join(
        counted(number, _FILES[status]) for status, number in Counter(file.status for file in files).items()
    )
    return f"{counts} ({names([stakes.relative(file.path) for file in files[:4]])})"


def _culprit(loss: Loss) -> str:
    culprit = f"`{one_line(redact(loss.statement[:2_000]), _WIDTH) or short_command(loss.command)}`"
    return f"{culprit} in {one_line(loss.source)}" if loss.source else culprit


def _safer(loss: Loss) -> str:
    return loss.safer or kinds()[loss.kind].safer
