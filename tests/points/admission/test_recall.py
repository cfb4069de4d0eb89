import re

import pytest

from tests.points.admission.outputs import POINT, RED, ran, thin
from tests.scripted import Rig


@pytest.mark.lesson(4)
def test_any_gap_can_be_recalled_and_is_not_thinned_again(jevk):
    view = thin(RED)
    first, last = view.gaps[0]
    command = f"jevk recall {view.original} {first}-{last}"
    recalled = jevk(*command.split()[1:]).stdout
    assert recalled == "\n".join(RED.split("\n")[first - 1 : last]) + "\n"
    assert thin(recalled, command=command).text == recalled


@pytest.mark.lesson(4)
def test_nothing_is_thinned_that_cannot_be_stored(home):
    home.mkdir()
    (home / "store").write_text("in the way")
    view = thin(RED)
    assert (view.text, view.rule) == (RED, "not-stored")


def test_a_store_full_of_originals_in_use_stops_the_thinning(configure):
    configure("store: {megabytes: 1}")
    rig = Rig(mode="active")
    logs = [f"run {number}\n{RED * 5}" for number in range(12)]
    effects = [rig.send(ran(f"pytest -v part{number}", log)) for number, log in enumerate(logs)]
    assert effects[0] and not effects[-1]
    assert rig.verdicts(POINT)[-1].rule == "not-stored"
    for log, views in zip(logs, effects, strict=True):
        for view in views:
            assert rig.kernel.store.recall(re.search(r"jevk recall (\w+)", view.text)[1]) == log
