"""`judge.find` and `judge.rerank`. Each candidate is judged by itself, so its relevance is absolute."""

import re
from typing import Annotated, Literal, TypeVar

from msgspec import Meta

from jevk.kernel.point import Subject
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import (
    MAX_ITEM,
    SHORT_TEXT,
    BandOptions,
    F,
    Part,
    Text,
    Tool,
    ToolVerdict,
    check_each_size,
    rounded,
    texts_by_id,
)

Tier = Literal["high", "medium", "low", "unknown"]
Coverage = Literal["answered", "partial", "absent", "unknown"]
TopK = Annotated[int, Meta(ge=1, description="How many to return")]


class Query(Subject, frozen=True, kw_only=True):
    query: Annotated[str, Meta(min_length=1, max_length=SHORT_TEXT)]
    candidates: Annotated[tuple[str | Text, ...], Meta(min_length=1, max_length=5_000)]


class FindInput(Query, frozen=True, kw_only=True):
    top_k: TopK = 5


class RerankInput(Query, frozen=True, kw_only=True):
    top_k: TopK | None = None


class Ranked(Part, frozen=True, kw_only=True):
    id: str
    tier: Tier
    relevance: float | None = None


class FindResult(ToolVerdict, frozen=True, kw_only=True):
    verdict: Coverage
    top: tuple[Ranked, ...]
    unanswered: int = 0


class RerankResult(ToolVerdict, frozen=True, kw_only=True):
    verdict: Coverage
    should_abstain: bool
    ranked: tuple[Ranked, ...]


Q = TypeVar("Q", bound=Query)


class _Ranker(Tool[Q, F]):
    asks = (Skill.RANK,)
    options: BandOptions

    def prepare(self, given: Q) -> None:
        self._candidates = texts_by_id(given.candidates, "candidates")
        check_each_size(MAX_ITEM, "candidates", self._candidates)

    def questions(self, given: Q, verdict: F) -> Ask:
        # Any tier may get this. The embedded judge reads its first sentence, and not the state.
        wording = (
            f"Is this text about {_topic(given.query)}? It counts only if it holds what `query` looks for.",
            "It answers the query, or is the thing that the query seeks",
            "It is unrelated, or on the topic without the answer",
        )
        questions = {key: Noul(*wording, item=text) for key, text in self._candidates.items()}
        return Ask({"query": given.query}, {**questions}, Skill.RANK)

    def ranked(self, answers: Answers) -> list[Ranked]:
        """Ties stay in the order given. What has no answer goes above what is known to be of no use."""
        unknown = self.options.low + 1e-9
        keys = sorted(self._candidates, key=lambda key: -(answers[key].p if key in answers else unknown))
        return [self._placed(key, answers.p(key)) for key in keys]

    def _placed(self, key: str, p: float | None) -> Ranked:
        if p is None:
            return Ranked(id=key, tier="unknown")
        p = rounded(p)
        return Ranked(
            id=key,
            tier="high" if self.options.yes(p) else "low" if self.options.no(p) else "medium",
            relevance=p,
        )


def _topic(query: str) -> str:
    """An entailment model matches "the retry logic" to a text far better than "Where is the retry logic?"."""
    opening = r"(?i)^(?:(?:where|what|which|who)(?: is| are| was| were|'s)|find|show me|locate) "
    return re.sub(opening, "", " ".join(query.replace("?", " ").split()))


def _coverage(ranked: list[Ranked]) -> Coverage:
    coverages: dict[Tier, Coverage] = {"high": "answered", "medium": "partial", "low": "absent"}
    return coverages.get(ranked[0].tier, "unknown")


class Find(_Ranker[FindInput, FindResult]):
    """Find the few candidates that answer a query, and whether any does: answered, partial or absent."""

    name = "judge.find"

    def result(self, given: FindInput, answers: Answers) -> FindResult:
        ranked = self.ranked(answers)
        top = tuple(each for each in ranked if each.tier != "unknown")[: given.top_k]
        return FindResult(verdict=_coverage(ranked), top=top, unanswered=len(ranked) - len(answers))


class Rerank(_Ranker[RerankInput, RerankResult]):
    """Order all candidates for a query, each in an absolute tier: high, medium or low.
    should_abstain means that nothing here is known to answer it."""

    name = "judge.rerank"

    def result(self, given: RerankInput, answers: Answers) -> RerankResult:
        ranked = self.ranked(answers)
        verdict = _coverage(ranked)
        return RerankResult(
            verdict=verdict, should_abstain=verdict != "answered", ranked=tuple(ranked[: given.top_k])
        )
