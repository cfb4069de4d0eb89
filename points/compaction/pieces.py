"""The texts of a history that compaction may shorten: tool results, and the text of edits."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct, structs

from jevk.kernel.events import Message
from jevk.points._shared.omission.markers import Shortened, read_shortened
from jevk.points.compaction import edits
from jevk.points.compaction.exchanges import Exchange

Key = tuple[str, bool]  # A call's id; and True for the text of its edit, False for its result.


class Piece(Struct, frozen=True):
    exchange: Exchange
    step: int  # The index of the exchange in the history.
    is_edit: bool
    text: str
    fixed: bool  # It stays as it is.
    earlier: Shortened | None = None  # Set if jevk has shortened it before.

    @property
    def key(self) -> Key:
        return self.exchange.call.id, self.is_edit

    @property
    def body(self) -> str:
        """The text without jevk's heading."""
        return self.earlier.body if self.earlier else self.text


def pieces_of(paired: Sequence[Exchange], recent: int, saved_edits: Collection[str]) -> list[Piece]:
    """Messages from the index `recent` on stay whole, and so does an edit that is not in `saved_edits`."""
    pieces = []
    for step, one in enumerate(paired):
        late = one.position >= recent
        if text := edits.text_of(one.call):
            earlier = read_shortened(text) if edits.SHORTENED in one.call.input else None
            fixed = late or not (earlier or one.call.id in saved_edits)
            pieces.append(Piece(one, step, True, text, fixed, earlier))
        text = one.result.text
        pieces.append(Piece(one, step, False, text, late or one.stays_whole, read_shortened(text)))
    return pieces


def with_pieces(messages: Iterable[Message], texts: dict[Key, str]) -> tuple[Message, ...]:
    """The same messages, with other texts for some of their pieces."""
    if not texts:
        return tuple(messages)
    changed = {call for call, _ in texts}

    def rewritten(message: Message) -> Message:
        calls = (
            edits.with_text(call, texts[call.id, True]) if (call.id, True) in texts else call
            for call in message.calls
        )
        results = (structs.replace(one, text=texts.get((one.id, False), one.text)) for one in message.results)
        return structs.replace(message, calls=tuple(calls), results=tuple(results))

    return tuple(
        rewritten(one) if any(part.id in changed for part in (*one.calls, *one.results)) else one  # type: ignore[attr-defined]
        for one in messages
    )
