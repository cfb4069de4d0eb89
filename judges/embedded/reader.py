"""Answer typed questions with the embedded models. docs/measurements.md has the figures behind the scales."""

import math
import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np

from jevk.judges.embedded import commits
from jevk.judges.embedded.model import Embedder, Model
from jevk.judges.embedded.runtime import Array
from jevk.judges.embedded.wording import in_words, is_latin, needs_reasoning, statement
from jevk.judges.transports.rendering import make_answer
from jevk.kernel.errors import Late, TooLarge, Unfit
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Answer, Ask, Choice, Noul, Question, Skill

# In tokens. A longer text is read in overlapping parts, and its best part speaks for it.
_PART, _OVERLAP = 256, 32
MAX_TEXT = 4_096
MAX_STATEMENT = 250
_HEAD_TOKENS = 128

# Scores at which P(yes) is 0.2 and 0.8. Under a tenth of true items lay below, and over 80% above were true.
_ENTAILMENT_BOUNDS = (-6.2, 0.3)
_RELEVANCE_BOUNDS = (-0.6, 4.8)
# A label's logit: the weights of entailment and of similarity, and the logit of a catch-all label.
_LABEL_WEIGHTS = (0.21, 7.2, -0.95)
_LABEL_WEIGHTS_WITHOUT_EMBEDDER = (0.33, 0.0, -2.4)
_CATCH_ALL = re.compile(r"(?i)others?|none|neither|unknown|misc|(?:some|any)thing else")
_STATED_TYPE = 0.98  # A commit's own `fix:` or `feat:` is all but certain.
_LARGER_JUDGE = "Choose a larger judge with `jevk setup`."


class Head(msgspec.Struct, frozen=True):
    """Logistic regression on the model's features. Written by tests/training/injection/train.py."""

    version: int
    weights: list[float]
    bias: float


