"""`judge.fields`: is an extraction true to its source?"""

from typing import Annotated, Any, Literal

from msgspec import Meta

from jevk.kernel.point import Subject
from jevk.kernel.questions import Ask, Noul
from jevk.kernel.support.validation import as_text
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import (
    MAX_EVIDENCE,
    Action,
    NonEmpty,
    Part,
    Tool,
    ToolVerdict,
    check_size,
    rounded,
)

_EMPTY: tuple[Any, ...] = (None, "", [], {})


class FieldsInput(Subject, frozen=True, kw_only=True):
    source_text: NonEmpty
    extraction: Annotated[dict[str, Any], Meta(min_length=1, max_length=200, description="Value by field")]
    threshold: Annotated[
        float, Meta(ge=0.5, le=1, description="Suspect from this p_wrong; ok up to 1 less this")
    ] = 0.7


class CheckedField(Part, frozen=True, kw_only=True):
    status: Literal["ok", "suspect", "unknown"]
    p_wrong: float | None = None
    verbatim: bool | None = None  # Does the value stand in the source as it is written?


class FieldsResult(ToolVerdict, frozen=True, kw_only=True):
    fields: dict[str, CheckedField]
    action: Action


class Fields(Tool[FieldsInput, FieldsResult]):
    """Check each field of a structured extraction against its source: the probability that it is wrong."""

    name = "judge.fields"

    def prepare(self, given: FieldsInput) -> None:
        check_size(MAX_EVIDENCE, "The source with its extraction", given.source_text, given.extraction)

    def questions(self, given: FieldsInput, verdict: FieldsResult) -> Ask:
        return Ask({"source": given.source_text}, {k: _question(k, v) for k, v in given.extraction.items()})

    def result(self, given: FieldsInput, answers: Answers) -> FieldsResult:
        source, fields = _folded(given.source_text), {}
        for name, value in given.extraction.items():
            p = rounded(answers[name].p) if name in answers else None
            suspect = p is not None and p >= given.threshold
            ok = p is not None and p <= rounded(1 - given.threshold)
            literal = type(value) in (str, int, float) and value != ""
            fields[name] = CheckedField(
                status="suspect" if suspect else "ok" if ok else "unknown",
                p_wrong=p,
                verbatim=_folded(as_text(value)) in source if literal else None,
            )
        settled = all(field.status == "ok" for field in fields.values())
        return FieldsResult(fields=fields, action="auto" if settled else "review")


def _question(name: str, value: Any) -> Noul:
    """Under one shared wording, a field that was rightly left empty was measured to score as wrong."""
    if value in _EMPTY:
        return Noul("Does `source` give a value for this field?", item=name)
    return Noul(
        "Is the value of this field wrong, going by `source`?",
        yes="The source gives another value, or none",
        no="The source gives this value, in these or other words",
        item=f"{name}: {as_text(value)}",
    )


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
