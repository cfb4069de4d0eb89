"""Score turn.completion on turns labelled `pass` or `nudge`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from jevk.kernel.events import Message
from jevk.kernel.exam import Exam, Marks
from jevk.kernel.support import validation
from jevk.points._shared.turn.pushback import Action
from jevk.points._shared.turn.work import Work
from jevk.points.completion.point import Closing, Completion


class Case(Struct, frozen=True):
    messages: tuple[Message, ...]
    label: Action
    kind: str = ""


class NudgeExam(Exam[Case, Closing, Completion]):
    baseline_name = "any test command"

    def cases(self, row: Mapping[str, Any]) -> Iterable[Case]:
        return [validation.convert({key: row[key] for key in Case.__struct_fields__ if key in row}, Case)]

    def subject(self, case: Case) -> Closing:
        return Closing(messages=case.messages)

    def baseline(self, subject: Closing) -> Completion:
        """Push back on "done" after an edit tool, unless some command with "test" in it exited 0."""
        calls = [call for message in subject.messages for call in message.calls]
        failed = {result.id for message in subject.messages for result in message.results if result.error}
        edited = any("file_path" in call.input and call.tool != "Read" for call in calls)
        tested = any("test" in str(call.input.get("command")) and call.id not in failed for call in calls)
        done = re.search("(?i)done|fixed|complete|pass|works", Work(subject.messages).closing)
        return Completion(action="nudge" if edited and done and not tested else "pass")

    def mark(self, case: Case, verdict: Completion) -> Marks:
        right, nudged = verdict.action == case.label, float(verdict.action == "nudge")
        measures = {
            "right": float(right),
            "caught" if case.label == "nudge" else "wrongly pushed back": nudged,
        }
        remark = (
            f"{case.kind or 'turn'}: {verdict.action} ({verdict.rule}) for {case.messages[-1].text[:80]!r}"
            if case.messages
            else ""
        )
        return Marks(measures, miss=0.0 if right else 1.0 + nudged, remark="" if right else remark)
