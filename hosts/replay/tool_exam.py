"""Score any tool on cases that give its arguments and the expected fields of its result."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, to_builtins

from jevk.kernel.errors import InputError, nearest
from jevk.kernel.exam import Exam, Marks
from jevk.kernel.point import PointType
from jevk.kernel.support.validation import as_text, convert

# These tools only pass their input to a point, so they are scored as that point.
SCORED_AS = {"judge.reduce": "tool.admission", "judge.compact": "context.compaction"}
# Values by which a tool says that it cannot tell.
_UNDECIDED = ("unknown", "uncertain", "review", "review_required", "partial", "medium")
_SURE = 0.7  # Of a probability, either way. It is the tools' own default band.


class _Row(Struct, frozen=True):
    input: dict[str, Any]
    expect: Annotated[dict[str, str | bool | int | None], Meta(min_length=1)]


class Case(Struct, frozen=True):
    subject: Any
    row: _Row


def bundled_set(name: str) -> Path:
    return Path(__file__).with_name("labelled") / f"{name}.jsonl"


class ToolExam(Exam[Case, Any, Any]):
    baseline_name = ""  # The rules alone are the baseline.

    def __init__(self, tool: PointType) -> None:
        self._tool = tool

    def cases(self, row: Mapping[str, Any]) -> Iterable[Case]:
        given = convert(row, _Row)
        fields = self._tool.verdict_type().__struct_fields__
        for name in (path.partition(".")[0] for path in given.expect):
            if name not in fields:
                raise InputError(
                    f"The result of {self._tool.name} has no {name[:40]!r}.", nearest(name, fields)
                )
        return [Case(convert(given.input, self._tool.subject_type()), given)]

    def subject(self, case: Case) -> Any:
        return case.subject

    def mark(self, case: Case, verdict: Any) -> Marks:
        result = to_builtins(verdict)
        marks = {path: _mark(result, path, expected) for path, expected in case.row.expect.items()}
        right, sure = all(each[0] for each in marks.values()), all(each[1] for each in marks.values())
        measures = {"right": right, "sure": sure, "sure and wrong": sure and not right}
        got = ", ".join(f"{path} is {each[2]}" for path, each in marks.items() if not each[0])
        remark = f"{got} for {as_text(case.row.input)[:200]}"
        return Marks(measures | ({"right when sure": right} if sure else {}), sure and not right, remark)


def _mark(result: Any, path: str, expected: object) -> tuple[bool, bool, object]:
    """Is the value at a path such as `items.0.label` right, is the tool sure of it, and what is it?"""
    holder: Any = {}
    value = result
    for step in path.split("."):
        holder = dict(enumerate(value)) if isinstance(value, list | tuple) else value
        if not isinstance(holder, dict):
            return False, False, None
        value = holder.get(step, holder.get(int(step)) if step.isdecimal() else None)
    doubted = holder.get("needs_review") or holder.get("action") == "review"
    if holder.get("action") == "verify":  # A recipe's answer may have cleared its gate, and only be capped.
        doubted = not holder.get("capped")
    if holder.get("escape_hatch") or (value is None and doubted and expected is None):
        return expected is None and bool(holder.get("probabilities")), bool(holder.get("escape_hatch")), value
    if isinstance(value, float) and isinstance(expected, bool):
        return (value > 0.5) == expected, max(value, 1 - value) >= _SURE and not doubted, value
    if isinstance(value, float):
        return round(value) == expected, not doubted, value
    undecided = value in _UNDECIDED or (value is None and "action" not in holder)
    return value == expected, not (doubted or undecided), value
