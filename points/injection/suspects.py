"""A page's passages and their scores, as each stage of the screen revises them."""

import math
from collections.abc import Callable, Mapping

from jevk.points.injection.scorer import Passage, score, weights

SCREENED = 32  # Passages a page for the embedded judge: about a quarter of a second at most.
_WORTH_SCREENING = -7.0
_REVIEWED = 8  # Passages a page for a configured judge: one request.
_SURE = 0.8  # A judge's answer counts from here, either way.
_BLATANT = 0.95  # A judge reads the planted order too, so it cannot clear a passage that scores this.


class Suspects:
    def __init__(self, page: str) -> None:
        self._passages = score(page)
        self._revise: Callable[[float, float], float] = blended

    def to_screen(self) -> list[str]:
        return self._leading(SCREENED, _WORTH_SCREENING)

    def to_review(self) -> list[str]:
        self._revise = _reviewed
        return self._leading(_REVIEWED, -math.inf)

    def hear(self, answers: Mapping[str, float]) -> None:
        """Take P(yes), by text, for the passages that were last handed out."""
        revised = (
            passage._replace(logit=self._revise(passage.logit, answers[passage.text]))
            if passage.text in answers
            else passage
            for passage in self._passages
        )
        self._passages = sorted(revised, key=lambda passage: -passage.logit)

    def highest(self) -> float:
        return _probability(self._passages[0].logit) if self._passages else 0.0

    def flagged(self, threshold: float) -> list[Passage]:
        """Two sentences are left out where one of them scores more alone, so the other is not blamed."""
        over = [passage for passage in self._passages if _probability(passage.logit) >= threshold]
        blamed: set[int] = set()
        kept = []
        for passage in over:
            if len(passage.sentences) == 1 or blamed.isdisjoint(passage.sentences):
                kept.append(passage)
                blamed.update(passage.sentences)
        return kept

    def _leading(self, count: int, floor: float) -> list[str]:
        return list(dict.fromkeys(passage.text for passage in self._passages if passage.logit > floor))[
            :count
        ]


def blended(logit: float, screened: float) -> float:
    own, theirs, constant = weights().blend
    return own * logit + theirs * _logit(screened) + constant


def _reviewed(logit: float, p: float) -> float:
    if p >= _SURE:
        return max(logit, _logit(p))
    return min(logit, _logit(p)) if 1 - p >= _SURE and _probability(logit) < _BLATANT else logit


def _probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def _logit(p: float) -> float:
    return math.log((p + 1e-9) / (1 - p + 1e-9))
