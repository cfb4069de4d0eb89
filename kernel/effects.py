"""What a verdict asks of a host. No effect grants a permission or changes a command."""

from collections.abc import Collection, Iterable
from typing import ClassVar

from msgspec import Struct, structs

from jevk.kernel.events import Message


class Effect(Struct, frozen=True):
    action: ClassVar[str]
    text: str


class Deny(Effect, frozen=True):
    """Refuse the call, for this reason."""

    action = "deny"


class Confirm(Effect, frozen=True):
    """Ask the user before the call runs."""

    action = "ask"


class Note(Effect, frozen=True):
    """Add a few words to the model's context."""

    action = "note"


class Notice(Effect, frozen=True):
    """Tell the user, and not the model."""

    action = "notice"


class Continue(Effect, frozen=True):
    """Send the turn back to the model. The kernel allows this once per request."""

    action = "continue"


class Checkpoint(Effect, frozen=True):
    """Hold this text, and give it to the model once the host has compacted."""

    action = "checkpoint"


class Replace(Effect, frozen=True):
    """Show the model this text in place of a tool's output."""

    action = "replace"
    otherwise: Note | None = None


class Rewrite(Effect, frozen=True):
    """Replace the history. The text says what was done."""

    action = "rewrite"
    messages: tuple[Message, ...]
    otherwise: Checkpoint | None = None

    def changed(self, before: Iterable[Message]) -> dict[str, str]:
        """The new text of each result that differs, by call id."""
        old = {result.id: result.text for message in before for result in message.results}
        new = (result for message in self.messages for result in message.results)
        return {result.id: result.text for result in new if old.get(result.id) != result.text}


Honours = Collection[type[Effect]]

_CANNOT_ASK = "This host cannot ask for confirmation, so the call was not run. Ask the user first."


def degrade(effect: Effect, honours: Honours) -> Effect | None:
    """The nearest thing to an effect that a host can do."""
    if type(effect) in honours:
        return effect
    if isinstance(effect, Confirm):
        return degrade(Deny(f"{effect.text} {_CANNOT_ASK}"), honours)
    if isinstance(effect, Replace | Rewrite) and effect.otherwise:
        return degrade(effect.otherwise, honours)
    return None


def can_act(effects: Honours, honours: Honours) -> bool:
    """Could a host do any of the things that a point may ask?"""
    return any(kind in honours or (kind is Confirm and Deny in honours) for kind in effects)


def signed(effect: Effect, verdict_id: str) -> Effect:
    """Tie what a model or a person reads to its record."""
    if isinstance(effect, Replace | Rewrite):
        return effect
    return structs.replace(effect, text=f"{effect.text} [jevk verdict {verdict_id}]")
