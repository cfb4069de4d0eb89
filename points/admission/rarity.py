"""Find the lines that are unlike the others."""

import re
from collections.abc import Sequence
from itertools import chain

from jevk.points._shared.omission.columns import Column, blocks
from jevk.points._shared.omission.words import WORD_BYTES, Words

_FAILED_REQUEST = re.compile(r"[ :][45]0\d\b")
_DIGITS = WORD_BYTES.translate(bytes.maketrans(b"0123456789", b"1" * 10))
_UUID = re.compile(r"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-")


def rare_words(lines: Sequence[str], most_uses: float) -> Column:
    """Above zero for a line with a word, or a number of a length, that is used at most `most_uses` times."""
    marked = (_UUID.sub("", _FAILED_REQUEST.sub(" status", block)).split("\n")[1:] for block in blocks(lines))
    words = Words(list(chain.from_iterable(marked)), _DIGITS)
    rare = words.counts <= most_uses
    hashes = words.each(lambda word: len(word) > 6 and not word.strip("1abcdef") and not word.isdigit(), rare)
    return words.total(rare * (1 - hashes) / words.counts)
