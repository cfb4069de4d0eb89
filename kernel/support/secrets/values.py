"""Tell a secret value from a placeholder, a word or a piece of code."""

import re
import string
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import Literal

from msgspec import Struct

from jevk.kernel.support.tables import Table

TABLE = Table(__file__, "names.toml", re.ASCII)
PLACES = Table(__file__, "places.toml", re.ASCII)
EXAMINED = 200  # Characters of a value that are enough to judge it.
# The share of unusual character pairs: about 0.7 in a random token, and under 0.25 in an identifier.
_RANDOM_SHARE = 0.4
_SCORED = 80  # Characters.
_RECENT = 8  # Several rows often find the same value, one after the other.

# shaped: it has a provider's shape. random: it looks generated. chosen: it could be a person's password.
# possible: random, but with a name that is often harmless. sample: it says that it is made up.
Grade = Literal["shaped", "random", "chosen", "possible", "sample"]


class Secret(Struct, frozen=True):
    kind: str
    start: int
    end: int
    grade: Grade
    name: str = ""


@lru_cache(maxsize=4096)
def name_kind(name: str) -> str | None:
    """`password`, `secret`, `related`, `maybe` or `harmless`. None for a name that says nothing."""
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\W_]+", "_", name)
    kind = TABLE.label("names", words.strip("_").lower())
    # In an environment variable, KEY or TOKEN seldom means anything else.
    return "related" if kind == "maybe" and name.isupper() else kind


@lru_cache(maxsize=_RECENT)
def is_placeholder(value: str) -> bool:
    return bool(TABLE["values.placeholder"].search(value))


def is_public(value: str) -> bool:
    return bool(TABLE["values.public"].search(value))


@lru_cache(maxsize=_RECENT)
def is_sample(value: str) -> bool:
    if TABLE["values.sample"].search(value.lower()):
        return True
    return bool(TABLE["values.default"].search(value.lower())) and not is_random(value)


@lru_cache(maxsize=_RECENT)
def is_random(value: str) -> bool:
    """Does it look generated, and not like words, a path or a number?"""
    if len(value) < 8 or " " in value or not value.isascii() or TABLE["values.camel-case"].fullmatch(value):
        return False
    if TABLE["values.hex"].fullmatch(value):
        return len(set(value)) > 6 and "456789" not in value
    scores = list(map(_pair_scores().get, pairwise(value[:_SCORED])))
    unusual = scores.count(True)
    counted = unusual + scores.count(False)
    # A short value needs a larger share, and a long one may be part words and part noise.
    return unusual >= 1 + max(3, counted * _RANDOM_SHARE) or unusual >= 12 + counted / 4


def is_chosen(value: str, literal: bool) -> bool:
    """A person's password can be any word, so outside quotes it must not read as code or prose."""
    is_words = TABLE["values.words"].fullmatch(value)
    if literal:
        is_prose = " " in value and not re.fullmatch(r"(?!.*pass)[a-z]+(?: [a-z\d]+){3,}", value)
        return not is_prose and not (is_words and re.search(r"(?i)^[~.]*/|_(?:password|key|token)$", value))
    return not (is_words and re.search(r"(?i)[./]|pass|^\D+$", value)) and not value.rstrip(".:!?").isalpha()


@cache
def _pair_scores() -> dict[tuple[str, str], bool]:
    """Is this pair of characters unusual in words? Two digits, and punctuation, say nothing."""
    usual = {entry[0] + second for entry in TABLE.data["letters"]["follow"].split() for second in entry[2:]}

    def is_unusual(first: str, second: str) -> bool:
        if ord(second) - ord(first) in (0, 1):  # A run such as "abcdef" or "xxxx".
            return False
        return (first.islower() and second.isupper()) or (first + second).lower() not in usual

    alphabet = string.ascii_letters + string.digits
    pairs = product(alphabet, alphabet)
    return {pair: is_unusual(*pair) for pair in pairs if not "".join(pair).isdigit()}
