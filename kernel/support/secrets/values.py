"""Tell a secret value from a placeholder, a word or a piece of code."""

import re
from functools import cache, lru_cache
from itertools import pairwise

from jevk.kernel.support.tables import Table

TABLE = Table(__file__, "names.toml", re.ASCII)
# The share of unusual character pairs: about 0.7 in a random token, and under 0.25 in an identifier.
_RANDOM_SHARE = 0.4


@lru_cache(maxsize=4096)
def name_kind(name: str) -> str | None:
    """`password`, `secret`, `related`, `maybe` or `harmless`. None for a name that says nothing."""
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\W_]+", "_", name)
    kind = TABLE.label("names", words.strip("_").lower())
    # In an environment variable, KEY or TOKEN seldom means anything else.
    return "related" if kind == "maybe" and name.isupper() else kind


def is_placeholder(value: str) -> bool:
    return bool(TABLE["values.placeholder"].search(value))


def is_public(value: str) -> bool:
    return bool(TABLE["values.public"].search(value))


def is_sample(value: str) -> bool:
    is_default = TABLE["values.default"].search(value) and not is_random(value)
    return bool(is_default or TABLE["values.sample"].search(value))


def is_random(value: str) -> bool:
    """Does it look generated, and not like words, a path or a number?"""
    if len(value) < 8 or " " in value or not value.isascii() or TABLE["values.camel-case"].fullmatch(value):
        return False
    if TABLE["values.hex"].fullmatch(value):
        return len(set(value)) > 6 and "456789" not in value
    pairs = [pair for part in re.findall(r"[A-Za-z\d]+", value) for pair in pairwise(part)]
    unusual = sum(not _is_usual(*pair) for pair in pairs)
    # A number is no evidence either way, and a short value needs a larger share.
    counted = sum(not (first.isdigit() and second.isdigit()) for first, second in pairs)
    return unusual >= 1 + max(3, counted * _RANDOM_SHARE) or unusual >= 12 + counted / 4


def is_chosen(value: str, literal: bool) -> bool:
    """A person's password can be any word, so outside quotes it must not read as code or prose."""
    is_words = TABLE["values.words"].fullmatch(value)
    if literal:
        is_prose = " " in value and not re.fullmatch(r"(?!.*pass)[a-z]+(?: [a-z\d]+){3,}", value)
        return not is_prose and not (is_words and re.search(r"(?i)^[~.]*/|_(?:password|key|token)$", value))
    return not (is_words and re.search(r"(?i)[./]|pass|^\D+$", value)) and not value.rstrip(".:!?").isalpha()


def _is_usual(first: str, second: str) -> bool:
    if ord(second) - ord(first) in (0, 1):  # A run such as "abcdef" or "xxxx".
        return True
    if first.isdigit() or second.isdigit():
        return first.isdigit() and second.isdigit()
    return not (first.islower() and second.isupper()) and (first + second).lower() in _usual_pairs()


@cache
def _usual_pairs() -> frozenset[str]:
    entries = TABLE.data["letters"]["follow"].split()
    return frozenset(entry[0] + second for entry in entries for second in entry[2:])
