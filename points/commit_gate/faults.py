"""What is wrong with a staged change."""

import re
import tomllib
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

from msgspec import Struct, convert

from jevk.kernel.support.secrets import Secret, find_secrets
from jevk.points.commit_gate.diff import Change
from jevk.points.risk.paths import Tree

WAIVER = "jevk:allow"
_PROSE = re.compile(r"(?i)\.(md|mdx|rst|txt|adoc|diff|patch|snap|ambr)$")
_SAMPLES = re.compile(r"(?i)(^|/)(fixtures?|testdata|__fixtures__)/|\.(example|sample|template|dist)(\.|$)")
_TESTS = re.compile(r"(?i)(^|/)(tests?|spec|__tests__|docs?|examples?)/|(^|[/_.])(test|spec)[_.]")
_KEY_FILE = re.compile(r"(?i)^(?!.*pub).*(\.key|\bid_[a-z0-9]+|(key|private)[\w-]*\.pem)$")
_ENV_FILE = re.compile(r"(^|/)\.env(\.local|\.\w+\.local|\.prod\w*)?$")
_SETTINGS = re.compile(r"(?i)\.(ya?ml|ini|cfg|conf|properties|env|sh)$|(^|/)[.\w]?\w+$")
_OWN_HOST = re.compile(r"@(localhost|127\.0\.0\.1|[\w-]+|[\w.-]*example\.\w+)(?![\w.-])")
_LONGEST = 500  # A longer line is generated, and is searched only for secrets.


class Fault(Struct, frozen=True):
    """It never quotes the line, which may hold a secret."""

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
    rows = tomllib.loads(Path(__file__).with_name("leftovers.toml").read_text("utf-8"))["leftover"]
    return [(row, re.compile(row.pattern)) for row in convert(rows, list[Leftover])]


def faults_in(change: Change) -> Iterator[Fault]:
    moved = {line.strip() for line in change.removed}
    added = [
        (number, line) for number, line in change.added if WAIVER not in line and line.strip() not in moved
    ]
    yield from _secrets(change.path, added)
    if _SAMPLES.search(change.path):
        return
    yield from _conflicts(change.path, added)
    if not _PROSE.search(change.path) and not Tree("").is_expendable(change.path):
        for row, pattern in leftovers():
            numbers = (number for number, line in added if len(line) < _LONGEST and pattern.search(line))
            yield from (Fault(row.id, row.text, change.path, number) for number in numbers)


def mass_deletion(changes: Sequence[Change], files: int, lines: int) -> Fault | None:
    """Much goes and little comes. A move, or dropping what a build makes, is none."""
    tree = Tree("")
    kept = [change for change in changes if not tree.is_expendable(change.path)]
    deleted = sum(change.deleted for change in kept)
    removed, added = (sum(len(getattr(change, side)) for change in kept) for side in ("removed", "added"))
    if (deleted >= files or removed >= lines) and added * 4 <= removed:
        return Fault(
            "mass-deletion", f"deletes {deleted:,} files and {removed:,} lines, and adds {added:,} lines"
        )
    return None


def _conflicts(path: str, added: list[tuple[int, str]]) -> Iterator[Fault]:
    """`=======` alone is a heading's underline, and `>>>>>>>` alone a deep quotation in prose."""
    marks = [
        (number, line[0]) for number, line in added if re.match(r"(<{7}|>{7})( (?!SEARCH|REPLACE)\S|$)", line)
    ]
    if marks and (not _PROSE.search(path) or any(mark == "<" for _, mark in marks)):
        yield Fault("conflict-marker", "a merge conflict marker", path, marks[0][0])


def _secrets(path: str, added: list[tuple[int, str]]) -> Iterator[Fault]:
    text = "\n".join(line for _, line in added)
    ends = list(accumulate(len(line) + 1 for _, line in added))
    keyed = False  # One finding will do for all the lines of a key.
    for secret in find_secrets(text):
        if _is_real(secret, text, path) and not (keyed and secret.kind == "key-line"):
            keyed |= secret.kind in ("private-key", "key-line")
            line = added[bisect(ends, secret.start)][0]
            yield Fault("secret", f"what looks like a secret: {secret.kind}", path, line)


def _is_real(secret: Secret, text: str, path: str) -> bool:
    """Redaction errs towards hiding. A gate has to err the other way."""
    value = text[secret.start : secret.end][:200]
    illustrates = _PROSE.search(path) or _SAMPLES.search(path) or _TESTS.search(path)
    if secret.kind == "url-password":
        return not illustrates and not _OWN_HOST.match(text, secret.end)
    if secret.kind == "key-line":
        return not illustrates and bool(_KEY_FILE.search(path))
    if secret.grade == "shaped":
        return not (illustrates and re.search("(?i)test|1234|abcd", value))
    if secret.grade == "possible":
        return False
    # In code, what stands bare after a name is a type or another name.
    literal = text[secret.start - 1] in "'\"`" or _SETTINGS.search(path)
    return not illustrates and bool(_ENV_FILE.search(path) or (literal and _is_random(value)))


def _is_random(value: str) -> bool:
    """Long, with many different characters, and with digits among the letters."""
    return bool(
        re.fullmatch(r"[\w+/=-]{16,}", value) and len(set(value)) >= 12 and re.search(r"\d[A-Za-z]", value)
    )
