"""Answer typed questions with an entailment model."""

import math
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np

from jevk.judges.embedded.model import Array, Model
from jevk.judges.embedded.wording import in_words, statement
from jevk.kernel.errors import Late, TooLarge, Unfit
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Answer, Ask, Choice, Noul, Question, Skill

# In tokens. A longer text is read in overlapping parts, and its best part speaks for it.
_PART, _OVERLAP = 256, 32
MAX_TEXT = 4_096
MAX_STATEMENT = 250
_SCREENED = 128
# The model's own odds are far too shy of a yes. On labelled lists, over 80% of the items above its logit of 0
# were true, and about 5% of those below -5. This line puts those two logits at P = 0.8 and P = 0.2.
_SHIFT = math.log(4)
_SLOPE = 2 * _SHIFT / 5


class Head(msgspec.Struct, frozen=True):
    """Logistic regression on the model's features. Written by tests/training/injection/train.py."""

    version: int
    weights: list[float]
    bias: float


class Reader:
    def __init__(self, model: Model, standard: bool) -> None:
        self._model, self._standard = model, standard

    def answer(self, question: Question, ask: Ask, deadline: Deadline) -> Answer:
        text = _prose(ask.state) if question.item is None else question.item
        if ask.skill is Skill.SCREEN:
            return Answer.noul(self._screened(text))
        if isinstance(question, Noul):
            claim = statement(question.instructions or question.yes)
            named = f"{claim.noun}: {text}" if claim.noun else text
            logit = _SLOPE * self.entailment(named, claim.text, deadline) + _SHIFT
            return Answer.noul(_probability(-logit if claim.negated else logit))
        if isinstance(question, Choice):
            labels = {name: _label(name, meaning) for name, meaning in question.options.items()}
        else:
            labels = {str(number): level for number, level in enumerate(question.levels)}
        logits = np.array([self.entailment(text, label, deadline) for label in labels.values()])
        shares = np.exp(logits - logits.max())
        kind: Any = question.__struct_config__.tag
        return Answer(kind, dict(zip(labels, (shares / shares.sum()).tolist(), strict=True)))

    def entailment(self, text: str, claim: str, deadline: Deadline) -> float:
        premise = self._tokens(in_words(text), MAX_TEXT, "text")
        hypothesis = self._tokens(claim, MAX_STATEMENT, "question or option")
        best = -math.inf
        for start in range(0, max(1, len(premise) - _OVERLAP), _PART - _OVERLAP):
            if not deadline.left():
                raise Late("The embedded judge ran out of time.")
            best = max(best, self._model.entails(premise[start : start + _PART], hypothesis))
        return best

    def features(self, passage: str) -> Array:
        return self._model.features(self._model.tokens(passage)[:_SCREENED])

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


def _label(name: str, meaning: str) -> str:
    return f"This is about {in_words(name)}: {meaning}" if meaning else f"This is about {in_words(name)}."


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
