"""Find secrets in text, for redaction before a judge, for lessons and for commits.

The shapes are rows of `secrets.toml`. A secret with no known shape and no telling name is not found.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

_LONGEST_NAMED = 200
_SAMPLE = r"(?i)example|x{6}|placeholder|dummy|fake"
_STAND_IN = (
    r"(?i)^(?:\$(?:\(|[a-z_:]+\d?$)|%(?:\(|\w+%?$)|[<{\[…]|\W*$|x+$|(?:none|null|nil|true|false|undefined|string|required|optional)\b)"
    r"|\$\{|\{\{|\.\.\.|\*\*\*|your[\W_]|^change[\W_]?me|placeholder|redacted"
    r"|^(?:my|the|some|new|old)?[\W_]?(?:pass(?:word|wd)?|pwd|secret|token|(?:api[\W_]?)?key)$"
)
# A name, path or phrase: words, each perhaps ending in a digit or two.
_WORDS = r"[~./_:@-]*+(?:(?:[A-Z]?[a-z]++|[A-Z]++)\d{0,3}+(?![a-z])[./_:-]*+)++"


class Secret(Struct, frozen=True):
    kind: str
    start: int
    end: int
    certain: bool = True  # False for a guess from a name such as `password`, and for a likely sample.


class _Shape(Struct, frozen=True, forbid_unknown_fields=True):
    starts: tuple[str, ...]
    then: str
    any_case: bool = False
    guess: Literal["", "given", "chosen", "random"] = ""


def find_secrets(text: str) -> Iterator[Secret]:
    """In no order. Two may overlap."""
    for start, kind, shape in _starts():
        if start in text:
            for match in _pattern(start, shape).finditer(text):
                group = match.lastindex or 0
                if not group or _is_secret(match, group, shape.guess):
                    certain = not shape.guess and not re.search(_SAMPLE, match[group][:200])
                    yield Secret(kind, *match.span(group), certain)


def is_named_secret(name: object, value: str) -> bool:
    """Some values are secret by their name alone, as in {"password": "..."}."""
    lead = f'{name}: "'
    return len(value) <= _LONGEST_NAMED and any(
        secret.start == len(lead) for secret in find_secrets(f'{lead}{value}"')
    )


def redact(text: str) -> str:
    parts, done = [], 0
    for secret in sorted(find_secrets(text), key=lambda secret: secret.start):
        if secret.start >= done:
            parts += [text[done : secret.start], "[redacted]"]
        done = max(done, secret.end)
    return "".join([*parts, text[done:]])


def _is_secret(match: re.Match[str], group: int, guess: str) -> bool:
    value, lead = match[group][:200], match.string[match.start() : match.start(group)]
    if re.search(_STAND_IN, value):
        return False
    quoted, exported = lead.endswith(("'", '"')), bool(re.fullmatch(r"[A-Z_]+=.?", lead))
    if guess == "chosen":
        return _is_chosen(value, quoted or exported)
    return _is_random(value, quoted, exported) if guess == "random" else True


def _is_chosen(value: str, literal: bool) -> bool:
    """A person's password can be any word, so outside a literal it must not read as code or prose."""
    worded = re.fullmatch(_WORDS, value)
    if literal:
        prose = " " in value and not re.fullmatch(r"(?!.*pass)[a-z]+(?: [a-z\d]+){3,}", value)
        return not prose and not (worded and re.search(r"(?i)^[~.]*/|_password$", value))
    return not (worded and re.search(r"(?i)[./]|pass|^\D+$", value)) and not value.rstrip(".:!?").isalpha()


def _is_random(value: str, quoted: bool, exported: bool) -> bool:
    has_digit = any(map(str.isdigit, value))
    if not re.fullmatch(_WORDS, value):
        return has_digit and any(map(str.isalpha, value)) and "://" not in value
    # Random letters and digits start a run of capitals or of digits about every third character.
    jumbled = len(re.findall(r"[A-Z]+|\d+", value)) * 4 > len(value) and not value.isupper()
    return jumbled or (
        not re.search("[./]", value) and (exported or (quoted and has_digit and len(value) > 11))
    )


@cache
def _starts() -> list[tuple[str, str, _Shape]]:
    shapes = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, _Shape])
    return [
        (start, kind, shape)
        for kind, shape in shapes.items()
        for start in dict.fromkeys(
            spelling
            for start in shape.starts
            for spelling in ((start, start.capitalize(), start.upper()) if shape.any_case else (start,))
        )
    ]


@cache
def _pattern(start: str, shape: _Shape) -> re.Pattern[str]:
    """The literal comes first, as the engine then skips ahead to it. The look back comes after."""
    literal = re.escape(start)
    inside_words = shape.any_case or not start[:1].isalnum()
    # A word also begins after \n written out, a colour code or a URL escape.
    begins = rf"(?:(?<![A-Za-z0-9]{literal})|(?<=(?:\\[nrt]|\dm){literal})|(?<=%\w\w{literal}))"
    boundary = "" if inside_words else begins
    return re.compile(literal + boundary + shape.then, re.ASCII)
