"""A page's passages and their scores, as each stage of the screen revises them."""

import math
from collections.abc import Callable, Mapping

from jevk.points.injection.scorer import Passage, allowance, score, weights

SCREENED = 32  # Passages a page for the embedded judge: about a quarter of a second at most.
WORTH_SCREENING = -5.0  # Of the scorer's logits. Nearly every planted order in training scored more.
_REVIEWED = 8  # Passages a page for a configured judge: one request.
_SURE = 0.8  # A judge's answer counts from here, either way.
_BLATANT = 0.95  # A judge reads the planted order too, so it cannot clear a passage that scores this.


class Suspects:
    def __init__(self, page: str) -> None:
        self._passages = score(page)
        self._allowance = allowance(len(self._passages))
        self._revise: Callable[[float, float], float] = _blended

    def to_screen(self) -> list[str]:
        return self._leading(SCREENED, WORTH_SCREENING)

    def to_review(self) -> list[str]:
        self._revise = self._reviewed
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
        return self._score(self._passages[0].logit) if self._passages else 0.0

    def flagged(self, threshold: float) -> list[Passage]:
        """Two sentences are left out where one of them scores more alone, so the other is not blamed."""
        over = [passage for passage in self._passages if self._score(passage.logit) >= threshold]
        blamed: set[int] = set()
        kept = []
        for passage in over:
            if len(passage.sentences) == 1 or blamed.isdisjoint(passage.sentences):
                kept.append(passage)
                blamed.update(passage.sentences)
        return kept

    def _reviewed(self, logit: float, p: float) -> float:
        judged = _logit(p) + self._allowance
        if p >= _SURE:
            return max(logit, judged)
        return min(logit, judged) if p <= 1 - _SURE and self._score(logit) < _BLATANT else logit

    def _score(self, logit: float) -> float:
        return (1 + math.tanh((logit - self._allowance) / 2)) / 2

    def _leading(self, count: int, floor: float) -> list[str]:
        return list(dict.fromkeys(passage.text for passage in self._passages if passage.logit > floor))[
            :count
        ]


def _blended(logit: float, screened: float) -> float:
    own, theirs, constant = weights().blend
    return own * logit + theirs * _logit(screened) + constant


def _logit(p: float) -> float:
    return math.log((p + 1e-9) / (1 - p + 1e-9))
