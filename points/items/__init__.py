"""judge.items: one yes/no question, asked of each of many items."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from jevk.kernel.errors import InputError, JudgeError
from jevk.kernel.exam import Exam, Marks
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Point, PointType, Subject, Verdict
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.settings import Options, Probability
from jevk.kernel.support import validation
from jevk.kernel.tiers import Answers
from jevk.points._shared.writing import refuse_writing

MAX_ITEMS = 50_000  # About three minutes of the embedded judge, inside the deadline of a call.
MAX_QUESTION = 2_000


class Item(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str | int | None = None
    text: str


class Items(Subject, frozen=True, kw_only=True):
    question: Annotated[str, Meta(description='About one item: "Does this line report an error?"')]
    items: tuple[str | Item, ...]
    all: Annotated[bool, Meta(description="Every item, in input order")] = False

    def texts(self) -> list[str]:
        return [item if isinstance(item, str) else item.text for item in self.items]

    def ids(self) -> list[str | int]:
        """The caller's own, or the position from 0."""
        return [
            str(index) if isinstance(item, str) or item.id is None else item.id
            for index, item in enumerate(self.items)
        ]


class Judged(Struct, frozen=True):
    id: str | int
    p: float | None  # None where no judge answered.
    answer: Literal["yes", "unsure", "no"]


class Sorted(Verdict, frozen=True, kw_only=True):
    items: tuple[Judged, ...]
    total: int = 0
    unanswered: int = 0


class ItemsOptions(Options, frozen=True, kw_only=True):
    yes_at: Annotated[Probability, Meta(description="P(yes) from which the answer is yes")] = 0.8
    no_at: Annotated[Probability, Meta(description="P(yes) up to which the answer is no")] = 0.2

    def __post_init__(self) -> None:
        if self.no_at >= self.yes_at:
            raise ValueError("no_at must be below yes_at")


class JudgeItems(Point[Items, Sorted]):
    """Ask one yes/no question of each of many lines, paths or findings. Returns the ids (default: index
    from 0) of the yes and unsure items, likeliest first."""

    name = "judge.items"
    asks = (Skill.RANK,)
    options: ItemsOptions

    def rules(self, subject: Items) -> Sorted:
        _check(subject)
        return self._sorted(subject, Answers())

    def questions(self, subject: Items, verdict: Sorted) -> Ask:
        # Keyed by text, so that a repeated line is asked once.
        asked = {text: Noul(subject.question, item=text) for text in subject.texts() if text.strip()}
        return Ask({}, dict(asked), Skill.RANK)

    def policy(self, subject: Items, verdict: Sorted, answers: Answers) -> Sorted:
        return self._sorted(subject, answers)

    def unanswered(self, subject: Items, verdict: Sorted, failure: JudgeError) -> Sorted:
        raise failure

    @classmethod
    def exam(cls) -> "ItemsExam":
        return ItemsExam()

    def _sorted(self, subject: Items, answers: Answers) -> Sorted:
        items = [
            self._judged(name, text, answers.p(text))
            for name, text in zip(subject.ids(), subject.texts(), strict=True)
        ]
        unanswered = sum(item.p is None and item.answer == "unsure" for item in items)
        if not subject.all:
            items = sorted((item for item in items if item.answer != "no"), key=lambda item: -(item.p or 0))
        return Sorted(items=tuple(items), total=len(subject.items), unanswered=unanswered)

    def _judged(self, name: str | int, text: str, p: float | None) -> Judged:
        if p is None:
            return Judged(name, None, "unsure" if text.strip() else "no")
        p = round(p, 4)
        return Judged(
            name, p, "yes" if p >= self.options.yes_at else "no" if p <= self.options.no_at else "unsure"
        )


def _check(subject: Items) -> None:
    if not subject.question.strip() or len(subject.question) > MAX_QUESTION:
        raise InputError(
            f"The question must have 1 to {MAX_QUESTION:,} characters.",
            'Ask about one item, as in "Does this line report an error?"',
        )
    refuse_writing(subject.question, "The question")
    if len(subject.items) > MAX_ITEMS:
        raise InputError(
            f"{len(subject.items):,} items are over the limit of {MAX_ITEMS:,}.", "Filter or split the list."
        )
    seen: set[str] = set()
    for name in map(str, subject.ids()):
        if name in seen:
            raise InputError(f"Two items have the id {name[:60]!r}.", "Give each its own id, or none at all.")
        seen.add(name)


class Labelled(Struct, frozen=True):
    question: str
    items: tuple[str, ...]
    yes: frozenset[int]  # Positions from 0.


class ItemsExam(Exam[Labelled, Items, Sorted]):
    baseline_name = "shared words"

    def cases(self, row: Mapping[str, Any]) -> Iterable[Labelled]:
        case = validation.convert(row, Labelled)
        if not case.yes <= set(range(len(case.items))):
            raise InputError("`yes` names an item that is not there.", "Count the items from 0.")
        return [case]

    def subject(self, case: Labelled) -> Items:
        return Items(question=case.question, items=case.items, all=True)

    def baseline(self, subject: Items) -> Sorted:
        stems = {word[:5] for word in subject.question.lower().rstrip("?").split()[3:] if len(word) > 3}
        shares = [sum(stem in text.lower() for stem in stems) / (len(stems) or 1) for text in subject.texts()]
        return Sorted(items=tuple(Judged(n, p, "yes" if p else "no") for n, p in enumerate(shares)))

    def mark(self, case: Labelled, verdict: Sorted) -> Marks:
        true = [item for index, item in enumerate(verdict.items) if index in case.yes]
        false = [item for index, item in enumerate(verdict.items) if index not in case.yes]
        said_yes = [index in case.yes for index, item in enumerate(verdict.items) if item.answer == "yes"]
        shares: dict[str, Sequence[float]] = {
            "AUC": [_ranks_above(a.p or 0, b.p or 0) for a in true for b in false],
            "yes is right": said_yes,
            "true items shown": [item.answer != "no" for item in true],
            "false items shown": [item.answer != "no" for item in false],
        }
        measures = {name: sum(values) / len(values) for name, values in shares.items() if values}
        return Marks(measures, miss=1 - measures.get("AUC", 1), remark=case.question)


def _ranks_above(first: float, second: float) -> float:
    return 0.5 if first == second else float(first > second)


@hookimpl
def jevk_points() -> list[PointType]:
    return [JudgeItems]
