"""Outputs with the lines that must survive: how many do, and in what share of the bytes?"""

from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any

from msgspec import Struct

from jevk.kernel.errors import InputError
from jevk.kernel.exam import Exam, Marks
from jevk.kernel.support.validation import convert
from jevk.points._shared.omission.markers import size
from jevk.points.admission.point import Output, View

_TAIL_SHARE = 0.1


class Case(Struct, frozen=True):
    subject: Output
    needed: list[str]


class AdmissionExam(Exam[Case, Output, View]):
    baseline_name = "last 10%"

    def cases(self, row: Mapping[str, Any]) -> Iterable[Case]:
        subject = convert({key: row[key] for key in Output.__struct_fields__ if key in row}, Output)
        lines = subject.output.split("\n")
        needed = convert(row.get("needed", []), list[int], "needed")
        if not needed or not all(1 <= number <= len(lines) for number in needed):
            raise InputError(f"`needed` must list line numbers of `output`, from 1 to {len(lines)}.")
        return [Case(subject, [lines[number - 1] for number in needed])]

    def subject(self, case: Case) -> Output:
        return case.subject

    def baseline(self, subject: Output) -> View:
        lines, budget = subject.output.split("\n"), _TAIL_SHARE * size(subject.output)
        count = sum(total <= budget for total in accumulate(size(line) + 1 for line in reversed(lines)))
        return View(text="\n".join(lines[len(lines) - count :]))

    def mark(self, case: Case, verdict: View) -> Marks:
        shown = set(verdict.text.split("\n"))
        lost = [line for line in case.needed if line not in shown]
        measures = {
            "needed lines kept": 1 - len(lost) / len(case.needed),
            "cases with every needed line": float(not lost),
            "bytes kept": size(verdict.text) / (size(case.subject.output) or 1),
        }
        remark = f"lost {len(lost)} of {len(case.needed)}, first: {lost[0]}" if lost else ""
        return Marks(measures, len(lost) / len(case.needed), remark)
