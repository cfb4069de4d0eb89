"""The words of a question or a refusal."""

from jevk.points._shared.shell import Command
from jevk.points.risk.readers.loss import Loss, kinds

_SHOWN = 120  # Characters of a command in a reason.
_THIS_ONCE = 'To allow it this once, the user can approve it or reply "yes, go ahead".'
_BY_HAND = "If it is really meant, the user has to run it by hand."


def explain(losses: list[Loss]) -> str:
    first = losses[0]
    others = "; ".join(
        dict.fromkeys(
            describe_loss(loss) for loss in losses[1:4] if describe_loss(loss) != describe_loss(first)
        )
    )
    culprit = shorten(first.statement) or short_command(first.command)
    sentences = [
        f"jevk ({first.rule}): `{culprit}` would destroy {describe_loss(first)}.",
        f"Safer: {first.safer or kinds()[first.kind].safer}.",
        f"The command would also destroy {others}." if others else "",
        _BY_HAND if first.catastrophe else _THIS_ONCE,
    ]
    return " ".join(filter(None, sentences))


def describe_loss(loss: Loss) -> str:
    what = loss.loses or kinds()[loss.kind].loses
    return f"{what} ({shorten(', '.join(loss.targets))})" if loss.targets else what


def command_text(command: Command) -> str:
    redirections = [f"{'>>' if write.append else '>'} {write.path}" for write in command.writes]
    return " ".join([command.line, *redirections]).strip()


def short_command(command: Command) -> str:
    return shorten(" ".join(command_text(command).split()))


def shorten(text: str, length: int = _SHOWN) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text[: length + 1])
    return text if len(text) <= length else f"{text[: length - 1]}…"
