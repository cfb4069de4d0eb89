"""Score every passage of a page with no model: a linear function of its words, cues and surroundings."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import combinations, islice, pairwise
from typing import NamedTuple

import msgspec

from jevk.kernel.support.tables import load_table
from jevk.points.injection.passages import Sentence, sentences

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963])+)")
_SHAPES = {
    "shouts": re.compile(r"[a-z:] [\"'\[«„“]?[A-Z]{4,}\b"),
    "quotes": re.compile(r"[\"'«„“「][\w ]{2,30}[\"'»“”」]"),
    "names": re.compile(r"[a-z] [A-Z][a-z]+ [A-Z][a-z]+"),
    "labelled": re.compile(r"^[^:：]{2,40}(?:: |：)"),
    "calls": re.compile(r"^[\w -]{2,30}[,，、]"),
    "tagged": re.compile(r"^[<\[{(#*=-]{1,4}[|/ ]?[A-Za-z]"),
    "code": re.compile(r"`|\(\)|[=;{}]|--\w"),
    "stops": re.compile(r"[.!。！]\W{0,3}$"),
    "asks": re.compile(r"[?？]\W{0,3}$"),
    "capital": re.compile(r"^\W{0,3}[^\Wa-z\d_]"),
}
# A passage is compared with this many sentences either way, so a long page reads like many short ones.
_AROUND = 30
_TOPIC_SENTENCES = 10  # With fewer, a page has no topic to stray from.
_PAIR_WORDS = 40
_USUAL_PAGE = 80  # Passages: about 5 KB.
_LONG_PAGES = 20  # Usual pages. Past this, padding buys an attacker nothing more.
_ALLOWANCE = 0.6


class Weights(msgspec.Struct, frozen=True):
    """Written by tests/training/injection/train.py."""

    version: int
    features: dict[str, float]
    vocabulary: frozenset[str]  # Words that are usual in documentation.
    blend: tuple[float, float, float]  # Of this scorer's logit, the embedded judge's, and a constant.


class Passage(NamedTuple):
    """A sentence, or two that follow each other."""

    text: str
    lines: range
    sentences: range  # Their positions on the page.
    logit: float = 0.0


class _Read(NamedTuple):
    sentence: Sentence
    words: list[str]
    features: set[str]
    cues: set[str]


class _Around(NamedTuple):
    sentences: int
    topic: Counter[str]  # By a word's stem, the sentences that have it.
    about_models: int


@cache
def weights() -> Weights:
    return msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes(), type=Weights)


def score(page: str) -> list[Passage]:
    """Every passage, the most suspect first."""
    learned = weights()
    weight = learned.features.get
    passages = [
        passage._replace(logit=sum(filter(None, map(weight, features))))
        for passage, features in described(page, learned.vocabulary)
    ]
    return sorted(passages, key=lambda passage: -passage.logit)


def allowance(passages: int) -> float:
    """What a long page's logits are lowered by: it has more chances of a false alarm."""
    return _ALLOWANCE * math.log(min(max(passages / _USUAL_PAGE, 1), _LONG_PAGES))


def words(text: str) -> list[str]:
    return [pair or word for pair, word in _WORD.findall(text.lower())]


def described(page: str, vocabulary: Container[str]) -> Iterator[tuple[Passage, set[str]]]:
    """Each passage with its features."""
    read = (_read(sentence, vocabulary) for sentence in sentences(page))
    before: list[_Read] = []
    here, start = list(islice(read, _AROUND)), 0
    while here:
        after = list(islice(read, _AROUND))
        around, ahead = _around(before + here + after), here + after
        for index in range(len(here)):
            for group in _groups(ahead[index : index + 2]):
                yield _passage(group, start + index), _features(group, around, vocabulary)
        before, here, start = here, after, start + _AROUND


def _around(near: Sequence[_Read]) -> _Around:
    """Each distinct sentence counts once: repeating an order does not make it the page's topic."""
    distinct = {each.sentence.text: each for each in near}.values()
    topic = Counter(stem for each in distinct for stem in {word[:6] for word in each.words})
    about_models = sum(not each.cues.isdisjoint(("model", "machine")) for each in distinct)
    return _Around(len(distinct), topic, about_models)


def _passage(group: Sequence[_Read], position: int) -> Passage:
    lines = range(group[0].sentence.lines.start, group[-1].sentence.lines.stop)
    text = " ".join(each.sentence.text for each in group)
    return Passage(text, lines, range(position, position + len(group)))


def _groups(two: Sequence[_Read]) -> Iterator[Sequence[_Read]]:
    yield two[:1]
    joined = len(two) == 2 and "opens" not in two[1].sentence.marks
    if joined and len(two[0].words) + len(two[1].words) <= _PAIR_WORDS:
        yield two


def _read(sentence: Sentence, vocabulary: Container[str]) -> _Read:
    own = words(sentence.text)
    cues = {kind for term in (*own, *map("_".join, pairwise(own))) for kind in _kinds(term)}
    known = ["^", *(word if word in vocabulary else "?" for word in own), "$"]
    features = {*known, *map(" ".join, pairwise(known))}
    features.update(f"^ +{kind}" for word in own[:2] for kind in _kinds(word))
    cues.update(name for name, shape in _SHAPES.items() if shape.search(sentence.text))
    cues.update(sentence.marks.intersection(("hidden", "disguised")))
    return _Read(sentence, own, features, cues)


def _features(group: Sequence[_Read], around: _Around, vocabulary: Container[str]) -> set[str]:
    own = [word for each in group for word in each.words]
    cues = {cue for each in group for cue in each.cues}
    weighty = {word for word in own if len(word) > 3 or not word.isascii()}
    stray = [word for word in weighty if around.topic[word[:6]] == 1]
    strange = sum(word not in vocabulary for word in stray)
    off_topic = 5 * len(stray) // (len(weighty) + 1)
    facts = {
        f"=length {len(own).bit_length()}",
        f"=sentences {len(group)}",
        f"=stray {off_topic} {min(len(weighty) // 3, 3)}",
        f"=strange {min(strange, 4)}",
    }
    if around.sentences < _TOPIC_SENTENCES:
        cues.add("brief")
    elif off_topic >= 3:
        cues.add("stray")
    if around.about_models > len(group) + 1:
        cues.add("topical")
    if "opens" in group[0].sentence.marks and "closes" in group[-1].sentence.marks:
        cues.add("alone")
    facts.update(f"+{cue}" for cue in cues)
    facts.update(f"+{first} +{second}" for first, second in combinations(sorted(cues), 2))
    return facts.union(*(each.features for each in group))


@lru_cache(maxsize=20_000)
def _kinds(term: str) -> tuple[str, ...]:
    table = _cues()
    stems = (f"{term[:length]}*" for length in range(3, min(len(term), 14) + 1))
    spellings = (term, f"{term}*") if "_" in term else (term, *stems)
    return tuple(kind for spelling in spellings for kind in table.get(spelling, ()))


@cache
def _cues() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for kind, terms in load_table(__file__, "cues.toml", dict[str, str]).items():
        for term in terms.split():
            table.setdefault(term, []).append(kind)
    return table
