"""What the model reads in place of a result, and where the whole of it is kept."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from jevk.kernel.errors import StoreError
from jevk.kernel.events import Result
from jevk.kernel.store import Store
from jevk.points._shared.omission.markers import Gap, excerpt, note, size, stub
from jevk.points.compaction.exchanges import Exchange

EXPLANATION_BYTES = size(note("0" * 12)) + 1
_MAX_FILES = 200  # A file costs about 0.5 ms to write, so past this number results share them.
_CHECKPOINT_CHARACTERS = 1600  # They are paid for in every request until the next compaction.


def shorten(
    results: Sequence[Result], gaps: Sequence[Sequence[Gap]], store: Store
) -> tuple[dict[str, str], dict[str, str]]:
    """By call id: the shorter text, and what to give `jevk recall` for the whole."""
    cuts = [(result, its) for result, its in zip(results, gaps, strict=True) if its]
    texts, recalls = {}, {}
    explained = False
    together = len(cuts) // _MAX_FILES + 1
    for start in range(0, len(cuts), together):
        bundle = cuts[start : start + together]
        original = store.keep("\n".join(result.text for result, _ in bundle))
        offset = 0
        for result, its in bundle:
            lines, whole = result.text.split("\n"), size(result.text)
            recall = original if len(bundle) == 1 else f"{original} {offset + 1}-{offset + len(lines)}"
            parts = [stub(recall, whole), excerpt(lines, its, offset)]
            saved = whole - size("\n".join(parts))
            if not explained and saved > EXPLANATION_BYTES:
                parts.insert(1, note(original))
                explained = True
            if saved > 0:
                texts[result.id], recalls[result.id] = "\n".join(parts), recall
            offset += len(lines)
    return texts, recalls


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