class Reader:
    def __init__(self, model: Model, standard: bool, embedder: Embedder | None = None) -> None:
        self._model, self._standard, self._embedder = model, standard, embedder
        self._vectors = lru_cache(maxsize=512)(self._embed)  # Every item meets the same labels.

    def answer(self, question: Question, ask: Ask, deadline: Deadline) -> Answer:
        text = _prose(ask.state) if question.item is None else question.item
        if ask.skill is Skill.SCREEN:
            return Answer.noul(self._screened(text))
        if isinstance(question, Noul):
            answer = Answer.noul(self._yes(question, text, ask, deadline))
        else:
            answer = make_answer(question, self._shares(question, text, deadline))
        if is_latin(text) or commits.stated_type(commits.subject_of(text)):
            return answer
        # The models know English. On another script they keep their order, but are never sure.
        even = 1 / len(answer.probabilities)
        return Answer(answer.type, {key: (p + 4 * even) / 5 for key, p in answer.probabilities.items()})

    def entailment(self, text: str, claim: str, deadline: Deadline) -> float:
        premise = self._tokens(in_words(text), MAX_TEXT, "text")
        hypothesis = self._tokens(claim, MAX_STATEMENT, "question or option")
        best = -math.inf
        for part in _parts(premise):
            if not deadline.left():
                raise Late("The embedded judge ran out of time.")
            best = max(best, self._model.entails(part, hypothesis))
        return best

    def features(self, passage: str) -> Array:
        return self._model.features(self._model.tokens(passage)[:_HEAD_TOKENS])

    def _yes(self, question: Noul, text: str, ask: Ask, deadline: Deadline) -> float:
        claim = statement(question.instructions or question.yes)
        query = ask.state.get("query") if ask.skill is Skill.RANK else None
        if query and self._embedder:
            relevance = 0.3 * self.entailment(text, claim.text, deadline) + 10 * self._similarity(text, query)
            return scaled(relevance, _RELEVANCE_BOUNDS)
        names_state = question.item is not None and any(f"`{field}`" in claim.text for field in ask.state)
        if not query and (names_state or needs_reasoning(claim.text)):
            raise Unfit(
                "The embedded judge cannot compare, count, or tell what is safe or correct.", _LARGER_JUDGE
            )
        if self._standard and (kind := commits.type_asked(claim.text)):
            p = self._commit(commits.subject_of(text), kind, deadline)
        else:
            named = f"{claim.noun}: {text}" if claim.noun else text
            p = scaled(self.entailment(named, claim.text, deadline), _ENTAILMENT_BOUNDS)
        return 1 - p if claim.negated else p

    def _commit(self, subject: str, kind: str, deadline: Deadline) -> float:
        if stated := commits.stated_type(subject):
            return _STATED_TYPE if stated == kind else 1 - _STATED_TYPE
        head, claim = commits.head(), commits.table().types[kind].claim
        log_odds = head.log_odds(subject, self.features(in_words(subject)), kind)
        score = commits.score(log_odds, lambda: self.entailment(f"Commit: {subject}", claim, deadline))
        return scaled(score, head.bounds[kind])

    def _shares(self, question: Question, text: str, deadline: Deadline) -> list[float]:
        entailed, similar, catch_all = _LABEL_WEIGHTS if self._embedder else _LABEL_WEIGHTS_WITHOUT_EMBEDDER

        def logit(name: str, meaning: str) -> float:
            # No text is about "something else", so such a label wins only when all the others are weak.
            if _CATCH_ALL.fullmatch(meaning or name):
                return catch_all
            entailment = self.entailment(text, f"This text is about {meaning or in_words(name)}.", deadline)
            return entailed * entailment + similar * self._similarity(
                text, f"{name}: {meaning}" if meaning else name
            )

        levels = getattr(question, "levels", ())
        labels = question.options.items() if isinstance(question, Choice) else [(each, "") for each in levels]
        logits = np.array([logit(name, meaning) for name, meaning in labels])
        shares: list[float] = np.exp(logits - np.logaddexp.reduce(logits)).clip(0, 1).tolist()
        return shares

    def _similarity(self, text: str, other: str) -> float:
        return float((self._vectors(text) @ self._vectors(other).T).max()) if self._embedder else 0.0

    def _embed(self, text: str) -> Array:
        assert self._embedder
        parts = _parts(self._embedder.tokens(in_words(text)))
        return np.array([self._embedder.vector(part) for part in parts])

    def _screened(self, passage: str) -> float:
        if not self._standard:
            raise Unfit("Screening was trained on the standard model, and this is another.")
        head = _head()
        return _probability(float(self.features(passage) @ head.weights) + head.bias)

    def _tokens(self, text: str, limit: int, what: str) -> list[int]:
        tokens = self._model.tokens(text)
        if len(tokens) > limit:
            raise TooLarge(
                f"A {what} of {len(tokens):,} tokens is over the {limit:,} that the embedded judge reads.",
                "Shorten it, or choose a larger judge with `jevk setup`.",
            )
        return tokens


def scaled(score: float, bounds: tuple[float, float]) -> float:
    """P(yes) on a logistic curve that gives 0.2 and 0.8 at the two bounds."""
    no, yes = bounds
    return _probability(math.log(4) * (2 * score - no - yes) / (yes - no))


def _parts(tokens: list[int]) -> list[list[int]]:
    starts = range(0, max(1, len(tokens) - _OVERLAP), _PART - _OVERLAP)
    return [tokens[start : start + _PART] for start in starts]


def _prose(state: Any) -> str:
    """A state's text without JSON's punctuation. A lone field needs no name."""
    if isinstance(state, dict):
        return " ".join(f"{key}: " * (len(state) > 1) + _prose(value) for key, value in state.items())
    return " ".join(map(_prose, state)) if isinstance(state, list | tuple) else str(state)


def _probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


@cache
def _head() -> Head:
    return msgspec.json.decode(files(__package__).joinpath("head.json").read_bytes(), type=Head)
