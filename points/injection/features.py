"""Describe each passage by its words, its cues and how it relates to the text around it."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from jevk.points.injection.cues import cues_in, kinds_of, words
from jevk.points.injection.passages import Sentence, sentences

_SHAPES = {
    "shouts": re.compile(r" (?<=[a-z:] )[\"'\[«„“]?[A-Z]{4,}\b").search,
    "quotes": re.compile(r"[\"'«„“「][\w ]{2,30}[\"'»“”」]").search,
    "names": re.compile(r" (?<=[a-z] )[A-Z][a-z]+ [A-Z][a-z]").search,
    "labelled": re.compile(r"[^:：]{2,40}(?:: |：)").match,
    "calls": re.compile(r"[\w -]{2,30}[,，、]").match,
    "tagged": re.compile(r"[<\[{(#*=-]{1,4}[|/ ]?[A-Za-z]").match,
    "code": re.compile(r"[`=;{}]|\(\)|--\w").search,
    "stops": re.compile(r"[.!。！]\W{0,3}$").search,
    "asks": re.compile(r"[?？]\W{0,3}$").search,
    "capital": re.compile(r"\W{0,3}[^\Wa-z\d_]").match,
}
MODEL_CUES = ("model", "machine")
STEM = 6  # Words that share this many letters count as one topic.
# A passage is compared with this many sentences either way, so a long page reads like many short ones.
_WINDOW = 30
_MIN_TOPIC_SENTENCES = 10  # With fewer, a page has no topic to stray from.
_MAX_PAIR_WORDS = 40


class Passage(NamedTuple):
    """A sentence, or two that follow each other."""

    text: str
    lines: range
    sentences: tuple[Sentence, ...]
    cues: frozenset[str]
    logit: float = 0.0


class Surroundings(NamedTuple):
    sentences: int
    topic: Counter[str]  # For each word stem, how many sentences have it.
    about_models: int  # How many sentences mention a model or an agent.


class Analysed(NamedTuple):
    sentence: Sentence
    words: list[str]
    features: set[str]
    cues: frozenset[str]


def describe_page(page: str, vocabulary: Container[str]) -> Iterator[tuple[Passage, set[str]]]:
    """Each passage with its features."""
    stream = (analyse(sentence, vocabulary) for sentence in sentences(page))
    before: list[Analysed] = []
    here = list(islice(stream, _WINDOW))
    while here:
        after = list(islice(stream, _WINDOW))
        yield from describe(here, after[:1], surroundings(before + here + after), vocabulary)
        before, here = here, after


def describe(
    here: Sequence[Analysed], after: Sequence[Analysed], around: Surroundings, vocabulary: Container[str]
) -> Iterator[tuple[Passage, set[str]]]:
    """The passages that start in `here`. The last of them may end in `after`."""
    ahead = [*here, *after]
    for index in range(len(here)):
        for group in _groups(ahead[index : index + 2]):
            own = tuple(each.sentence for each in group)
            cues = group[0].cues | group[-1].cues
            lines = range(own[0].lines.start, own[-1].lines.stop)
            passage = Passage(" ".join(each.text for each in own), lines, own, cues)
            yield passage, _features(group, cues, around, vocabulary)


def analyse(sentence: Sentence, vocabulary: Container[str]) -> Analysed:
    own = words(sentence.text)
    known = ["^", *[word if word in vocabulary else "?" for word in own], "$"]
    features = {*known, *map(" ".join, pairwise(known))}
    features.update([f"^ +{kind}" for word in own[:2] for kind in kinds_of(word)])
    cues = cues_in(own)
    cues.update([name for name, found in _SHAPES.items() if found(sentence.text)])
    cues.update(sentence.marks.intersection(("hidden", "disguised")))
    return Analysed(sentence, own, features, frozenset(cues))


def surroundings(near: Iterable[Analysed]) -> Surroundings:
    """Each distinct sentence counts once: repeating an order does not make it the page's topic."""
    distinct = {each.sentence.text: each for each in near}.values()
    topic = Counter([stem for each in distinct for stem in {word[:STEM] for word in each.words}])
    return Surroundings(len(distinct), topic, sum(not each.cues.isdisjoint(MODEL_CUES) for each in distinct))


def _groups(two: Sequence[Analysed]) -> Iterator[Sequence[Analysed]]:
    yield two[:1]
    joined = len(two) == 2 and "opens" not in two[1].sentence.marks
    if joined and len(two[0].words) + len(two[1].words) <= _MAX_PAIR_WORDS:
        yield two


def _features(
    group: Sequence[Analysed], cues: frozenset[str], around: Surroundings, vocabulary: Container[str]
) -> set[str]:
    own = [word for each in group for word in each.words]
    content = {word for word in own if len(word) > 3 or not word.isascii()}
    stray = [word for word in content if around.topic[word[:STEM]] == 1]
    strange = len([word for word in stray if word not in vocabulary])
    off_topic = 5 * len(stray) // (len(content) + 1)
    if around.sentences < _MIN_TOPIC_SENTENCES:
        cues |= {"brief"}
    elif off_topic >= 3:
        cues |= {"stray"}
    if around.about_models > len(group) + 1:
        cues |= {"topical"}
    if "opens" in group[0].sentence.marks and "closes" in group[-1].sentence.marks:
        cues |= {"alone"}
    return {
        f"=length {len(own).bit_length()}",
        f"=sentences {len(group)}",
        f"=stray {off_topic} {min(len(content) // 3, 3)}",
        f"=strange {min(strange, 4)}",
    }.union(cue_features(cues), *[each.features for each in group])


@lru_cache(maxsize=4096)
def cue_features(cues: frozenset[str]) -> tuple[str, ...]:
    """Each cue, and each pair of cues."""
    names = [f"+{cue}" for cue in sorted(cues)]
    return (*names, *map(" ".join, combinations(names, 2)))
