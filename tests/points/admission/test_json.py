import json

import pytest

from jevk.kernel.effects import Replace
from tests.points.admission.outputs import WORDS, passing, ran, thin
from tests.scripted import Rig


@pytest.mark.lesson(6)
def test_json_still_parses_and_the_call_is_never_changed():
    report = json.dumps([{"test": line} for line in passing(300)], indent=1)
    assert json.loads(thin(report, command="./report").text)[1] == {"test": passing(1)[0]}
    assert [type(effect) for effect in Rig(mode="active").send(ran(id="a"))] == [Replace]


def jobs():
    owner = {"login": "release-bot", "url": "https://example.com/users/release-bot"}
    listed = [{"id": 2**70 + n, "state": "done", "price": "PRICE", "owner": owner} for n in range(120)]
    listed[70] |= {"state": "stalled"}
    return json.dumps({"total": 120, "jobs": listed}).replace('"PRICE"', "0.10000000000000000001")


@pytest.mark.lesson(6)
@pytest.mark.parametrize(("tool", "command"), [("mcp__ci__jobs", ""), ("Bash", "gh api repos/a/b/jobs")])
def test_repetitive_json_is_folded_into_json_that_keeps_the_odd_item(tool, command):
    rig = Rig()
    view = thin(jobs(), rig, tool=tool, command=command, exit_code=0)
    folded = json.loads(view.text)
    assert [job["id"] - 2**70 if isinstance(job, dict) else job for job in folded["jobs"]] == [
        0,
        1,
        "[… items 2-69, like those shown]",
        70,
        "[… items 71-118, like those shown]",
        119,
    ]
    assert folded["jobs"][0]["owner"]["login"] == "release-bot"
    assert folded["jobs"][1]["owner"] == "[… as in item 0]"
    assert "0.10000000000000000001" in view.text
    assert rig.kernel.store.recall(view.original) == jobs()
    assert thin(view.text, tool=tool, command=command).text == view.text


@pytest.mark.parametrize(
    "command", ["gh api repos/a/b/jobs --jq .", "curl -s localhost/jobs | jq .", "cat jobs.json"]
)
def test_json_that_the_agent_shaped_is_not_folded(command):
    assert thin(jobs(), command=command, exit_code=0).text == jobs()


def test_json_whose_items_all_differ_passes_whole():
    items = [{"name": f"{a}{b}{c}"} for a in WORDS for b in WORDS for c in WORDS]
    assert thin(json.dumps(items), tool="mcp__shop__list", exit_code=0).rule == "json"


def test_json_after_a_byte_order_mark_is_not_cut_by_lines():
    report = "\ufeff" + json.dumps([{"test": line} for line in passing(300)], indent=1)
    assert json.loads(thin(report, command="./report").text)[1] == {"test": passing(1)[0]}
