"""What admission and compaction share: gap markers, names and lines, and the watch for regret."""

import re
from collections.abc import Iterable, Sequence

Gap = tuple[int, int]  # First and last line left out, from 1, as `jevk recall` takes them.

MARKER_BYTES = 14  # Of a usual gap marker with its line end.
RECALL = re.compile(r"\bjevk\W{1,3}recall\b")


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def gaps_between(kept: Iterable[int], lines: Sequence[str]) -> tuple[Gap, ...]:
    """What lies between the kept indexes. A gap that is no longer than its marker is not made."""
    gaps = []
    start = 0
    for stop in [*sorted(kept), len(lines)]:
        if stop - start > MARKER_BYTES or sum(len(line) + 1 for line in lines[start:stop]) > MARKER_BYTES:
            gaps.append((start + 1, stop))
        start = stop + 1
    return tuple(gaps)


def excerpt(lines: Sequence[str], gaps: Iterable[Gap], offset: int = 0) -> str:
    """Whole lines in order, with a marker at each gap. `offset` lines precede these in the store."""
    parts: list[str] = []
    start = 0
    for first, last in gaps:
        parts += lines[start : first - 1]
        parts.append(f"[… {first + offset}-{last + offset}]")
        start = last
    return "\n".join([*parts, *lines[start:]])
