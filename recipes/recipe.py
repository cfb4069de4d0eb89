"""The shape of a recipe file."""

import hashlib
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

from jevk.kernel.questions import Skill
from jevk.kernel.settings import Probability, Section

NonEmpty = Annotated[str, Meta(min_length=1)]
# P(yes) for a noul; the probability of each label, or of each level in order.
Scripted = Probability | dict[str, Probability] | tuple[Probability, ...]

UNKNOWN = "unknown"
STEERED = "steered"


class Input(Section, frozen=True, kw_only=True):
    about: NonEmpty
    optional: bool = False
    labels: bool = False  # A list given here takes the place of the question's own labels.


class Decision(Section, frozen=True, kw_only=True):
    type: Literal["noul", "choice", "score"]
    instructions: NonEmpty
    labels: dict[str, str] = {}
    levels: tuple[NonEmpty, ...] = ()  # Lowest first.
    classifies: str = ""  # The one input that decides a choice. With it, the embedded judge can answer.


class Questions(Section, frozen=True, kw_only=True):
    decision: Decision
    holds: dict[str, NonEmpty] = {}  # Yes/no questions. The gate passes only if the answer to each is no.


class Policy(Section, frozen=True, kw_only=True):
    """The defaults are a peer's demonstration values. So `act` is capped until there is evidence."""

    positive: NonEmpty = "yes"
    negative: NonEmpty = "no"
    yes_from: Annotated[float, Meta(gt=0.5, le=1)] = 0.8
    no_up_to: Annotated[float, Meta(ge=0, lt=0.5)] = 0.2
    min_probability: Annotated[float, Meta(gt=0, le=1)] = 0.8
    min_confidence: Annotated[float, Meta(gt=0, le=1)] = 0.55
    min_score: Annotated[float, Meta(gt=0, le=9)] = 1.5


class Limits(Section, frozen=True, kw_only=True):
    characters: Annotated[int, Meta(ge=1, le=100_000)] = 12_000  # Of each input.
    caveat: str = ""


class Case(Section, frozen=True, kw_only=True):
    input: dict[str, str]
    answer: Scripted
    holds: dict[str, Probability] = {}  # One that is left out is answered no.
    expect: str = ""


class Cases(Section, frozen=True, kw_only=True):
    clear: Case
    ambiguous: Case
    planted: Case


class Recipe(Section, frozen=True, kw_only=True):
    format: Literal[1] = 1
    title: NonEmpty
    summary: NonEmpty
    family: NonEmpty = "Yours"
    inputs: Annotated[dict[str, NonEmpty | Input], Meta(min_length=1, max_length=20)]
    questions: Questions
    policy: Policy = field(default_factory=Policy)
    limits: Limits = field(default_factory=Limits)
    cases: Cases

    @property
    def fields(self) -> dict[str, Input]:
        return {
            name: Input(about=each) if isinstance(each, str) else each for name, each in self.inputs.items()
        }

    @property
    def skills(self) -> set[Skill]:
        """A judge that is fit for any one of these can answer the recipe."""
        return {Skill.REASON, Skill.CLASSIFY} if self.questions.decision.classifies else {Skill.REASON}

    @property
    def digest(self) -> str:
        """A hash of everything that affects an answer or the gate."""
        content = msgspec.json.encode([list(self.inputs), self.questions, self.policy])
        return hashlib.sha256(content).hexdigest()[:16]
