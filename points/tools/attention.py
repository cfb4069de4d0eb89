"""`judge.findings` and `judge.change`: what deserves a closer look? Signals, never conclusions."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from jevk.kernel.errors import InputError
from jevk.kernel.point import Subject
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.tiers import Answers
from jevk.points.tools.completion import Requirements
from jevk.points.tools.tool import (
    MAX_EVIDENCE,
    MAX_ITEM,
    Bands,
    Finding,
    Part,
    Text,
    Tool,
    asking,
    each_within,
    signals,
    texts_by_id,
    within,
)

# These two ask only what a text is about, so the embedded judge can answer them.
_TOPICS = {
    "security_relevant": "Is this text about a security vulnerability?",
    "data_integrity_relevant": "Is this text about data being lost or corrupted?",
}
_OF_A_FINDING = {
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
_GRAVE = tuple(_AREAS)[:5]


class Remark(Text, frozen=True, kw_only=True):
    source: str = ""


class Remarks(Subject, frozen=True, kw_only=True):
    findings: Annotated[tuple[str | Remark, ...], Meta(min_length=1, max_length=500)]
    task_goal: str = ""
    requirements: Requirements = ()


class Weighed(Part, frozen=True, kw_only=True):
    id: str
    priority: Literal["high", "normal", "low", "review"]
    signals: dict[str, float] = {}


class WeighedRemarks(Finding, frozen=True, kw_only=True):
    findings: tuple[Weighed, ...]


class Findings(Tool[Remarks, WeighedRemarks]):
    """Sort findings from reviewers, linters or tests: likely valid, tied to the task, needing a code
    change, about security or data integrity. None is dropped."""

    name = "judge.findings"
    asks = (Skill.REASON, Skill.RANK)
    options: Bands

    def prepare(self, given: Remarks) -> None:
        self._texts = texts_by_id(given.findings, "findings")
        each_within(MAX_ITEM, "findings", self._texts)
        self._sources = {
            key: getattr(each, "source", "") for key, each in zip(self._texts, given.findings, strict=True)
        }

    def questions(self, given: Remarks, verdict: WeighedRemarks) -> Ask:
        questions = {
            f"{key}:{name}": Noul(
                question, item=f"{self._sources[key]}: {text}" if self._sources[key] else text
            )
            for key, text in self._texts.items()
            for name, question in (_OF_A_FINDING if self.reasons else _TOPICS).items()
        }
        if not self.reasons:
            return Ask({}, {**questions}, Skill.RANK)
        return asking({"task_goal": given.task_goal, "requirements": given.requirements}, questions)

    def result(self, given: Remarks, answers: Answers) -> WeighedRemarks:
        return WeighedRemarks(findings=tuple(self._weighed(key, answers) for key in self._texts))

    def _weighed(self, key: str, answers: Answers) -> Weighed:
        found, bands = signals(answers, _OF_A_FINDING, f"{key}:"), self.options
        valid = found.get("likely_valid")
        if any(bands.yes(found.get(topic)) for topic in _TOPICS) and not bands.no(valid):
            return Weighed(id=key, priority="high", signals=found)
        if len(found) < len(_OF_A_FINDING):
            return Weighed(id=key, priority="review", signals=found)
        return Weighed(
            id=key,
            priority="normal" if bands.yes(valid) else "low" if bands.no(valid) else "review",
            signals=found,
        )


class Changed(Subject, frozen=True, kw_only=True):
    task_goal: str = ""
    changed_files: tuple[str, ...] = ()
    diff_summary: Annotated[str, Meta(description="A diff, or the change in words")] = ""
    requirements: Requirements = ()


class Assessed(Finding, frozen=True, kw_only=True):
    risk: Literal["elevated", "review", "low"]
    areas: tuple[str, ...] = ()  # Those that the judge finds touched.
    by_path: dict[str, list[str]] = {}  # Files whose names suggest an area.
    signals: dict[str, float] = {}


class Change(Tool[Changed, Assessed]):
    """Does a change warrant a closer review? Signals for security, authentication, authorization, data
    integrity, payment, schema, public API, architecture and broad regression."""

    name = "judge.change"
    options: Bands

    def prepare(self, given: Changed) -> None:
        within(MAX_EVIDENCE, "The evidence", given)
        if not (given.task_goal or given.changed_files or given.diff_summary):
            raise InputError("There is no change to assess.", "Give changed_files or diff_summary.")
        in_diff = re.findall(r"(?m)^\+\+\+ (?:b/)?(\S+)", given.diff_summary)
        self._by_path: dict[str, list[str]] = {}
        for path in dict.fromkeys([*given.changed_files, *in_diff]):
            words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", path)}
            for area, (_, signs) in _AREAS.items():
                if not words.isdisjoint(signs.split()):
                    self._by_path.setdefault(area, []).append(path)

    def questions(self, given: Changed, verdict: Assessed) -> Ask:
        return asking(
            given, {area: Noul(f"Does this change touch {what}?") for area, (what, _) in _AREAS.items()}
        )

    def result(self, given: Changed, answers: Answers) -> Assessed:
        found = signals(answers, _AREAS)
        areas = tuple(area for area, p in found.items() if self.options.yes(p))
        # Where the judge has not spoken of an area, a telling path is enough.
        grave = any(area in areas if area in found else area in self._by_path for area in _GRAVE)
        quiet = all(self.options.no(found.get(area)) for area in _AREAS)
        return Assessed(
            risk="elevated" if grave else "low" if quiet else "review",
            areas=areas,
            by_path=self._by_path,
            signals=found,
        )
