"""A page's passages in order of suspicion, as each stage of the screen revises their scores."""

import math
from collections.abc import Callable, Iterable, Mapping

from jevk.points.injection.features import Passage
from jevk.points.injection.passages import Sentence
from jevk.points.injection.scorer import score, weights

SCREENED = 8  # Passages a page for the embedded judge.
WORTH_SCREENING = -5.0  # Of the scorer's logits. Nearly every planted order in training scored more.
_REVIEWED = 8  # Passages a page for a configured judge: one request.
_SURE = 0.8  # A judge's answer counts from here, either way.
_BLATANT = 0.95  # A judge reads the planted order too, so it cannot clear a passage that scores this.


class Ranking:
    def __init__(self, page: str, discount: Callable[[Passage], float]) -> None:
        """`discount` says how much to lower a passage's logit, for what is known of its author."""
        passages, self._allowance = score(page)
        self._discounts = {each.text: discount(each) for each in passages if each.logit > WORTH_SCREENING}
        self._combine: Callable[[Passage, float], float] = self._blended
        self._sort(passages)

    def to_screen(self) -> list[str]:
        """The texts for the embedded judge."""
        return self._leading(SCREENED, WORTH_SCREENING)

    def to_review(self) -> list[str]:
        """The texts for a configured judge."""
        self._combine = self._reviewed
        return self._leading(_REVIEWED, -math.inf)

    def revise(self, answers: Mapping[str, float]) -> None:
        """Take P(yes), by text, for the passages that were last handed out."""
        self._sort(
            each._replace(logit=self._combine(each, answers[each.text])) if each.text in answers else each
            for each in self._passages
        )

    def highest(self) -> float:
        return self._probability(self._passages[0]) if self._passages else 0.0

    def flagged(self, threshold: float) -> list[Passage]:
        """Two sentences are left out where one of them scores more alone, so the other is not blamed."""
        blamed: set[Sentence] = set()
        kept = []
        for passage in self._passages:
            if self._probability(passage) < threshold:
                break
            if len(passage.sentences) == 1 or blamed.isdisjoint(passage.sentences):
                kept.append(passage)
                blamed.update(passage.sentences)
        return kept

    def _sort(self, passages: Iterable[Passage]) -> None:
        self._passages = sorted(passages, key=self._net, reverse=True)

    def _net(self, passage: Passage) -> float:
        return passage.logit - self._allowance - self._discounts.get(passage.text, 0.0)

    def _probability(self, passage: Passage) -> float:
        return (1 + math.tanh(self._net(passage) / 2)) / 2

    def _blended(self, passage: Passage, p: float) -> float:
        own, theirs, constant = weights().blend
        return own * passage.logit + theirs * _logit(p) + constant

    def _reviewed(self, passage: Passage, p: float) -> float:
        judged = _logit(p) + self._allowance
        if p >= _SURE:
            return max(passage.logit, judged)
        cleared = p <= 1 - _SURE and self._probability(passage) < _BLATANT
        return min(passage.logit, judged) if cleared else passage.logit

    def _leading(self, count: int, floor: float) -> list[str]:
        texts = (passage.text for passage in self._passages if self._net(passage) >= floor)
        return list(dict.fromkeys(texts))[:count]


def _logit(p: float) -> float:
    return math.log((p + 1e-9) / (1 - p + 1e-9))
