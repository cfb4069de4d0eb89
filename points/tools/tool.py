"""What the judgment tools share: their inputs, their limits, and what they say without a judge."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct, structs

from jevk.kernel.errors import InputError, JudgeError, NoConsent, NoJudge, TooLarge, Unfit
from jevk.kernel.point import Point, S, Verdict
from jevk.kernel.questions import Answer, Skill
from jevk.kernel.settings import Mode

# The bands that the peers use for a yes/no answer. Nobody has validated them on labelled data.
HIGH, LOW = 0.7, 0.3

Action = Literal["auto", "review", "escalate"]
Words = Annotated[str, Meta(min_length=1)]
Bar = Annotated[float, Meta(ge=0, le=1, description="Confidence needed for action auto")]

_REASONER = "a System One judge or a chat model"


class Part(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A piece of a tool's arguments or of its result."""


class Text(Part, frozen=True, kw_only=True):
    id: str | int | None = None
    text: str


class Finding(Verdict, frozen=True, kw_only=True, omit_defaults=True):
    """A tool's result. Whatever was not established is left out."""

    needs: str = ""  # The judge that would answer, when none did.


F = TypeVar("F", bound=Finding)


class Tool(Point[S, F]):
    """`rules` gives the result with no answers at all, and `policy` fills it in."""

    starts = Mode.ACTIVE
    asks: ClassVar[tuple[Skill, ...]] = (Skill.REASON,)

    def unanswered(self, subject: S, verdict: F, failure: JudgeError) -> F:
        """Having no fit judge is a state of affairs; a judge that failed is an error."""
        if isinstance(failure, NoConsent):
            return structs.replace(verdict, needs=str(failure))
        if isinstance(failure, NoJudge | Unfit):
            wanted = _REASONER if self.asks == (Skill.REASON,) else f"{_REASONER}, or `jevk judge pull`"
            needs = f"Only rules ran. {failure.message} This needs {wanted}: run `jevk setup`."
            return structs.replace(verdict, needs=needs)
        raise failure

    @cached_property
    def reasons(self) -> bool:
        """Can the first judge relate several texts, or only test a statement against one?"""
        tiers = self.kernel.judges(type(self), explicit=True)[0]
        return not tiers or Skill.REASON in tiers[0].traits.fit


def identified(texts: Iterable[Any], what: str) -> dict[str, Any]:
    """By id. One without an id goes by its position, counted from 1."""
    pairs = [
        (str(number if getattr(each, "id", None) is None else each.id), each)
        for number, each in enumerate(texts, 1)
    ]
    found = dict(pairs)
    if len(found) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"{what}: the id {repeated[:60]!r} is used twice.", "Give each its own id.")
    return found


def texts_by_id(texts: Sequence[str | Text], what: str) -> dict[str, str]:
    return {
        key: each if isinstance(each, str) else each.text for key, each in identified(texts, what).items()
    }


def within(limit: int, what: str, *values: Any) -> None:
    """Refuse, with the numbers, what would otherwise have to be cut."""
    size = sum(len(value if isinstance(value, str) else msgspec.json.encode(value)) for value in values)
    if size > limit:
        raise TooLarge(
            f"{what} has {size:,} characters, and the limit is {limit:,}. Nothing was sent or cut.",
            "Send the part that the question needs, or split it over several calls.",
        )


def rounded(p: float) -> float:
    return round(p, 3)


def distribution(answer: Answer) -> dict[str, float]:
    return {label: rounded(p) for label, p in answer.probabilities.items()}
