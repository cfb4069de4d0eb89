import pytest

from jevk.kernel.errors import InputError
from jevk.kernel.events import Prompt, SessionEnd, ToolResult, TurnEnd
from jevk.points.admission.point import Admission
from tests.points.admission.outputs import POINT, RED, passing, ran, thin
from tests.scripted import Rig


def edit(text):
    return ToolResult(tool="Edit", input={"file_path": "a.py", "new_string": text})


def outcome(*later, earlier=()):
    rig = Rig(mode="active")
    rig.send(*earlier, ran(id="first"))
    rig.send(*later, SessionEnd())
    first = rig.outcomes(POINT)[0]
    return first.result, first.why, first.spent


@pytest.mark.lesson(11)
def test_a_recall_or_a_rerun_is_regret_and_its_bytes_are_counted():
    recall = ran(f"jevk recall {thin(RED).original} 1-2", "twelve bytes")
    assert outcome(recall) == ("regret", "recalled", 12)
    assert outcome(ran("ls", ""), ran("pytest -v 2>&1 | head -1", passing(1, 99)[0])) == (
        "regret",
        "rerun",
        47,
    )


@pytest.mark.parametrize("change", [edit("x"), ran("sed -i s/a/b/ a.py", ""), Prompt(text="Again")])
def test_a_rerun_after_a_change_is_work_going_on(change):
    assert outcome(change, ran())[0] == "confirmed"


def test_using_what_only_the_dropped_part_held_is_regret():
    name = "test_stock_100"
    assert outcome(edit(name))[:2] == outcome(TurnEnd(text=name))[:2] == ("regret", "name-used")
    assert outcome(edit("test_rounds_half_up"))[0] == "confirmed"
    assert outcome(ran("grep -r stock", name), edit(name))[0] == "confirmed"
    assert outcome(Prompt(text=name), edit(name))[0] == "confirmed"
    assert outcome(edit(name), earlier=[ran("cat a.py", name)])[0] == "confirmed"


def test_a_session_that_just_ends_confirms_nothing():
    assert outcome()[0] == "unknown"


def test_the_exam_counts_whole_lines_and_refuses_a_label_past_the_end():
    exam = Admission.exam()
    [case] = exam.cases({"output": RED, "needed": [100, 407], "id": "x"})
    assert exam.mark(case, thin(RED)).measures["needed lines kept"] == 0.5
    with pytest.raises(InputError, match="from 1 to"):
        exam.cases({"output": "a", "needed": [2]})
