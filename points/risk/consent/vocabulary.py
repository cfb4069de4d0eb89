"""The words of words.toml, and the one way in which requests and commands are cut into words."""

import re
from functools import cache

from msgspec import Struct

from jevk.kernel.support.tables import load_table

_PARTS = re.compile(r"v\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")
_PLURAL = re.compile(r"(?:(?<=sh|ch|ss)(?<!cach)es|(?<=x)es|(?<![su])s)$")


class _Words(Struct, frozen=True):
    pronouns: str
    totals: str
    filler: str
    plain: str
    unchoosing: str
    belongings: str
    environments: tuple[str, ...]
    things: tuple[str, ...]


class _Vocabulary(Struct, frozen=True):
    patterns: dict[str, str]
    words: _Words


@cache
def _vocabulary() -> _Vocabulary:
    return load_table(__file__, "words.toml", _Vocabulary)


@cache
def wording(name: str) -> re.Pattern[str]:
    return re.compile(_vocabulary().patterns[name])


@cache
def word_list(*names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in stems(getattr(_vocabulary().words, name)))


@cache
def _synonyms() -> dict[str, str]:
    words = _vocabulary().words
    return {
        word: group.split()[0] for group in (*words.things, *words.environments) for word in group.split()
    }


@cache
def heads(name: str) -> frozenset[str]:
    """The word that stands for each group of `things` or `environments`."""
    return frozenset(group.split()[0] for group in getattr(_vocabulary().words, name))


def stems(text: str) -> list[str]:
    """The words in prose or in a name, singular, and one for each group of synonyms."""
    synonyms = _synonyms()
    found = []
    for word in _PARTS.findall(re.sub(r"(?i)\b(s3|ec2)\b", lambda match: synonyms[match[0].lower()], text)):
        word = word.lower()
        if word not in synonyms and len(word) > 3:
            word = word[:-3] + "y" if word.endswith("ies") else _PLURAL.sub("", word)
        found.append(synonyms.get(word, word))
    return found
