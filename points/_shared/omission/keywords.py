"""Find the lines that share rare words with the user's request."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

import numpy as np

from jevk.points._shared.omission.columns import Column, column
from jevk.points._shared.text import stem

_MAX_CHARACTERS, _MAX_TERMS, _COMMON_LINES = 20_000, 48, 1000
_FEW_LINES, _FEW_SHARE = 24, 0.03  # If more lines than this match equally well, none of them counts.
_TERM = re.compile(r"\w+(?:[./:@-]\w+)*")
# Such as s3 and DB; and each pair of characters in a script that has no spaces.
_SHORT = re.compile(r"(?=(\b[A-Za-z]\d\b|\b(?!CI|OK|PR)[A-Z]{2}\b|[\u3040-\u30ff\u4e00-\u9fff]{2}))")
_STOP_WORDS_TEXT = """
    about add added after again all also and any anything are around back been before being broke broken build
    but can cannot cause change changed check code confirm could did does doing done don each either error
    errors ever every everything fail failed failing fails failure failures file files find first fix fixed
    focus for from get gets give goes going got green had happened has have help her here his how into isn its
    just keep know last leave let like line lines list look make makes many may might more most much must need
    needs never new not nothing now off old once one only other our out output over pass passes passing please
    project really red rest run running runs same say says see seems should show since some something
    sometimes still such suite sure tell test tests than that the their them then there these they thing this
    those too try under until use used uses using very want was way were what whatever when where whether
    which while who why will with without won work works would wrong yet you your
"""
_STOP_WORDS = frozenset(_STOP_WORDS_TEXT.split())


def keyword_scores(lines: Sequence[str], words: str) -> Column:
    """For each line, the summed rarity of the terms that it shares with `words`. Zero if it shares none."""
    lowered = list(map(str.lower, lines))
    text, ends = "\n".join(lowered), np.cumsum(column(map(len, lowered), np.int64) + 1)
    rarity, most = np.zeros(len(lines)), min(len(lines) // 4 + 1, _COMMON_LINES)
    for literal, pattern in _patterns(words[:_MAX_CHARACTERS]):
        if (start := text.find(literal)) < 0:  # Compiling a pattern costs more than looking for its literal.
            continue
        found = islice(re.compile(pattern + ".*").finditer(text, start), most + 1)
        places = [match.start() for match in found]
        if 0 < len(places) <= most:
            rarity[np.searchsorted(ends, places, side="right")] += np.log(len(lines) / len(places))
    _, level, counts = np.unique(-rarity, return_inverse=True, return_counts=True)
    singled: Column = rarity * (np.cumsum(counts)[level] <= max(_FEW_LINES, _FEW_SHARE * len(lines)))
    return singled


@lru_cache(maxsize=8)  # One request is held against many outputs.
def _patterns(words: str) -> list[tuple[str, str]]:
    """A path or a dotted name counts whole and by its parts. Exact terms come first, should there be many."""
    wholes = _TERM.findall(words.lower())
    parts = [part for whole in wholes for part in re.split("[./:@-]", whole)]
    terms = [
        term for term in dict.fromkeys(wholes + parts) if 2 < len(term) < 200 and term not in _STOP_WORDS
    ]
    terms += [term.lower() for term in _SHORT.findall(words)]
    return list(dict.fromkeys(map(_pattern, sorted(terms, key=str.isalpha)[:_MAX_TERMS])))


def _pattern(term: str) -> tuple[str, str]:
    """A literal and a pattern. The pattern starts with the literal, so that a search skips ahead to it."""
    if not (term.isalpha() and term.isascii()):
        literal = re.escape(term)
        return term, rf"{literal}(?<![a-z0-9]{literal})(?![0-9])"
    root = stem(term)
    if len(root) > 5:
        return root, root
    return root, rf"{root}(?<![a-z]{root})(?:[a-z]?(?:ed|ing)|ations?|ies|es|[sey])?(?![a-z])"
