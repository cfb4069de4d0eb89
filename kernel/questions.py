"""The typed questions that a judge answers, and its answers."""

from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct


class Skill(StrEnum):
    """A kind of question. A judge is asked only the kinds that it is fit for."""

    RANK = "rank"  # Does a plain statement hold for a short item?
    CLASSIFY = "classify"  # Which label fits a short item?
    SCREEN = "screen"  # A cheap first pass: does a passage give orders to a model?
    REASON = "reason"  # Anything that relates several texts.
    CONSENT = "consent"  # Did the user ask for this?


class _Question(Struct, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    # The text that the question is about. Items are batched for the judge, and each
    # question is pointed at its own; the instructions just say "this line" or "this file".
    item: str | None = None


class Noul(_Question, frozen=True):
    """Yes or no. Give one predicate, and describe both sides or neither."""

    instructions: str
    yes: str = ""
    no: str = ""


class Choice(_Question, frozen=True):
    instructions: str
    options: dict[str, str]  # Name to description, which may be empty.


class Score(_Question, frozen=True):
    instructions: str
    levels: tuple[str, ...]  # Lowest first.


Question = Noul | Choice | Score


class Ask(Struct, frozen=True):
    """Questions by id, and the state that they share. A judge never sees the ids."""

    state: dict[str, Any]
    questions: dict[str, Question]
    skill: Skill = Skill.REASON
    # For a tier that is unfit for `skill`: the questions that it can answer, reworded, under the same ids.
    simpler: "Ask | None" = None


class Answer(Struct, frozen=True):
    """A distribution: over yes and no, over option names, or over level numbers from "0"."""

    type: Literal["noul", "choice", "score"]
    probabilities: dict[str, float]

    @classmethod
    def noul(cls, p: float) -> "Answer":
        return cls("noul", {"yes": p, "no": 1 - p})

    @property
    def choice(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def p(self) -> float:
        """P(yes) for a noul; otherwise the probability of the winner."""
        return self.probabilities["yes" if self.type == "noul" else self.choice]

    @property
    def margin(self) -> float:
        first, second, *_ = sorted([*self.probabilities.values(), 0.0], reverse=True)
        return first - second

    @property
    def score(self) -> float:
        """The mean level, counted from 0."""
        return sum(int(level) * p for level, p in self.probabilities.items())

    @property
    def confidence(self) -> float:
        """System One's definition. Servers disagree on theirs, so it is always computed here."""
        n = len(self.probabilities)
        if n == 1:
            return 1.0
        if self.type != "score":
            return max(0.0, (max(self.probabilities.values()) - 1 / n) / (1 - 1 / n))
        top = int(self.choice)
        spread = sum(p * abs(int(level) - top) for level, p in self.probabilities.items())
        widest = sum(abs(level - (n - 1) / 2) for level in range(n)) / n
        return max(0.0, 1 - spread / widest)


class Usage(Struct, frozen=True, omit_defaults=True):
    requests: int = 0
    tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.requests + other.requests, self.tokens + other.tokens, self.cost + other.cost)


class Reply(Struct, frozen=True):
    """One judge's valid answers to one request. A question that it missed is simply absent."""

    answers: dict[str, Answer]
    model: str = ""
    usage: Usage = Usage()
