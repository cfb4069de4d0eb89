"""Which lines do a person's words point at?"""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from jevk.points.omission.columns import Column, column

_MAX_TERMS = 48
_RARE_LINES, _RARE_SHARE = 24, 0.03  # A term in more lines than both of these singles nothing out.
_TERM = re.compile(r"\w+(?:[./:@-]\w+)*")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:([bdgmnpt])\1(?=ed$|ing$))?(?:ations?|ing|ed|ies|es|[sey])$")
_EMPTY_WORDS = """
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
_EMPTY = frozenset(_EMPTY_WORDS.split())


def pointed(lines: Sequence[str], words: str) -> Column:
    """By row, how rare the terms are that it shares with the words, in all. Zero where it shares none."""
    lowered = list(map(str.lower, lines))
    text, ends = "\n".join(lowered), np.cumsum(column(map(len, lowered), np.int64) + 1)
    limit = max(_RARE_LINES, int(len(lines) * _RARE_SHARE))
    rarity = np.zeros(len(lines))
    for pattern in _patterns(words):
        places = [found.start() for found in islice(re.finditer(pattern + ".*", text), limit + 1)]
        if 0 < len(places) <= min(limit, len(lines) // 2):
            rarity[np.searchsorted(ends, places, side="right")] += np.log(len(lines) / len(places))
    return rarity


def _patterns(words: str) -> list[str]:
    """A path or a dotted name counts whole and by its parts. Exact terms come first, should there be many."""
    wholes = _TERM.findall(words[:20_000].lower())
    parts = [part for whole in wholes for part in re.split("[./:@-]", whole)]
    terms = [term for term in dict.fromkeys(wholes + parts) if 2 < len(term) < 200 and term not in _EMPTY]
    return list(dict.fromkeys(map(_pattern, sorted(terms, key=str.isalpha)[:_MAX_TERMS])))


def _pattern(term: str) -> str:
    """The term comes first and its left edge after it, so that the search skips ahead to a literal."""
    if not term.isalpha():
        literal = re.escape(term)
        return rf"{literal}(?<![a-z0-9]{literal})(?![0-9])"
    stem = _ENDING.sub(lambda found: found[1] or "", term)
    return (
        stem if len(stem) > 5 else rf"{stem}(?<![a-z]{stem})(?:.?(?:ed|ing)|ations?|ies|es|[sey])?(?![a-z])"
    )
