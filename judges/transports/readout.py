"""Read an answer from the probabilities of a model's next token. Generated text is never used."""

import math
from string import ascii_uppercase

from jevk.judges.transports.rendering import labels_of
from jevk.judges.transports.replies import number
from jevk.kernel.questions import Noul, Question

LETTERS = ascii_uppercase


def options(question: Question) -> list[str]:
    """One line for each label, in order."""
    names = {"yes": "Yes", "no": "No"} if isinstance(question, Noul) else {}
    return [names.get(label, label) + f": {text}" * bool(text) for label, text in labels_of(question).items()]


def logprob(value: object) -> float | None:
    """None for nonsense, and for the huge negative number that stands for underflow."""
    given = number(value)
    return given if given is not None and given <= 1e-8 else None


def distribution(logprobs: list[float], temperature: float = 1.0) -> list[float]:
    """The softmax of the options' logprobs."""
    weights = [math.exp((each - max(logprobs)) / temperature) for each in logprobs]
    return [weight / sum(weights) for weight in weights]
