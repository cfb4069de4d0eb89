"""What is wrong with a staged change."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from msgspec import Struct

from jevk.kernel.support.secrets import Secret, find_secrets
from jevk.kernel.support.tables import Table, load_table
from jevk.points._shared.diff import Change

ALLOW_COMMENT = "jevk:allow"
_PATHS = Table(__file__, "paths.toml", re.IGNORECASE)
_LOCAL_HOST = re.compile(r"@(localhost|127\.0\.0\.1|[\w-]+|[\w.-]*example\.\w+)(?![\w.-])")
_MAX_LINE = 500  # A longer line is generated, and is searched only for secrets.


class Fault(Struct, frozen=True):
    """One finding. It never quotes the line, which may hold a secret."""

    rule: str
    text: str
    path: str = ""
    line: int = 0


class Leftover(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    text: str
    pattern: str
    examples: tuple[str, ...]
    harmless: tuple[str, ...]


@cache
def leftovers() -> list[tuple[Leftover, re.Pattern[str]]]:
    rows = load_table(__file__, "leftovers.toml", dict[str, list[Leftover]])["leftover"]
    return [(row, re.compile(row.pattern)) for row in rows]


def faults_in(change: Change) -> Iterator[Fault]:
    moved = {line.strip() for line in change.removed}
    added = [
        (number, line)
        for number, line in change.added
        if ALLOW_COMMENT not in line and line.strip() not in moved
    ]
    yield from _secrets(change.path, added)
    if _PATHS["samples"].search(change.path):
        return
    yield from _conflicts(change.path, added)
    if not _PATHS["prose"].search(change.path) and not _PATHS["generated"].search(change.path):
        for row, pattern in leftovers():
            numbers = (number for number, line in added if len(line) < _MAX_LINE and pattern.search(line))
            yield from (Fault(row.id, row.text, change.path, number) for number in numbers)


def mass_deletion(changes: Sequence[Change], files: int, lines: int) -> Fault | None:
    """Many lines are removed and few are added. Moves and build output do not count."""
    kept = [change for change in changes if not _PATHS["generated"].search(change.path)]
    deleted = sum(change.deleted for change in kept)
    removed, added = (sum(len(getattr(change, side)) for change in kept) for side in ("removed", "added"))
    if (deleted >= files or removed >= lines) and added * 4 <= removed:
        return Fault(
            "mass-deletion", f"deletes {deleted:,} files and {removed:,} lines, and adds {added:,} lines"
        )
    return None


def _conflicts(path: str, added: list[tuple[int, str]]) -> Iterator[Fault]:
    """`=======` alone may underline a heading, and `>>>>>>>` alone may be a nested quotation."""
    marks = [
        (number, line[0]) for number, line in added if re.match(r"(<{7}|>{7})( (?!SEARCH|REPLACE)\S|$)", line)
    ]
    if marks and (not _PATHS["prose"].search(path) or any(mark == "<" for _, mark in marks)):
        yield Fault("conflict-marker", "a merge conflict marker", path, marks[0][0])


def _secrets(path: str, added: list[tuple[int, str]]) -> Iterator[Fault]:
    text = "\n".join(line for _, line in added)
    ends = list(accumulate(len(line) + 1 for _, line in added))
    has_key = False  # All the lines of a key give one finding.
    for secret in find_secrets(text):
        if _is_real(secret, text, path) and not (has_key and secret.kind == "key-line"):
            has_key |= secret.kind in ("private-key", "key-line")
            line = added[bisect(ends, secret.start)][0]
            yield Fault("secret", f"what looks like a secret: {secret.kind}", path, line)


def _is_real(secret: Secret, text: str, path: str) -> bool:
    """A wrong block costs more than a needless redaction, so the gate needs stronger evidence."""
    value = text[secret.start : secret.end][:200]
    is_example = (
        _PATHS["prose"].search(path) or _PATHS["samples"].search(path) or _PATHS["tests"].search(path)
    )
    if secret.kind == "url-password":
        return not is_example and not _LOCAL_HOST.match(text, secret.end)
    if secret.kind == "key-line":
        return not is_example and bool(_PATHS["key"].search(path))
    if secret.grade == "shaped":
        return not (is_example and re.search("(?i)test|1234|abcd", value))
    if secret.grade == "possible":
        return False
    # In code, an unquoted value is a type or a variable.
    literal = text[secret.start - 1] in "'\"`" or _PATHS["settings"].search(path)
    return not is_example and bool(_PATHS["env"].search(path) or (literal and _is_random(value)))


def _is_random(value: str) -> bool:
    """Long, with many different characters, and with digits among the letters."""
    return bool(
        re.fullmatch(r"[\w+/=-]{16,}", value) and len(set(value)) >= 12 and re.search(r"\d[A-Za-z]", value)
    )
