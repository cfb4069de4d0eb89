"""`judge.extract`: a pattern finds the candidates and a judge picks one, so a value is never made up."""

import math
import re
import time
from typing import Annotated, Literal

from msgspec import Meta, Struct

from jevk.kernel.errors import InputError
from jevk.kernel.point import Subject
from jevk.kernel.questions import Answer, Ask, Choice, Question
from jevk.kernel.support.secrets import redact
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import (
    SHORT_TEXT,
    Action,
    Margin,
    NonEmpty,
    Part,
    Threshold,
    Tool,
    ToolVerdict,
    by_id,
    check_size,
    is_clear_winner,
    rounded,
    worst,
)

_MAX_DOCUMENT = 2_000_000  # Only the matches and their surroundings go to the judge.
_MAX_VALUES = 20
_SURROUNDINGS = 120
_PLACES = 3  # Of one value, shown to the judge.
_SECONDS = 2.0  # For all the patterns of one call.
# The regex package unrolls counted repeats as it compiles, which its timeout does not cover.
_MAX_UNROLLED = 20_000


class FieldSpec(Part, frozen=True, kw_only=True):
    id: NonEmpty
    pattern: Annotated[str, Meta(min_length=1, max_length=1_000, description="The whole match is the value")]
    description: Annotated[str, Meta(max_length=SHORT_TEXT, description="Which match is wanted")] = ""
    flags: Annotated[str, Meta(pattern="^[imsu]*$")] = ""


class ExtractInput(Subject, frozen=True, kw_only=True):
    document: str
    fields: Annotated[tuple[FieldSpec, ...], Meta(min_length=1, max_length=32)]
    auto_accept: Threshold = 0.85
    minimum_margin: Margin = 0.5


class Extracted(Part, frozen=True, kw_only=True):
    status: Literal["found", "not_found", "incomplete"]
    action: Action
    value: str | None = None
    start: int | None = None
    end: int | None = None
    probability: float | None = None
    candidates: tuple[str, ...] = ()  # What the pattern matched, where no judge picked one.
    reason: str = ""


class ExtractResult(ToolVerdict, frozen=True, kw_only=True):
    fields: dict[str, Extracted]
    action: Action


class _Matches(Struct):
    spans: dict[str, list[tuple[int, int]]] = {}  # By value.
    stopped: str = ""  # Why there may be more.


class Extract(Tool[ExtractInput, ExtractResult]):
    """Extract values verbatim. A regular expression finds the candidates, and the judge picks the one
    that is described, or none."""

    name = "judge.extract"

    def prepare(self, given: ExtractInput) -> None:
        check_size(_MAX_DOCUMENT, "The document", given.document)
        self._matches = {}
        left = _SECONDS
        for waiting, spec in enumerate(by_id(given.fields, "fields").values()):
            started = time.monotonic()
            # A pattern that runs away may take half of what is left, so that the others still run.
            share = left / min(2, len(given.fields) - waiting)
            self._matches[spec.id] = _search(spec, given.document, max(share, 0.05))
            left -= time.monotonic() - started

    def questions(self, given: ExtractInput, verdict: ExtractResult) -> Ask:
        questions: dict[str, Question] = {}
        for spec in given.fields:
            if places := self._matches[spec.id].spans.values():
                options = {f"match_{n}": _excerpts(given.document, spans) for n, spans in enumerate(places)}
                questions[spec.id] = Choice(
                    "Which of the values marked «so» is this field?",
                    options | {"none": "No marked value is this field"},
                    item=spec.description or spec.id,
                )
        return Ask({"task": "Pick the value of a field from excerpts of one document."}, questions)

    def result(self, given: ExtractInput, answers: Answers) -> ExtractResult:
        fields = {key: _extracted(found, answers.get(key), given) for key, found in self._matches.items()}
        return ExtractResult(fields=fields, action=worst(field.action for field in fields.values()))


def _search(spec: FieldSpec, document: str, seconds: float) -> _Matches:
    import regex

    if _unrolled(spec.pattern) > _MAX_UNROLLED:
        raise InputError(
            f"fields.{spec.id}: the pattern repeats over {_MAX_UNROLLED:,} times.", "Use + or *."
        )
    try:
        pattern = regex.compile(spec.pattern, sum({regex.RegexFlag[flag] for flag in spec.flags.upper()}))
    except (regex.error, RecursionError, ValueError) as error:
        raise InputError(f"fields.{spec.id}: the pattern is not valid: {error}.") from None
    found = _Matches()
    try:
        for match in pattern.finditer(document, timeout=seconds, concurrent=True):
            if len(value := match[0]) > SHORT_TEXT:
                found.stopped = f"A match of over {SHORT_TEXT:,} characters was left out."
            elif value and value not in found.spans and len(found.spans) == _MAX_VALUES:
                found.stopped = f"The pattern has over {_MAX_VALUES} different matches. Narrow it."
                break
            elif value and len(spans := found.spans.setdefault(value, [])) < _PLACES:
                spans.append(match.span())
    except (TimeoutError, MemoryError):
        found.stopped = "The pattern ran out of time. Simplify it."
    return found


def _unrolled(pattern: str) -> int:
    """An upper bound on the least counts of nested repeats, multiplied."""
    repeats = re.findall(r"(\)?)\s*\{\s*(\d+)", pattern)
    on_groups = math.prod(int(count) or 1 for group, count in repeats if group)
    return on_groups * max((int(count) or 1 for group, count in repeats if not group), default=1)


def _excerpts(document: str, spans: list[tuple[int, int]]) -> str:
    places = []
    for start, end in spans:
        before, after = document[max(0, start - _SURROUNDINGS) : start], document[end : end + _SURROUNDINGS]
        value = document[start:end]
        bare, marked = f"{before}{value}{after}", f"{before}«{value}»{after}"
        # Marks inside a secret would hide it from redaction.
        alike = re.sub("[«»]", "", redact(marked)) == re.sub("[«»]", "", redact(bare))
        places.append(marked if alike else bare)
    return " … ".join(places)


def _extracted(found: _Matches, answer: Answer | None, given: ExtractInput) -> Extracted:
    if not found.spans and not found.stopped:
        return Extracted(status="not_found", action="auto")
    if answer is None:
        return Extracted(
            status="incomplete", action="review", candidates=tuple(found.spans), reason=found.stopped
        )
    settled = not found.stopped and is_clear_winner(answer, given.auto_accept, given.minimum_margin)
    value = None if answer.choice == "none" else list(found.spans)[int(answer.choice.removeprefix("match_"))]
    start, end = found.spans[value][0] if value else (None, None)
    return Extracted(
        status="incomplete" if found.stopped else "found" if value else "not_found",
        action="auto" if settled else "review",
        value=value,
        start=start,
        end=end,
        probability=rounded(answer.p),
        reason=found.stopped,
    )
