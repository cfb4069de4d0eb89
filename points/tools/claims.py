"""`judge.verify`, and the checking of claims that `judge.gate` shares with it."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from jevk.kernel.point import Subject
from jevk.kernel.questions import Ask, Choice, Question
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import (
    MAX_EVIDENCE,
    MAX_ITEM,
    Action,
    Part,
    Text,
    Threshold,
    Tool,
    ToolVerdict,
    check_each_size,
    check_size,
    distribution,
    is_confident,
    rounded,
    texts_by_id,
    worst,
)

Claims = Annotated[tuple[str | Text, ...], Meta(min_length=1, max_length=200, description="One fact each")]
Evidence = Annotated[
    str | Text | Annotated[tuple[str | Text, ...], Meta(max_length=25)],
    Meta(description="One source or several"),
]
ClaimStatus = Literal["verified", "contradicted", "unsupported", "unknown"]

_STANCES = {
    "supports": "The evidence states the claim, or plainly implies it",
    "contradicts": "The evidence states something that cannot be true together with the claim",
    "silent": "The evidence does not settle the claim",
}
_STATUSES: dict[str, ClaimStatus] = {
    "supports": "verified",
    "contradicts": "contradicted",
    "silent": "unsupported",
}
_NUMBER = r"\d+(?:\.\d+)*"


class CheckedClaim(Part, frozen=True, kw_only=True):
    id: str
    verdict: ClaimStatus
    action: Action
    confidence: float | None = None
    probabilities: dict[str, float] | None = None
    source: str = ""
    numbers_not_in_evidence: tuple[str, ...] = ()


class ClaimCheck:
    def __init__(self, claims: Claims, evidence: Evidence) -> None:
        self.claims = texts_by_id(claims, "claims")
        self.sources = sources_of(evidence)
        check_each_size(MAX_ITEM, "claims", self.claims)
        self._numbers = set(_numbers("\n".join(self.sources.values())))

    def questions(self) -> dict[str, Question]:
        questions: dict[str, Question] = {}
        sources = {f"evidence.{key}": "" for key in self.sources} | {"none": "No part bears on the claim"}
        for key, claim in self.claims.items() if self.sources else ():
            questions[f"claim:{key}"] = Choice(
                "What does `evidence` say of this claim?", _STANCES, item=claim
            )
            if len(self.sources) > 1:
                which = "Which part of `evidence` bears most on this claim?"
                questions[f"source:{key}"] = Choice(which, sources, item=claim)
        return questions

    def checked(self, answers: Answers, bar: float, in_full: bool = False) -> tuple[CheckedClaim, ...]:
        return tuple(self._checked(key, answers, bar, in_full) for key in self.claims)

    def _checked(self, key: str, answers: Answers, bar: float, in_full: bool) -> CheckedClaim:
        answer, source = answers.get(f"claim:{key}"), answers.get(f"source:{key}")
        if answer is None:
            return CheckedClaim(
                id=key,
                verdict="unknown" if self.sources else "unsupported",
                action="review",
                numbers_not_in_evidence=tuple(
                    n for n in _numbers(self.claims[key]) if n not in self._numbers
                ),
            )
        return CheckedClaim(
            id=key,
            verdict=_STATUSES[answer.choice],
            action="auto" if is_confident(answer, bar) else "review",
            confidence=rounded(answer.confidence),
            probabilities=distribution(answer) if in_full else None,
            source=source.choice.partition(".")[2] if source and answer.choice != "silent" else "",
        )


def sources_of(evidence: Evidence) -> dict[str, str]:
    """By id, without those that are empty."""
    sources = texts_by_id(evidence if isinstance(evidence, tuple) else [evidence], "evidence")
    check_size(MAX_EVIDENCE, "The evidence", *sources.values())
    return {key: text for key, text in sources.items() if text.strip()}


def _numbers(text: str) -> list[str]:
    return re.findall(_NUMBER, re.sub(r"(?<=\d),(?=\d{3})", "", text))


class VerifyInput(Subject, frozen=True, kw_only=True):
    claims: Claims
    evidence: Evidence
    auto_accept: Threshold = 0.8
    include_probabilities: bool = False


class VerifyResult(ToolVerdict, frozen=True, kw_only=True):
    claims: tuple[CheckedClaim, ...]
    action: Action


class Verify(Tool[VerifyInput, VerifyResult]):
    """Check claims against evidence: each is verified, contradicted or unsupported.
    Action auto means sure of the verdict, whichever it is."""

    name = "judge.verify"

    def prepare(self, claimed: VerifyInput) -> None:
        self._check = ClaimCheck(claimed.claims, claimed.evidence)

    def questions(self, claimed: VerifyInput, verdict: VerifyResult) -> Ask:
        return Ask({"evidence": self._check.sources}, self._check.questions())

    def result(self, claimed: VerifyInput, answers: Answers) -> VerifyResult:
        claims = self._check.checked(answers, claimed.auto_accept, claimed.include_probabilities)
        return VerifyResult(claims=claims, action=worst(claim.action for claim in claims))
