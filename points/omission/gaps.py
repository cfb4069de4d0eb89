"""Shortened text: whole original lines in order, and a marker with the line range of each gap."""

import re
from collections.abc import Iterable, Sequence

Gap = tuple[int, int]  # First and last line left out, from 1, as `jevk recall` takes them.

RECALL = re.compile(r"\bjevk\W{1,4}recall\b")
_NOTED = re.compile(r"^\[(?:jevk shortened |part of (\d{1,12}) B: ).*?jevk recall [0-9a-f]{12}", re.MULTILINE)


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def marker(first: int, last: int) -> str:
    return f"[… {first}-{last}]"


def note(original: str) -> str:
    return f"[jevk shortened only this view; the source is intact. For a gap [… A-B]: jevk recall {original} A-B]"


def stub(original: str, whole: int, span: Gap | None = None) -> str:
    """A short form of the note. `span` is the text's place in an original that holds several."""
    return f"[part of {whole} B: jevk recall {original}{f' {span[0]}-{span[1]}' if span else ''}]"


def former_size(text: str) -> int | None:
    """For text that jevk has shortened: its bytes before compaction."""
    found = _NOTED.search(text, 0, 300)  # A host may put a line of its own first.
    return int(found[1] or size(text)) if found else None


def excerpt(lines: Sequence[str], gaps: Iterable[Gap], offset: int = 0) -> str:
    """`offset` lines precede these in the stored original."""
    parts: list[str] = []
    start = 0
    for first, last in gaps:
        parts += lines[start : first - 1]
        parts.append(marker(first + offset, last + offset))
        start = last
    return "\n".join([*parts, *lines[start:]])
