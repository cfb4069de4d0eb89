import re

import pytest

from jevk.kernel.events import SessionStart, ToolResult
from tests.points.admission.outputs import POINT, RED, passing, ran
from tests.scripted import Rig


def read(call, text=RED, **fields):
    return ToolResult(id=call, tool="Read", input={"file_path": "log.txt"}, output=text, **fields)


def test_a_repeat_of_an_unchanged_file_is_folded_once_and_can_be_recalled():
    rig = Rig(mode="active")
    [view] = rig.send(read("first"), read("second"))
    assert "the same as the result of `Read log.txt` above" in view.text
    assert rig.kernel.store.recall(re.search(r"jevk recall (\w+)", view.text)[1]) == RED
    assert not rig.send(read("third"))
    assert [(record.result, record.why) for record in rig.outcomes(POINT)] == [("regret", "rerun")]


def test_a_result_that_was_thinned_stands_in_for_no_later_copy():
    rig = Rig(mode="active")
    [view] = rig.send(*(ToolResult(id=call, tool="mcp__ci__job_log", output=RED) for call in "ab"))
    assert "E       assert 2374 == 2375" in view.text


def test_a_long_part_of_a_file_in_view_is_folded_but_a_closer_look_is_not():
    rig = Rig(mode="active")
    long, short = (
        ran("sed -n '51,$p' log.txt", "\n".join(passing(n, 50)), id=str(n), exit_code=0) for n in (200, 25)
    )
    [view] = rig.send(read("whole"), long)
    assert "the same as lines 51-250 of the result of `Read log.txt`" in view.text
    assert not rig.send(short)


@pytest.mark.parametrize(
    "earlier",
    [
        [read("first", RED + "changed")],
        [read("first", agent="helper")],
        [read("first", shown=2000)],
        [read("first"), SessionStart(source="compact")],
        [read("first", at=1.0)],
        [read("first"), *(ran("ls", "", id=str(number)) for number in range(110))],
    ],
    ids=["changed", "another agent's", "cut by the host", "summarised", "long ago", "far back"],
)
def test_a_read_is_not_folded_unless_the_same_text_is_still_in_view(earlier):
    assert not Rig(mode="active").send(*earlier, read("second"))
