"""Find secrets in text. Redaction, tool.secrets and the commit gate all use this one finder.

`places.toml` lists the shapes and places. A secret with no known shape and no telling name is found
only when its source, such as `cat .env`, is known to hold credentials.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, convert

from jevk.kernel.support.secrets import unnamed, values
from jevk.kernel.support.secrets.values import EXAMINED, PLACES, Grade, Secret

if TYPE_CHECKING:
    from ahocorasick_rs import BytesAhoCorasick

__all__ = [
    "Secret", "find_secrets", "is_credentials_file", "is_named_secret", "is_secret_source", "prints_secret",
    "redact", "replace_secrets",
]  # fmt: skip

_NAME_BEFORE = re.compile(r"[\w./-]{0,60}", re.ASCII)  # Matched against reversed text.
# A word also begins after `\n` written out, a colour code or a URL escape.
_WORD_START = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt]|\dm|\[K)|(?<=%\w\w)")
_TO_END_OF_LINE = re.compile(r"""[^\s"'`\\]*+(?=[ \t]*(?:\r?\n|\Z| #))""")
# Before a column of ids, these name a branch, an image or a pod.
_LISTED_NAME = re.compile(r"/|(?:^|-)(?:auth|token|key)$")
_SHORT_ID = re.compile(r"[\da-f]{7,16}")
_LONG_KEY = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[A-Za-z\d+/]{32,}=*")  # Secret even under a name like `Key`.
_KUBERNETES_SECRET = re.compile(r'kind"?: "?Secret\b')


class _Row(Struct, frozen=True, forbid_unknown_fields=True):
    starts: tuple[str, ...]
    then: str
    any_case: bool = False
    needs: Literal["shape", "anything", "chosen", "random", "name"] = "shape"


def find_secrets(text: str, source: str = "") -> Iterator[Secret]:
    """In no order, and two may overlap. `source` is the path or command that the text came from."""
    scanner, starts = _scanner()
    data = text.encode("ascii", "replace")  # One byte for each character, so positions stay the same.
    covered: dict[str, int] = {}  # Skipping what a row has already matched keeps the time linear.
    for index, at, after in scanner.find_matches_as_indexes(data.lower(), overlapping=True):
        start, kind, row, pattern = starts[index]
        if at < covered.get(kind, 0) or not (row.any_case or _starts_word(text, start, at)):
            continue
        if (match := pattern.match(text, after)) and (secret := _examine(kind, row, match, at)):
            covered[kind] = secret.end
            yield secret
    yield from unnamed.key_lines(text, data)
    yield from unnamed.table_cells(text)
    if "@tcp(" in text:
        for match in PLACES["anywhere.dsn-password"].finditer(text):
            if secret := _graded("url-password", match[1], *match.span(1), "anything", literal=False):
                yield secret
    if (source and is_secret_source(source)) or _KUBERNETES_SECRET.search(text):
        yield from unnamed.random_values(text)


def is_credentials_file(path: str) -> bool:
    """By its name alone. In a command, any of its words may be the path."""
    found = values.TABLE["sources.credentials"].finditer(path.lower())
    return any(not values.TABLE["sources.template"].search(name[0]) for name in found)


def is_secret_source(source: str) -> bool:
    """Is this a credentials file, or a command that prints one or asks a secret store?"""
    return is_credentials_file(source[:2000]) or prints_secret(source)


def prints_secret(command: str) -> bool:
    """Such as `gh auth token` or `printenv API_KEY`."""
    return bool(values.TABLE["sources.reveals"].search(command[:2000].lower()))


def is_named_secret(name: object, value: str) -> bool:
    """Some values are secret by their name alone, as in {"password": "..."}."""
    lead = f'{name}: "'
    return len(value) <= EXAMINED and any(
        secret.start == len(lead) for secret in find_secrets(f'{lead}{value}"')
    )


def redact(text: str, source: str = "") -> str:
    """Hide everything that may be a secret, samples included."""
    return replace_secrets(text, find_secrets(text, source), lambda _: "[redacted]")


