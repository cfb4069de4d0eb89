"""Shortened text: whole original lines in order, and a marker with the line range of each gap."""

import re
from collections.abc import Iterable, Mapping, Sequence

Gap = tuple[int, int]  # First and last line left out, from 1, as `jevk recall` takes them.

RECALL = re.compile(r"\bjevk\W{1,4}recall\b")
_NOTED = re.compile(r"^\[(?:jevk shortened |part of (\d{1,12}) B: ).*?jevk recall [0-9a-f]{12}", re.MULTILINE)


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def marker(first: int, last: int, source: int | None = None) -> str:
    """`source` is the first of the earlier lines that the gap repeats exactly."""
    return f"[… {first}-{last}{f' repeat {source}-{source + last - first}' if source else ''}]"


def note(original: str) -> str:
    way_back = f"jevk recall {original} A-B"
    return f"[jevk shortened only this view; the source is intact. For a gap [… A-B]: {way_back}]"


def stub(recall: str, whole: int) -> str:
    """A short form of the note, for each of the many results in a compacted history."""
    return f"[part of {whole} B: jevk recall {recall}]"


def original_size(text: str) -> int | None:
    """For text that jevk has shortened: its bytes before compaction."""
    found = _NOTED.search(text, 0, 300)  # A host may put a line of its own first.
    return int(found[1] or size(text)) if found else None


def excerpt(
    lines: Sequence[str], gaps: Iterable[Gap], offset: int = 0, repeats: Mapping[Gap, int] | None = None
) -> str:
    """`offset` lines precede these in the stored original."""
    parts: list[str] = []
    start = 0
    for first, last in gaps:
        parts += lines[start : first - 1]
        parts.append(marker(first + offset, last + offset, repeats.get((first, last)) if repeats else None))
        start = last
    return "\n".join([*parts, *lines[start:]])
