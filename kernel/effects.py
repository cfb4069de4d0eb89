"""What a verdict asks of a host. No effect grants a permission or changes a command."""

from collections.abc import Collection, Iterable
from typing import Any, ClassVar

from msgspec import Struct, structs

from jevk.kernel.events import Message
from jevk.kernel.support.text import plain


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


class Alert(Effect, frozen=True):
    """Tell both the user and the model. The host gets a Notice and a Note."""

    action = "alert"


class Save(Effect, frozen=True):
    """The point made a backup and lets the call run. It is recorded, and the host is told nothing."""

    action = "save"


class Continue(Effect, frozen=True):
    """Send the turn back to the model. The kernel allows this once per request."""

    action = "continue"


class Checkpoint(Effect, frozen=True):
    """Hold this text, and give it to the model once the host has compacted."""

    action = "checkpoint"


class Replace(Effect, frozen=True):
    """Show the model this text in place of a tool's output."""

    action = "replace"
    otherwise: Note | Alert | None = None


class Rewrite(Effect, frozen=True):
    """Replace the history. The text says what was done."""

    action = "rewrite"
    messages: tuple[Message, ...]
    otherwise: Checkpoint | None = None
    saved: int | None = None  # Bytes, where that is not simply the difference in the results.

    def changed(self, before: Iterable[Message]) -> dict[str, str]:
        """The new text of each result that differs, by call id."""
        old = {result.id: result.text for message in before for result in message.results}
        new = (result for message in self.messages for result in message.results)
        return {result.id: result.text for result in new if old.get(result.id) != result.text}

    def changed_calls(self, before: Iterable[Message]) -> dict[str, dict[str, Any]]:
        """The new input of each call that differs, by id."""
        old = {call.id: call.input for message in before for call in message.calls}
        new = (call for message in self.messages for call in message.calls)
        return {call.id: call.input for call in new if old.get(call.id) != call.input}


Honours = Collection[type[Effect]]

_CANNOT_ASK = "This host cannot ask for confirmation, so the call was not run. Ask the user first."


def degrade(effect: Effect, honours: Honours) -> Effect | None:
    """The effect itself if the host supports it, else the closest one that it does, else None."""
    if type(effect) in honours or isinstance(effect, Alert | Save):
        return effect
    if isinstance(effect, Confirm):
        return degrade(Deny(f"{effect.text} {_CANNOT_ASK}"), honours)
    if isinstance(effect, Replace | Rewrite) and effect.otherwise:
        return degrade(effect.otherwise, honours)
    return None


def can_act(effects: Honours, honours: Honours) -> bool:
    """Could a host do any of the things that a point may ask?

    A notice that the host cannot show still reaches the user through `jevk ledger`.
    """
    possible = {*honours, Notice, Alert, Save}
    return not possible.isdisjoint(effects) or (Confirm in effects and Deny in honours)


def signed(effect: Effect, verdict_id: str) -> Effect:
    """Add the verdict's id to a message, and escape any control characters that it quotes."""
    if isinstance(effect, Replace | Rewrite):
        return effect
    return structs.replace(effect, text=f"{plain(effect.text)} [jevk verdict {verdict_id}]")
