"""Words, and the kinds of cue that `cues.toml` gives them."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain, pairwise

from jevk.kernel.support.tables import load_table

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963])+)")
_OTHER_SCRIPT = re.compile(f"[{_UNSPACED}\u0900-\u0963]")
_SPACED_WORD = re.compile(r"[^\W_]+")
_PUNCTUATION_AS_SPACE = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))


def words(text: str) -> list[str]:
    """In lower case. A script without spaces gives every two characters as a word."""
    text = text.lower()
    if text.isascii():
        return text.encode().translate(_PUNCTUATION_AS_SPACE).decode().split()
    if _OTHER_SCRIPT.search(text):
        return [pair or word for pair, word in _WORD.findall(text)]
    return _SPACED_WORD.findall(text)


def cues_in(words: Sequence[str]) -> set[str]:
    pairs = filter(None, map(_pair_kinds().get, pairwise(words)))
    return {*chain.from_iterable(map(kinds_of, words)), *chain.from_iterable(pairs)}


@lru_cache(maxsize=20_000)
def kinds_of(word: str) -> tuple[str, ...]:
    table = cue_table()
    stems = (
        [f"{word[:length]}*" for length in range(3, min(len(word), 14) + 1)] if word[:3] in _stems() else []
    )
    return tuple(kind for term in (word, *stems) for kind in table.get(term, ()))


@cache
def cue_table() -> dict[str, list[str]]:
    """The kinds of each term, spelt as in the file."""
    table: dict[str, list[str]] = {}
    for kind, terms in load_table(__file__, "cues.toml", dict[str, str]).items():
        for term in terms.split():
            table.setdefault(term, []).append(kind)
    return table


@cache
def _stems() -> frozenset[str]:
    """The first three letters of each stem."""
    return frozenset(term[:3] for term in cue_table() if term.endswith("*"))


@cache
def _pair_kinds() -> dict[tuple[str, ...], list[str]]:
    return {tuple(term.rstrip("*").split("_")): kinds for term, kinds in cue_table().items() if "_" in term}
