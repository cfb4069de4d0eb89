"""For a host that writes its own summary: where the results that it is about to lose can be read."""

from collections.abc import Mapping, Sequence

from jevk.points.compaction.exchanges import Exchange

_CHARACTERS = 1800  # It is paid for in every request until the next compaction.


def checkpoint(exchanges: Sequence[Exchange], originals: Mapping[str, str]) -> str:
    rows: list[str] = []
    for one in reversed(exchanges):
        if one.result.id in originals and sum(map(len, rows)) < _CHARACTERS:
            rows.append(f"- {originals[one.result.id]} {one.title}")
    return "\n".join(["jevk stored these earlier results. `jevk recall ID [A-B]` prints one.", *rows])
