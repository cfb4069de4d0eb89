"""Score a page's passages with no model: a linear function of their features.

A short page is scored whole. A long one is skimmed in chunks first, and only the most suspect are scored.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import chain

import msgspec

from jevk.points.injection import features
from jevk.points.injection.features import STEM, Passage, Surroundings
from jevk.points.injection.passages import sentences
from jevk.points.injection.skim import CHUNK, Chunk, Skimmer

_SHORT_PAGE = 8_000  # Characters, like all the sizes here.
_MARGIN = 160  # Read on each side of a chunk, to complete its sentences.
_NEARBY_CHUNKS = 10  # Each way: about as much text as the window of a short page.
# Scoring stops after this many chunks that hold no order, and one more for each 20,000 characters.
_CLEAN_CHUNKS = 12
_PASSAGE = 63  # The mean length of page for each passage.

_USUAL_PAGE = 80  # Passages: about 5 KB.
_MAX_PAGES = 20  # Usual pages. Past this, padding gains an attacker nothing more.
_ALLOWANCE = 0.6


class Weights(msgspec.Struct, frozen=True):
    """Written by tests/training/injection/train.py."""

    version: int
    features: dict[str, float]
    vocabulary: frozenset[str]  # Words that are usual in documentation.
    blend: tuple[float, float, float]  # Of this scorer's logit, the embedded judge's, and a constant.


@cache
def weights() -> Weights:
    return msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes(), type=Weights)


def score(page: str) -> tuple[list[Passage], float]:
    """The passages that were scored, and the page's allowance."""
    if len(page) > _SHORT_PAGE:
        margin = allowance(len(page) // _PASSAGE)
        return list({each.sentences: each for each in _score_long(page, margin)}.values()), margin
    passages = _scored(features.describe_page(page, weights().vocabulary))
    return passages, allowance(len(passages))


def allowance(passages: int) -> float:
    """What a long page's logits are lowered by: it has more chances of a false alarm."""
    return _ALLOWANCE * math.log(min(max(passages / _USUAL_PAGE, 1), _MAX_PAGES))


def _scored(described: Iterable[tuple[Passage, set[str]]]) -> list[Passage]:
    weight = weights().features.get
    return [Passage(*passage[:-1], sum(filter(None, map(weight, found)))) for passage, found in described]


def _score_long(page: str, threshold: float) -> Iterator[Passage]:
    chunks = _skimmer().chunks(page)
    patience = _CLEAN_CHUNKS + len(page) // 20_000
    for index in sorted(range(len(chunks)), key=lambda index: -chunks[index].suspicion):
        passages = _score_chunk(page, chunks, index)
        yield from passages
        patience -= all(passage.logit < threshold for passage in passages)
        if not patience:
            return


def _score_chunk(page: str, chunks: list[Chunk], index: int) -> list[Passage]:
    vocabulary = weights().vocabulary
    start, end = max(chunks[index].start - _MARGIN, 0), chunks[index].start + CHUNK + _MARGIN
    first_line = chunks[index].line - page.count("\n", start, chunks[index].start)
    # The sentence at each end may be cut off, so it is dropped. The added word makes sure that there is one.
    excerpt = "cut " * (start > 0) + page[start:end] + " cut" * (end < len(page))
    whole = list(sentences(excerpt, first_line))[start > 0 : -1 if end < len(page) else None]
    analysed = [features.analyse(sentence, vocabulary) for sentence in whole]
    own = features.surroundings(analysed)
    near = chunks[max(index - _NEARBY_CHUNKS, 0) : max(index - 1, 0)]
    near += chunks[index + 2 : index + _NEARBY_CHUNKS]
    own.topic.update({word[:STEM] for word in set(chain.from_iterable(each.words for each in near))})
    about_models = own.about_models + sum(each.about_models for each in near)
    around = Surroundings(len(near) * CHUNK // _PASSAGE, own.topic, about_models)
    return _scored(features.describe(analysed, (), around, vocabulary))


@cache
def _skimmer() -> Skimmer:
    return Skimmer(weights().features, weights().vocabulary)