def replace_secrets(text: str, secrets: Iterable[Secret], marker: Callable[[str], str]) -> str:
    """Put `marker(value)` in place of each secret. Secrets that overlap count as one."""
    spans: list[list[int]] = []
    for start, end in sorted((secret.start, secret.end) for secret in secrets):
        if spans and start < spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    parts, done = [], 0
    for start, end in spans:
        parts += [text[done:start], marker(text[start:end])]
        done = end
    return "".join([*parts, text[done:]])


def _starts_word(text: str, start: str, at: int) -> bool:
    return text.startswith(start, at) and (not start[0].isalnum() or bool(_WORD_START.match(text, at)))


def _examine(kind: str, row: _Row, match: re.Match[str], at: int) -> Secret | None:
    text = match.string
    start, end = match.span(match.lastindex) if match.lastindex else (at, match.end())
    if row.needs == "name":
        return _named(match, at, start, end)
    value = text[start:end][:EXAMINED]
    if row.needs != "shape":
        return _graded(kind, value, start, end, row.needs, literal=text[start - 1] in "'\"")
    if kind == "private-key" or values.is_random(value):
        return Secret(kind, start, end, "sample" if values.is_sample(value) else "shaped")
    # A slug, such as npm_config_registry_for_all_workspaces, is not even a sample.
    is_slug = not re.search(r"\d{4}|[a-zA-Z\d]{16}", value)
    return None if is_slug else Secret(kind, start, end, "sample")


def _named(match: re.Match[str], at: int, start: int, end: int) -> Secret | None:
    """The value of a setting, variable or field whose name suggests a secret."""
    text = match.string
    before = _NAME_BEFORE.findall(text[max(at - 60, 0) : at][::-1])[0]
    name = text[at - len(before) : match.end("rest")]
    is_public = text.endswith(("public ", "Public "), 0, at - len(before))
    kind = None if is_public else values.name_kind(name)
    separator = text[match.end("rest") : start]
    is_address = separator == ":" and name.islower() and kind != "password"  # Such as an ARN or a Redis key.
    is_listing = separator.isspace() and (_LISTED_NAME.search(name) or _SHORT_ID.fullmatch(text, start, end))
    if kind in (None, "harmless") or is_address or is_listing:
        return None
    name = name.rpartition("/")[2]
    quoted = text[start - 1] in "'\"`"
    is_variable = name.isupper() and separator == "="
    if not quoted and kind == "password":
        # In a settings file an unquoted value may hold any punctuation.
        rest = _TO_END_OF_LINE.match(text, end, end + EXAMINED)
        if (
            rest
            and "=" not in rest[0]
            and re.search(r"\w", rest[0])
            and values.is_random(text[start : rest.end()])
        ):
            end = rest.end()
    value = text[start:end][:EXAMINED]
    if values.is_public(value):
        return None
    is_literal = is_variable or (quoted and (name.isupper() or kind == "password"))
    any_word = not match["loose"] and (kind == "password" or (kind == "secret" and is_literal))
    secret = _graded("assignment", value, start, end, "chosen" if any_word else "random", is_literal, name)
    if secret and secret.grade == "random" and kind == "maybe" and not _LONG_KEY.fullmatch(value):
        return Secret(secret.kind, start, end, "possible", name)
    return secret


def _graded(
    kind: str, value: str, start: int, end: int, needs: str, literal: bool, name: str = ""
) -> Secret | None:
    grade: Grade
    if values.is_placeholder(value):
        return None
    if values.is_random(value.replace(" ", "") if needs == "anything" else value):
        grade = "random"
    elif values.TABLE["values.hex"].fullmatch(value):
        grade = "sample"
    elif needs == "anything" or (needs == "chosen" and values.is_chosen(value, literal)):
        grade = "chosen"
    else:
        return None
    return Secret(kind, start, end, "sample" if values.is_sample(value) else grade, name)


@cache
def _scanner() -> tuple["BytesAhoCorasick", list[tuple[str, str, _Row, re.Pattern[str]]]]:
    """One automaton finds every row's starts in a single pass over the text."""
    from ahocorasick_rs import BytesAhoCorasick, Implementation

    rows = convert(PLACES.data["rows"], dict[str, _Row])
    starts = [
        (start, kind, row, PLACES[f"rows.{kind}.then"]) for kind, row in rows.items() for start in row.starts
    ]
    needles = [start.lower().encode() for start, *_ in starts]
    return BytesAhoCorasick(needles, implementation=Implementation.DFA), starts
