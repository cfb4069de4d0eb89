"""Prose, as the points read it: sentences, words and their stems, and short quotations."""

import re
from functools import lru_cache

from jevk.kernel.support.secrets import redact
from jevk.kernel.support.text import one_line

_MAX_CHARACTERS = 6_000  # Of a longer text, only the two ends are read.
_MAX_SENTENCE = 400
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n")
_QUOTED = re.compile(r"^\s*```.*?(?:^\s*```|\Z)|^\s*>[^\n]*", re.MULTILINE | re.DOTALL)
_BOLD = re.compile(r"\*\*([^*/\s][^*\n]{0,200})\*\*")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:([bdgmnpt])\1(?=ed$|ing$))?(?:ations?|ing|ed|ies|es|[sey])$")
_STOP_WORDS = """
    a all also always an and any are as at be by can do don for from i in is it its me my never next not now
    of on or our please s should so t that the them then these this those to too we well with you your
"""
_STOP = frozenset(_STOP_WORDS.split())


def ends(text: str, limit: int) -> str:
    """The text, or its two ends if it is longer than the limit."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n…\n{text[-limit // 2 :]}"


def split_sentences(text: str) -> list[str]:
    """Every sentence or line, whole and with its punctuation."""
    return [part for part in map(str.strip, SENTENCE_END.split(text)) if part]


@lru_cache(maxsize=32)  # Several points read the same closing words.
def sentences(text: str) -> list[str]:
    """The writer's own sentences, without code blocks, quotations or emphasis. Long ones are cut."""
    prose = _QUOTED.sub("", re.sub(r"\n\s+", "\n", ends(text, _MAX_CHARACTERS))).replace("’", "'")
    return [part[:_MAX_SENTENCE] for part in split_sentences(_BOLD.sub(r"\1", prose))]


@lru_cache(maxsize=2048)
def stem(word: str) -> str:
    """A lower-case English word without its ending. The stem is always a prefix of the word."""
    return _ENDING.sub(r"\1", word)


def content_words(text: str) -> set[str]:
    """The stems of the words that carry meaning."""
    return set(map(stem, set(re.findall(r"[^\W_]+", text[:_MAX_CHARACTERS].lower())) - _STOP))


def quote(text: str, width: int = 100) -> str:
    """One short line in backticks, with no secret and no control character."""
    line = one_line(redact(text[:1_000].strip("= ")), width).replace("`", "'")
    return f"`{line}`"
