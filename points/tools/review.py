"""`judge.review` and `judge.gate`: how much of a reviewer's attention does a diff need?"""

from typing import Annotated, Literal, TypeVar

from msgspec import Meta, structs

from jevk.kernel.point import Subject
from jevk.kernel.questions import Ask, Choice, Noul, Question, Score
from jevk.kernel.settings import Probability
from jevk.kernel.tiers import Answers
from jevk.points.tools.claims import CheckedClaim, ClaimCheck, Claims, Evidence
from jevk.points.tools.tool import (
    MAX_EVIDENCE,
    Action,
    F,
    NonEmpty,
    Part,
    Threshold,
    Tool,
    ToolVerdict,
    check_size,
    make_ask,
    rounded,
    worst,
)

_SCORES = {
    "correctness": Score(
        "How likely is the code in `diff` to work?", ("It has a clear bug", "Doubtful", "No fault shows")
    ),
    "spec_match": Score(
        "How much of `request` does `diff` do?", ("Little or none", "Part of it", "All of it")
    ),
    "test_gap": Score("How much of the changed behaviour has no test?", ("None", "Some", "Most or all")),
    "blast_radius": Score(
        "How far could a fault in `diff` reach?", ("One spot", "One part", "The whole system")
    ),
}
# The weights are a peer's, unvalidated. Where one is negative, the lowest level is the good one.
_WEIGHTS = {"correctness": 0.4, "spec_match": 0.3, "test_gap": -0.15, "blast_radius": -0.15}
_QUESTIONS: dict[str, Question] = {
    **_SCORES,
    "keeps_working": Noul("Will what worked before `diff`, and should still work, go on working?"),
    "focus": Choice(
        "What should a reviewer of `diff` look at first?",
        dict.fromkeys(
            ("correctness", "security", "compatibility", "test_gap", "documentation", "unknown"), ""
        ),
    ),
}


class ReviewInput(Subject, frozen=True, kw_only=True):
    request: Annotated[NonEmpty, Meta(description="What the change should do")]
    diff: NonEmpty
    tests: Annotated[str, Meta(description="Output of the tests. Without it, never auto")] = ""
    context: str = ""
    auto_accept: Threshold = 0.8
    review_at: Annotated[Probability, Meta(description="Confidence under which to escalate")] = 0.5
    composite_floor: Probability = 0.7


class GateInput(ReviewInput, frozen=True, kw_only=True):
    claims: Claims
    evidence: Evidence = ""


class RuleFinding(Part, frozen=True, kw_only=True):
    rule: str
    path: str = ""
    text: str = ""


class ReviewResult(ToolVerdict, frozen=True, kw_only=True):
    action: Action
    tests: Literal["absent", "failing", "given"]
    findings: tuple[RuleFinding, ...] = ()  # By the rules.
    scores: dict[str, float] = {}  # From 0 to 2.
    composite: float | None = None
    min_confidence: float | None = None
    keeps_working: float | None = None
    focus: str = ""


class GateResult(ToolVerdict, frozen=True, kw_only=True):
    action: Action
    review: ReviewResult
    claims: tuple[CheckedClaim, ...]


P = TypeVar("P", bound=ReviewInput)


class _Reviewer(Tool[P, F]):
    def prepare(self, patch: P) -> None:
        check_size(MAX_EVIDENCE, "The evidence", patch.request, patch.diff, patch.tests, patch.context)
        self._state = {name: getattr(patch, name) for name in ("request", "diff", "tests", "context")}
        found = [
            *self.rules_of("turn.review", request=patch.request, diff=patch.diff).findings,
            *self.rules_of("commit.gate", diff=patch.diff).findings,
        ]
        self._findings = tuple(
            dict.fromkeys(RuleFinding(rule=f.rule, path=f.path, text=f.text) for f in found)
        )
        self._tests = self.check_status(patch.tests)

    def reviewed(self, patch: P, answers: Answers) -> ReviewResult:
        scored = {name: answers[name] for name in _SCORES if name in answers}
        review = ReviewResult(
            action="escalate" if self._tests == "failing" else "review",
            tests=self._tests,
            findings=self._findings,
            scores={name: rounded(answer.score) for name, answer in scored.items()},
            focus=answers["focus"].choice if "focus" in answers else "",
        )
        if len(scored) < len(_SCORES) or "keeps_working" not in answers:
            return review
        composite = rounded(sum(w * scored[name].score / 2 - min(w, 0) for name, w in _WEIGHTS.items()))
        confidence = rounded(min(answer.confidence for answer in scored.values()))
        works = rounded(answers["keeps_working"].p)
        weakest, action = min(confidence, works), review.action
        if weakest < patch.review_at:
            action = "escalate"
        elif weakest >= patch.auto_accept and composite >= patch.composite_floor:
            action = "auto" if review.tests == "given" and not self._findings else action
        return structs.replace(
            review, action=action, composite=composite, min_confidence=confidence, keeps_working=works
        )


class Review(_Reviewer[ReviewInput, ReviewResult]):
    """Score a diff against its request, and say how much review it needs: auto, review or escalate.
    It runs no tests and approves nothing."""

    name = "judge.review"

    def questions(self, patch: ReviewInput, verdict: ReviewResult) -> Ask:
        return make_ask(self._state, _QUESTIONS)

    def result(self, patch: ReviewInput, answers: Answers) -> ReviewResult:
        return self.reviewed(patch, answers)


class Gate(_Reviewer[GateInput, GateResult]):
    """Review a diff and verify claims about it in one call. The worst action wins.
    The evidence defaults to the diff and the tests."""

    name = "judge.gate"

    def prepare(self, patch: GateInput) -> None:
        super().prepare(patch)
        self._check = ClaimCheck(patch.claims, patch.evidence or f"{patch.diff}\n\n{patch.tests}")

    def questions(self, patch: GateInput, verdict: GateResult) -> Ask:
        return make_ask(self._state | {"evidence": self._check.sources}, _QUESTIONS | self._check.questions())

    def result(self, patch: GateInput, answers: Answers) -> GateResult:
        review = self.reviewed(patch, answers)
        claims = tuple(_gated(claim, patch) for claim in self._check.checked(answers, patch.auto_accept))
        return GateResult(
            action=worst([review.action, *(c.action for c in claims)]), review=review, claims=claims
        )


def _gated(claim: CheckedClaim, patch: ReviewInput) -> CheckedClaim:
    """For the gate, a confident verdict is not enough: the claim must be verified."""
    shaky = claim.confidence is not None and claim.confidence < patch.review_at
    if shaky or (claim.action == "auto" and claim.verdict == "contradicted"):
        return structs.replace(claim, action="escalate")
    return claim if claim.verdict == "verified" else structs.replace(claim, action="review")
