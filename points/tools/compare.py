"""`judge.compare`: do two passages agree?"""

from typing import Annotated

from msgspec import Meta

from jevk.kernel.point import Subject
from jevk.kernel.questions import Answer, Ask, Choice, Question
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import (
    MAX_EVIDENCE,
    Action,
    NonEmpty,
    Part,
    Threshold,
    Tool,
    ToolVerdict,
    check_size,
    is_confident,
    rounded,
    worst,
)

_RELATIONS = {
    "same_fact": "Both state the same thing, in any words",
    "contradicts": "They cannot both be true",
    "different_facts": "They state different things, and both could be true",
}


class CompareInput(Subject, frozen=True, kw_only=True):
    passage_a: NonEmpty
    passage_b: NonEmpty
    aspects: Annotated[
        tuple[NonEmpty, ...], Meta(max_length=20, description="Also compare on each of these")
    ] = ()
    auto_accept: Threshold = 0.8


class Relation(Part, frozen=True, kw_only=True):
    relation: str
    action: Action
    confidence: float | None = None


class CompareResult(ToolVerdict, frozen=True, kw_only=True):
    relation: str
    action: Action
    confidence: float | None = None
    aspects: dict[str, Relation] = {}


class Compare(Tool[CompareInput, CompareResult]):
    """Compare two passages, overall and on given aspects: same_fact, contradicts or different_facts."""

    name = "judge.compare"

    def prepare(self, given: CompareInput) -> None:
        check_size(MAX_EVIDENCE, "The pair of passages", given.passage_a, given.passage_b, *given.aspects)
        self._identical = given.passage_a.strip() == given.passage_b.strip()

    def questions(self, given: CompareInput, verdict: CompareResult) -> Ask | None:
        if self._identical:
            return None
        how = "How do `passage_a` and `passage_b` relate"
        questions: dict[str, Question] = {"overall": Choice(f"{how}?", _RELATIONS)}
        for aspect in given.aspects:
            questions[f"aspect:{aspect}"] = Choice(f"{how} on this aspect?", _RELATIONS, item=aspect)
        return Ask({"passage_a": given.passage_a, "passage_b": given.passage_b}, questions)

    def result(self, given: CompareInput, answers: Answers) -> CompareResult:
        overall = self._relation(answers.get("overall"), given.auto_accept)
        aspects = {a: self._relation(answers.get(f"aspect:{a}"), given.auto_accept) for a in given.aspects}
        return CompareResult(
            relation=overall.relation,
            action=worst(each.action for each in (overall, *aspects.values())),
            confidence=overall.confidence,
            aspects=aspects,
            rule="identical" if self._identical else "",
        )

    def _relation(self, answer: Answer | None, bar: float) -> Relation:
        if self._identical:
            return Relation(relation="same_fact", action="auto")
        if answer is None:
            return Relation(relation="unknown", action="review")
        action: Action = "auto" if is_confident(answer, bar) else "review"
        return Relation(relation=answer.choice, action=action, confidence=rounded(answer.confidence))
