"""`judge.classify` and `judge.decide`: pick among the caller's own labels."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from jevk.kernel.errors import TooLarge
from jevk.kernel.point import Subject
from jevk.kernel.questions import Answer, Ask, Choice, Question, Skill
from jevk.kernel.tiers import Answers
from jevk.points.tools.claims import Evidence, sources_of
from jevk.points.tools.tool import (
    MAX_ITEM,
    SHORT_TEXT,
    Action,
    Margin,
    NonEmpty,
    Part,
    Text,
    Threshold,
    Tool,
    ToolVerdict,
    by_classifier,
    by_id,
    check_each_size,
    distribution,
    is_clear_winner,
    is_confident,
    make_ask,
    rounded,
    texts_by_id,
    worst,
)

_MAX_PAIRS = 50_000  # The embedded judge reads each item once for each class.
_CLASSIFIER_PICKS_FROM = 0.7  # Below it, the embedded judge picked wrongly about every second time.
_ESCAPES = {
    "ask_user": "It turns on a preference that only the user can state",
    "investigate": "More facts are needed first",
    "none": "No candidate fits",
}
_CHECKS = {
    "supported": "The candidate meets the requirement",
    "contradicted": "The candidate breaks the requirement",
    "unknown": "What is given does not settle it",
}
ShortText = Annotated[str, Meta(max_length=SHORT_TEXT)]


class Label(Part, frozen=True, kw_only=True):
    id: NonEmpty
    description: ShortText = ""


class ClassifyInput(Subject, frozen=True, kw_only=True):
    items: Annotated[tuple[str | Text, ...], Meta(min_length=1, max_length=5_000)]
    classes: Annotated[
        tuple[NonEmpty | Label, ...],
        Meta(min_length=2, max_length=255, description="Include a catch-all if an item may fit none"),
    ]
    purpose: ShortText = ""
    auto_accept: Threshold = 0.85
    minimum_margin: Margin = 0.5
    include_probabilities: bool = False


class Classified(Part, frozen=True, kw_only=True):
    id: str
    label: str | None
    action: Action
    probability: float | None = None
    margin: float | None = None
    probabilities: dict[str, float] | None = None


class ClassifyResult(ToolVerdict, frozen=True, kw_only=True):
    items: tuple[Classified, ...]
    action: Action


class Classify(Tool[ClassifyInput, ClassifyResult]):
    """Put each item in one of your classes. An item with no clear winner gets action review."""

    name = "judge.classify"
    asks = (Skill.CLASSIFY,)

    def prepare(self, given: ClassifyInput) -> None:
        self._items, self._classes = texts_by_id(given.items, "items"), _labels(given.classes, "classes")
        check_each_size(MAX_ITEM, "items", self._items)
        if (pairs := len(self._items) * len(self._classes)) > _MAX_PAIRS:
            raise TooLarge(
                f"Items times classes is {pairs:,}, and the limit is {_MAX_PAIRS:,}.", "Send fewer items."
            )

    def questions(self, given: ClassifyInput, verdict: ClassifyResult) -> Ask:
        which = f"Which class fits this text{', for `purpose`' if given.purpose else ''}?"
        questions = {key: Choice(which, self._classes, item=text) for key, text in self._items.items()}
        return Ask({"purpose": given.purpose} if given.purpose else {}, {**questions}, Skill.CLASSIFY)

    def result(self, given: ClassifyInput, answers: Answers) -> ClassifyResult:
        items = tuple(_classified(key, answers.get(key), given) for key in self._items)
        return ClassifyResult(items=items, action=worst(item.action for item in items))


def _classified(key: str, answer: Answer | None, given: ClassifyInput) -> Classified:
    if answer is None:
        return Classified(id=key, label=None, action="review")
    return Classified(
        id=key,
        label=answer.choice,
        action="auto" if is_clear_winner(answer, given.auto_accept, given.minimum_margin) else "review",
        probability=rounded(answer.p),
        margin=rounded(answer.margin),
        probabilities=distribution(answer) if given.include_probabilities else None,
    )


class DecideInput(Subject, frozen=True, kw_only=True):
    decision: Annotated[
        str, Meta(min_length=1, max_length=MAX_ITEM, description="What to decide, or the task to route")
    ]
    candidates: Annotated[tuple[NonEmpty | Label, ...], Meta(min_length=2, max_length=50)]
    evidence: Evidence = ""
    priorities: Annotated[tuple[ShortText, ...], Meta(max_length=16, description="Most important first")] = ()
    requirements: Annotated[
        tuple[ShortText, ...], Meta(max_length=8, description="The choice must meet each")
    ] = ()
    escape_hatches: Annotated[bool, Meta(description="Allow ask_user, investigate and none")] = True
    auto_accept: Threshold = 0.8


class DecideResult(ToolVerdict, frozen=True, kw_only=True):
    recommendation: str | None
    action: Action
    escape_hatch: str = ""
    confidence: float | None = None
    probabilities: dict[str, float] = {}
    checks: dict[str, dict[str, str]] = {}  # By candidate, then by requirement.
    conflicts: tuple[str, ...] = ()  # The requirements that the recommendation breaks.


class Decide(Tool[DecideInput, DecideResult]):
    """Pick one candidate (an approach, or the tool, skill or worker for a task), or escape with
    ask_user, investigate or none. Requirements are checked for each candidate."""

    name = "judge.decide"
    version = 2
    asks = (Skill.REASON, Skill.CLASSIFY)

    def prepare(self, given: DecideInput) -> None:
        self._candidates, self._sources = _labels(given.candidates, "candidates"), sources_of(given.evidence)

    def questions(self, given: DecideInput, verdict: DecideResult) -> Ask:
        escapes = _ESCAPES if given.escape_hatches else {}
        routing = None
        if not (self._sources or given.priorities or given.requirements):
            # With nothing to weigh, this is routing, which a classifier can do.
            options = ({"none": "something else"} if escapes else {}) | self._candidates
            pick = Choice("Which fits this text?", options, item=given.decision)
            routing = Ask({}, {"pick": pick}, Skill.CLASSIFY)
        options = self._candidates | {key: why for key, why in escapes.items() if key not in self._candidates}
        questions: dict[str, Question] = {"pick": Choice("Which is the best answer to `decision`?", options)}
        for key, description in self._candidates.items():
            for number, requirement in enumerate(given.requirements):
                questions[f"{number}:{key}"] = Choice(
                    "Does this candidate meet this requirement?",
                    _CHECKS,
                    item=f"Candidate {key}: {description}\nRequirement: {requirement}",
                )
        state = {
            "decision": given.decision,
            "evidence": self._sources,
            "priorities": given.priorities,
            "requirements": given.requirements,
        }
        return make_ask(state, questions, routing)

    def result(self, given: DecideInput, answers: Answers) -> DecideResult:
        pick = answers.get("pick")
        if pick is None:
            return DecideResult(recommendation=None, action="review")
        if by_classifier(answers) and pick.p < _CLASSIFIER_PICKS_FROM:
            needs = "This judge cannot tell. A judge that can reason may: run `jevk setup`."
            return DecideResult(recommendation=None, action="review", needs=needs)
        checks = {
            key: {
                requirement: answers[f"{number}:{key}"].choice if f"{number}:{key}" in answers else "unknown"
                for number, requirement in enumerate(given.requirements)
            }
            for key in self._candidates
        }
        escaped = pick.choice not in checks
        its_checks = checks.get(pick.choice, {})
        settled = (
            not escaped
            and is_confident(pick, given.auto_accept)
            and set(its_checks.values()) <= {"supported"}
        )
        return DecideResult(
            recommendation=None if escaped else pick.choice,
            action="auto" if settled else "review",
            escape_hatch=pick.choice if escaped else "",
            confidence=rounded(pick.confidence),
            probabilities=distribution(pick),
            checks=checks if given.requirements else {},
            conflicts=tuple(key for key, check in its_checks.items() if check == "contradicted"),
        )


def _labels(labels: Sequence[str | Label], what: str) -> dict[str, str]:
    described = [Label(id=each) if isinstance(each, str) else each for each in labels]
    return {key: label.description for key, label in by_id(described, what).items()}
