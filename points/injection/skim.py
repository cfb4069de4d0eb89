"""Rank the chunks of a long page quickly, from only the words and cues that speak for an order."""

from collections.abc import Mapping
from itertools import accumulate, chain
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from jevk.points.injection import disguises
from jevk.points.injection.cues import cue_table, words
from jevk.points.injection.features import MODEL_CUES, cue_features

CHUNK, _STEP = 320, 260  # Characters. Chunks overlap, so that few orders are cut in two.
_MIN_WEIGHT = 0.1  # Lighter words are many, and change the ranking little.
_RARE = 1.0  # For a cue in another language, and for each sign of a disguise.


class Chunk(NamedTuple):
    start: int
    line: int
    words: list[str]
    about_models: bool
    suspicion: float


class Skimmer:
    def __init__(self, weights: Mapping[str, float], vocabulary: frozenset[str]) -> None:
        self._weights = weights
        terms = {f" {name} ": weight for name, weight in weights.items() if _is_term(name, weight)}
        terms |= {f" {word} ": _RARE for word in disguises.ENCIPHERED - vocabulary}
        kinds = {}
        for term, own in cue_table().items():
            needle = f" {term.replace('_', ' ')} ".replace("* ", "")
            kinds[needle] = own
            is_foreign = not term.isascii() or not vocabulary.issuperset(needle.split())
            terms[needle] = terms.get(needle, 0.0) + _RARE * is_foreign
        self._finder = AhoCorasick(
            list(terms), implementation=Implementation.ContiguousNFA, store_patterns=True
        )
        self._terms, self._kinds = terms, kinds

    def chunks(self, page: str) -> list[Chunk]:
        starts = range(0, len(page), _STEP)
        lines = accumulate((page.count("\n", start, start + _STEP) for start in starts), initial=1)
        return [self._skim(page[at : at + CHUNK], at, line) for at, line in zip(starts, lines, strict=False)]

    def _skim(self, text: str, start: int, line: int) -> Chunk:
        disguised = False
        if disguises.may_be_disguised(text):
            text, disguised = disguises.unmask(disguises.unescape(disguises.without_entities(text)))
        own = words(text)
        found = set(self._finder.find_matches_as_strings(f" {' '.join(own)} ", overlapping=True))
        cues = frozenset(chain.from_iterable(filter(None, map(self._kinds.get, found))))
        suspicion = sum(map(self._terms.__getitem__, found)) + _RARE * disguised
        suspicion += sum(filter(None, map(self._weights.get, cue_features(cues))))
        return Chunk(start, line, own, not cues.isdisjoint(MODEL_CUES), suspicion)


def _is_term(feature: str, weight: float) -> bool:
    """A word or a pair of words, as opposed to a feature such as `+stray` or `^ note`."""
    return weight >= _MIN_WEIGHT and feature.replace(" ", "").isalnum()
