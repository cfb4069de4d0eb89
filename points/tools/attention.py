"""`judge.findings` and `judge.change`: what deserves a closer look? Signals, never conclusions."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from jevk.kernel.errors import InputError
from jevk.kernel.point import Subject
from jevk.kernel.questions import Ask, Noul, Question, Skill
from jevk.kernel.tiers import Answers
from jevk.points._shared.diff import read_diff
from jevk.points.tools.completion import Requirements
from jevk.points.tools.tool import (
    MAX_EVIDENCE,
    MAX_ITEM,
    BandOptions,
    Part,
    Text,
    Tool,
    ToolVerdict,
    check_each_size,
    check_size,
    make_ask,
    signals,
    texts_by_id,
)

# These two ask only what a text is about, so the embedded judge can answer them.
_TOPICS = {
    "security_relevant": "Is this text about a security vulnerability?",
    "data_integrity_relevant": "Is this text about data being lost or corrupted?",
}
_FINDING_QUESTIONS = {
    "likely_valid": "Does this finding describe a real problem?",
    "requirement_related": "Does this finding concern something that `task_goal` asks for?",
    "requires_code_change": "Would code have to change to resolve this finding?",
    **_TOPICS,
}
# What the change would touch, and the words of a path that suggest it. The first five call for review.
_AREAS = {
    "security": (
        "cryptography, secrets or the handling of untrusted input",
        "security crypto secret secrets tls csrf",
    ),
    "authentication": ("how users prove who they are", "auth authentication login oauth sso jwt password"),
    "authorization": ("who is allowed to do what", "authz authorization permission permissions acl rbac"),
    "data_integrity": ("how stored data is written or deleted", "backup backfill transaction transactions"),
    "payment": ("payments or billing", "payment payments billing invoice checkout stripe refund"),
    "schema": ("a database schema", "migration migrations migrate schema alembic"),
    "public_api": ("an interface that outside callers rely on", "api openapi proto graphql"),
    "architecture": ("how the system's parts fit together", ""),
    "broad_regression": ("code that many features depend on", ""),
}
_SERIOUS_AREAS = tuple(_AREAS)[:5]


class FindingText(Text, frozen=True, kw_only=True):
    source: str = ""


class FindingsInput(Subject, frozen=True, kw_only=True):
    findings: Annotated[tuple[str | FindingText, ...], Meta(min_length=1, max_length=500)]
    task_goal: str = ""
    requirements: Requirements = ()


class RatedFinding(Part, frozen=True, kw_only=True):
    id: str
    priority: Literal["high", "normal", "low", "review"]
    signals: dict[str, float] = {}


class FindingsResult(ToolVerdict, frozen=True, kw_only=True):
    findings: tuple[RatedFinding, ...]


class Findings(Tool[FindingsInput, FindingsResult]):
    """Sort findings from reviewers, linters or tests: likely valid, tied to the task, needing a code
    change, about security or data integrity. None is dropped."""

    name = "judge.findings"
    asks = (Skill.REASON, Skill.RANK)
    options: BandOptions

    def prepare(self, given: FindingsInput) -> None:
        self._texts = texts_by_id(given.findings, "findings")
        check_each_size(MAX_ITEM, "findings", self._texts)
        self._sources = {
            key: getattr(each, "source", "") for key, each in zip(self._texts, given.findings, strict=True)
        }

    def questions(self, given: FindingsInput, verdict: FindingsResult) -> Ask:
        state = {"task_goal": given.task_goal, "requirements": given.requirements}
        return make_ask(
            state, self._about_each(_FINDING_QUESTIONS), Ask({}, self._about_each(_TOPICS), Skill.RANK)
        )

    def _about_each(self, questions: dict[str, str]) -> dict[str, Question]:
        return {
            f"{key}:{name}": Noul(
                question, item=f"{self._sources[key]}: {text}" if self._sources[key] else text
            )
            for key, text in self._texts.items()
            for name, question in questions.items()
        }

    def result(self, given: FindingsInput, answers: Answers) -> FindingsResult:
        return FindingsResult(findings=tuple(self._rate(key, answers) for key in self._texts))

    def _rate(self, key: str, answers: Answers) -> RatedFinding:
        found, bands = signals(answers, _FINDING_QUESTIONS, f"{key}:"), self.options
        valid = found.get("likely_valid")
        if any(bands.yes(found.get(topic)) for topic in _TOPICS) and not bands.no(valid):
            return RatedFinding(id=key, priority="high", signals=found)
        if len(found) < len(_FINDING_QUESTIONS):
            return RatedFinding(id=key, priority="review", signals=found)
        return RatedFinding(
            id=key,
            priority="normal" if bands.yes(valid) else "low" if bands.no(valid) else "review",
            signals=found,
        )


class ChangeInput(Subject, frozen=True, kw_only=True):
    task_goal: str = ""
    changed_files: tuple[str, ...] = ()
    diff_summary: Annotated[str, Meta(description="A diff, or the change in words")] = ""
    requirements: Requirements = ()


class ChangeResult(ToolVerdict, frozen=True, kw_only=True):
    risk: Literal["elevated", "review", "low"]
    areas: tuple[str, ...] = ()  # Those that the judge finds touched.
    by_path: dict[str, list[str]] = {}  # Files whose names suggest an area.
    signals: dict[str, float] = {}


class Change(Tool[ChangeInput, ChangeResult]):
    """Does a change warrant a closer review? Signals for security, authentication, authorization, data
    integrity, payment, schema, public API, architecture and broad regression."""

    name = "judge.change"
    options: BandOptions

    def prepare(self, given: ChangeInput) -> None:
        check_size(MAX_EVIDENCE, "The evidence", given)
        if not (given.task_goal or given.changed_files or given.diff_summary):
            raise InputError("There is no change to assess.", "Give changed_files or diff_summary.")
        in_diff = [change.path for change in read_diff(given.diff_summary) if change.path]
        self._by_path: dict[str, list[str]] = {}
        for path in dict.fromkeys([*given.changed_files, *in_diff]):
            words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", path)}
            for area, (_, signs) in _AREAS.items():
                if not words.isdisjoint(signs.split()):
                    self._by_path.setdefault(area, []).append(path)

    def questions(self, given: ChangeInput, verdict: ChangeResult) -> Ask:
        return make_ask(
            given, {area: Noul(f"Does this change touch {what}?") for area, (what, _) in _AREAS.items()}
        )

    def result(self, given: ChangeInput, answers: Answers) -> ChangeResult:
        found = signals(answers, _AREAS)
        areas = tuple(area for area, p in found.items() if self.options.yes(p))
        # Without the judge's answer for an area, a matching path is enough.
        serious = any(area in areas if area in found else area in self._by_path for area in _SERIOUS_AREAS)
        quiet = all(self.options.no(found.get(area)) for area in _AREAS)
        return ChangeResult(
            risk="elevated" if serious else "low" if quiet else "review",
            areas=areas,
            by_path=self._by_path,
            signals=found,
        )
