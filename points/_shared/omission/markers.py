"""Shortened text: whole original lines in order, and a marker with the line range of each gap."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

Gap = tuple[int, int]  # First and last line left out, from 1, as `jevk recall` takes them.

RECALL = re.compile(r"\bjevk\W{1,4}recall\b")
MARKER = re.compile(r"\[… (\d{1,9})-(\d{1,9})(?: repeat \d{1,9}-\d{1,9})?\]")
_HEADING = re.compile(
    r'^(?:\[|\["\[|\{"jevk":"\[)(?:jevk shortened |part of \d{1,12} B: ).*?jevk recall [0-9a-f]{12}',
    re.MULTILINE,
)
_STUB = re.compile(r"\[part of (\d{1,12}) B: jevk recall ([0-9a-f]{12}(?: (\d{1,9})-\d{1,9})?)\]\n")
_NOTE = re.compile(
    r"\[jevk shortened (?:only this view|some of the first (\d{1,9}) results).*? recall (\w{12}) A-B\]\n"
)


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def marker(first: int, last: int, source: int | None = None) -> str:
    """`source` is the first of the earlier lines that the gap repeats exactly."""
    return f"[… {first}-{last}{f' repeat {source}-{source + last - first}' if source else ''}]"


def note(original: str, results: int = 0) -> str:
    """Explains the markers. A compaction gives the number of results that the history had."""
    what = f"some of the first {results} results" if results else "only this view"
    return f"[jevk shortened {what}; the source is intact. For a gap [… A-B]: jevk recall {original} A-B]"


def stub(recall: str, whole: int) -> str:
    """A short form of the note, for each of the many results in a compacted history."""
    return f"[part of {whole} B: jevk recall {recall}]"


def is_shortened(text: str) -> bool:
    return bool(_HEADING.search(text, 0, 500))  # A host may put a line of its own first.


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


class Shortened(Struct, frozen=True):
    """Text that has been shortened before, read back."""

    recall: str  # The original's id, and a range if it holds several texts.
    offset: int  # Lines of the stored original that precede this text.
    heading: str  # Its first line.
    body: str  # The kept lines and the markers.
    results: int  # From the note of a compaction, if it stands in this text.

    @property
    def original(self) -> str:
        return self.recall.partition(" ")[0]

    def spans(self) -> list[Gap]:
        """For each line of the body, the lines of the stored original that it is or stands for."""
        spans, number = [], self.offset + 1
        for line in self.body.split("\n"):
            gap = MARKER.fullmatch(line)
            last = int(gap[2]) if gap and int(gap[1]) == number <= int(gap[2]) else number
            spans.append((number, last))
            number = last + 1
        return spans

    def is_part_of(self, original: Sequence[str]) -> bool:
        """Do these lines of an original hold every line of the body, where the markers say?"""
        return all(
            last <= len(original)
            and (original[first - 1] == line or ((gap := MARKER.fullmatch(line)) and int(gap[1]) == first))
            for line, (first, last) in zip(self.body.split("\n"), self.spans(), strict=True)
        )


def read_shortened(text: str) -> Shortened | None:
    stubbed = _STUB.match(text)
    noted = _NOTE.match(text, stubbed.end() if stubbed else 0)
    if not (heading := noted or stubbed):
        return None
    offset = int(stubbed[3] or 1) - 1 if stubbed else 0
    results = int(noted[1] or 0) if noted else 0
    return Shortened((stubbed or heading)[2], offset, text.partition("\n")[0], text[heading.end() :], results)
