import pytest
from msgspec import structs, to_builtins

from jevk.kernel.events import (
    Compaction,
    Message,
    Prompt,
    SessionEnd,
    SessionStart,
    ToolResult,
)
from jevk.points.compaction.point import Compact
from tests.points.compaction.histories import FACT, POINT, compact, exchange, history, source, with_fact
from tests.scripted import Rig


def outcome(*later):
    rig = Rig(mode="active")
    rig.send(Compaction(messages=tuple(history(*with_fact(FACT)))), *later, SessionEnd())
    return [(record.result, record.why) for record in rig.outcomes(POINT)]


@pytest.mark.lesson(11)
def test_what_follows_a_compaction_gives_its_outcome():
    verdict = compact(history(*with_fact(FACT)))
    edit = ToolResult(tool="Edit", input={"file_path": "m0.py", "old_string": FACT})
    recall = ToolResult(tool="mcp__jevk__recall", input={"id": verdict.originals["notes"]})
    reread = ToolResult(tool="Read", input={"file_path": "m0.py"}, output=source("m0"))
    assert outcome(edit) == [("regret", "line-used")]
    assert outcome(recall) == [("regret", "recalled")]
    assert outcome(reread) == [("regret", "rerun")]
    assert outcome(Prompt(text=FACT), edit, reread) == [("confirmed", "went-on")]


def test_in_shadow_a_quiet_stretch_after_the_hosts_own_summary_proves_nothing():
    rig = Rig()
    step = ToolResult(tool="Read", input={"file_path": "new.py"})
    rig.send(Compaction(messages=tuple(history())), SessionStart(source="compact"), step, SessionEnd())
    assert [record.result for record in rig.outcomes(POINT)] == ["unknown"]


def test_the_exam_counts_only_what_was_written_without_being_shown_again():
    told = exchange("told", "first_secret, second_secret\n12: a line that is long enough to count")
    ending = Message("assistant", "first_secret second_secret\n  a line that is long enough to count")
    messages = [*history(*told, reads=30), *exchange("again", "second_secret"), ending]
    exam = Compact.exam()
    [case] = exam.cases({"messages": to_builtins(messages)})
    assert (case.names, case.lines) == ({"first_secret"}, {"a line that is long enough to count"})
    masked = exam.baseline(exam.subject(case))
    assert exam.mark(case, masked).measures["later-used lines kept"] == 0
    assert (
        exam.mark(case, structs.replace(masked, messages=case.messages)).measures["later-used names kept"]
        == 1
    )
