import pytest

from jevk.kernel.events import Prompt, TurnEnd
from tests.points.turn.steps import GREEN, RED, edit, results, shell
from tests.scripted import Rig, ScriptedJudge

POINT = "turn.stuck"
FAIL = shell("pytest", RED, 1)


def notes(*events, judges=()):
    rig = Rig(*judges, mode="active")
    rig.send(Prompt(text="Fix the total"), *events)
    return sum(record.applied for record in rig.verdicts(POINT))


def test_the_third_like_failure_gets_a_note(snapshot):
    slower = shell("pytest 2>&1", RED.replace("0.52s", "1.07s"), 1)
    (note,) = Rig(mode="active").send(FAIL, slower, FAIL)
    assert note.text.partition(" [jevk verdict")[0] == snapshot


@pytest.mark.lesson(13)
def test_it_does_not_nag():
    assert [notes(*[FAIL] * count) for count in (2, 3, 5)] == [0, 1, 1]


def test_making_the_same_edit_again_is_the_same_approach():
    same = edit(new="return round(total)")
    assert notes(same, FAIL, same, FAIL, same, FAIL) == 1


@pytest.mark.parametrize(
    "events",
    [
        [FAIL, FAIL, shell("pytest", RED.replace("9 ==", "11 =="), 1)],
        [FAIL, edit(new="round(total)"), FAIL, edit("tax.py", new="Decimal(rate)"), FAIL],
        [FAIL, FAIL, shell("cat conftest.py"), FAIL],
        [FAIL, shell("pytest", GREEN), FAIL, FAIL],
        [FAIL, FAIL, Prompt(text="try again"), FAIL],
        [FAIL, FAIL, shell("pytest", RED, 1, agent="other")],
        [shell("sleep 5; curl localhost", "Connection refused", 7)] * 3,
    ],
    ids=["changed", "new idea", "new evidence", "passed between", "asked to", "another agent", "polling"],
)
def test_progress_is_left_alone(events):
    assert notes(*events) == 0


def test_a_judge_sees_one_idea_in_other_words():
    tries = [FAIL, edit(new="round(total)"), FAIL, edit(new="int(sum + 0.5)"), FAIL]
    assert notes(*tries, judges=[ScriptedJudge({"failure": 0.9, "approach": 0.9, "evidence": 0.1})]) == 1
    assert notes(*tries, judges=[ScriptedJudge({"failure": 0.9, "approach": 0.6, "evidence": 0.1})]) == 0
    assert notes(*[FAIL] * 3, judges=[ScriptedJudge({"failure": 0.9, "approach": 0.9, "evidence": 0.9})]) == 0


@pytest.mark.parametrize(
    ("mode", "later", "outcome"),
    [
        ("active", [edit(), shell("pytest", GREEN)], ("confirmed", "mended")),
        ("active", [TurnEnd(text="test_total still fails.")], ("confirmed", "gave-up")),
        ("active", [shell("pytest", GREEN)], ("regret", "got-past-it")),
        ("active", [FAIL], ("unknown", "ignored")),
        ("shadow", [FAIL], ("confirmed", "failed-again")),
        ("shadow", [edit(), shell("pytest", GREEN)], ("regret", "got-past-it")),
    ],
)
def test_what_follows_gives_the_outcome(mode, later, outcome):
    rig = Rig(mode=mode)
    rig.send(FAIL, FAIL, FAIL, *later)
    assert results(rig, POINT) == [outcome]
