"""`recall`: the way back to what was thinned or compacted."""

import re
from typing import Annotated

from msgspec import Meta

from jevk.kernel.errors import InputError
from jevk.kernel.point import Subject
from jevk.points.tools.tool import Finding, Tool

# Claude Code refuses an MCP result of over 25,000 tokens, and a dense log takes a token per two characters.
_PAGE = 40_000


class Wanted(Subject, frozen=True, kw_only=True):
    id: Annotated[str, Meta(description="From the marker")]
    range: Annotated[str, Meta(description="Lines, such as 120-180")] = ""


class Recalled(Finding, frozen=True, kw_only=True):
    text: str
    range: str
    total_lines: int
    next: str = ""  # The rest of the range, where it did not fit in one result.


class Recall(Tool[Wanted, Recalled]):
    """Read the original of output that jevk shortened, instead of running the command again."""

    name = "recall"
    asks = ()

    def rules(self, wanted: Wanted) -> Recalled:
        lines = lines_of(self.store.recall(wanted.id))
        first, last = line_range(wanted.range, len(lines))
        end, size = first, len(lines[first - 1])
        while end < last and (size := size + len(lines[end])) <= _PAGE:
            end += 1
        return Recalled(
            text="".join(lines[first - 1 : end]),
            range=f"{first}-{end}",
            total_lines=len(lines),
            next=f"{end + 1}-{last}" if end < last else "",
        )


def lines_of(text: str) -> list[str]:
    """With their ends. Only a newline ends one, as in the markers."""
    return re.findall(r"[^\n]*\n|[^\n]+", text) or [""]


def line_range(written: str, total: int) -> tuple[int, int]:
    """The first and last line, counted from 1, of `120-180`, `120-`, `-180`, `120` or nothing."""
    found = re.fullmatch(r"(\d{0,9})(?:([-–:,]|\.\.)(\d{0,9}))?", written.replace(" ", ""))
    if found:
        first = int(found[1] or 1)
        last = int(found[3] or total) if found[2] or not found[1] else first
        if 1 <= first <= min(last, total):
            return first, min(last, total)
    raise InputError(f"{written[:40]!r} is no range within lines 1-{total}.", "Write it as FIRST-LAST.")
