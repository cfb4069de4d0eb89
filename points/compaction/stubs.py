"""What the model reads in place of a piece, and where the whole of it is kept."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec import Struct

from jevk.kernel.errors import StoreError
from jevk.kernel.store import Store
from jevk.points._shared.omission.markers import Gap, Shortened, excerpt, marker, note, size, stub
from jevk.points.compaction.exchanges import Exchange
from jevk.points.compaction.pieces import Key, Piece

NOTE_BYTES = size(note("0" * 12, 1000)) + 1
_MAX_FILES = 200  # A file costs about 0.5 ms to write, so past this number pieces share them.
_CHECKPOINT_CHARACTERS = 1600  # They are paid for in every request until the next compaction.


class Stub(Struct, frozen=True):
    text: str
    recall: str  # What to give `jevk recall` for the whole.
    saved: int  # Bytes.


def shorten(pieces: Sequence[Piece], gaps: Sequence[Sequence[Gap]], store: Store) -> dict[Key, Stub]:
    """Store the originals, and give the shorter texts. The first that has room explains the markers."""
    drafts = _first_drafts(
        [(one, its) for one, its in zip(pieces, gaps, strict=True) if its and not one.earlier], store
    )
    stubs, explained = {}, False
    for piece, its in zip(pieces, gaps, strict=True):
        # An earlier compaction's note is dropped, even where nothing else is.
        if piece.earlier and (its or piece.earlier.results) and not piece.fixed:
            drafts[piece.key] = piece.earlier.heading, _cut_again(piece.earlier, its), piece.earlier.recall
        if piece.key in drafts:
            heading, body, recall = drafts[piece.key]
            if (
                not explained
                and size(piece.text) - size(heading) - size(body) > NOTE_BYTES + 1
                and heading.startswith("[part")
            ):
                heading += "\n" + note(recall.partition(" ")[0], pieces[-1].step + 1)
                explained = True
            if (saved := size(piece.text) - size(heading) - size(body) - 1) > 0:
                stubs[piece.key] = Stub(f"{heading}\n{body}", recall, saved)
    return stubs if explained else {}


def _first_drafts(
    cuts: Sequence[tuple[Piece, Sequence[Gap]]], store: Store
) -> dict[Key, tuple[str, str, str]]:
    """The heading, the body and the recall id of each piece that is shortened for the first time."""
    drafts = {}
    together = len(cuts) // _MAX_FILES + 1
    for start in range(0, len(cuts), together):
        bundle = cuts[start : start + together]
        original = store.keep("\n".join(piece.text for piece, _ in bundle))
        offset = 0
        for piece, gaps in bundle:
            lines = piece.text.split("\n")
            recall = original if len(bundle) == 1 else f"{original} {offset + 1}-{offset + len(lines)}"
            drafts[piece.key] = stub(recall, size(piece.text)), excerpt(lines, gaps, offset), recall
            offset += len(lines)
    return drafts


def _cut_again(earlier: Shortened, gaps: Sequence[Gap]) -> str:
    """New gaps absorb the markers that lie in them, so every range still counts lines of the original."""
    lines, spans = earlier.body.split("\n"), earlier.spans()
    for first, last in reversed(gaps):
        lines[first - 1 : last] = [marker(spans[first - 1][0], spans[last - 1][1])]
    return "\n".join(lines)


def checkpoint(exchanges: Sequence[Exchange], recalls: Mapping[str, str], store: Store) -> str:
    """For a host that writes its own summary: the latest results that it loses, and how to read each."""
    text = "Some tool results from before the summary, newest first. jevk has stored them whole:"
    for one in reversed(exchanges):
        if len(text) > _CHECKPOINT_CHARACTERS:
            break
        if one.result.id in recalls or not one.stays_whole:
            with suppress(StoreError):  # A result that does not fit into the store is not listed.
                recall = recalls.get(one.result.id) or store.keep(one.result.text)
                last = one.result.text.rstrip().rpartition("\n")[2].strip()[:120]
                text += f"\n- {one.title} (jevk recall {recall})"
                text += f" Its last line: {last}" if one.runs_a_program else ""
    return text
