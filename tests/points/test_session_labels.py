import pytest

from jevk.kernel.effects import Notice
from jevk.kernel.events import Prompt, TurnEnd
from jevk.kernel.questions import Skill
from tests.points.turn.steps import results
from tests.scripted import Rig, ScriptedJudge


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Fix the crash on login", "debug"),
        ("Why is the build so slow?", "question"),
        ("Add tests for the parser", "test"),
        ("Add a dark theme", "feature"),
        ("Rename Cart to Basket", "refactor"),
        ("Bonjour tout le monde", "other"),
    ],
)
def test_a_session_is_labelled_once_by_its_first_real_request(text, label):
    rig = Rig(mode="active")
    rig.send(Prompt(text="hi"), Prompt(text=text), Prompt(text="Now review the diff"))
    assert [(record.rule, record.action) for record in rig.verdicts("session.profile")] == [(label, "pass")]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Done. You'll need to run the migration.", "manual-step"),
        ("I don't have access to the bucket.", "blocked"),
        ("Two tests are still failing.", "left-failing"),
        ("Which database do you prefer?", "decision"),
        ("You need to update it. The token was committed in March.", "exposure"),
    ],
)
def test_a_followup_goes_to_the_user_and_not_the_model(text, label):
    rig = Rig(mode="active")
    assert [type(effect) for effect in rig.send(TurnEnd(text=text))] == [Notice]
    assert rig.verdicts("session.followup")[0].rule == label


@pytest.mark.lesson(13)
def test_a_plain_report_and_a_subagents_raise_nothing():
    rig = Rig(mode="active")
    assert rig.send(TurnEnd(text="Done. Want anything else?")) == []
    assert rig.send(TurnEnd(text="I am blocked.", agent="a")) == []


@pytest.mark.parametrize(("p", "label"), [(0.9, "blocked"), (0.6, "none")])
def test_a_judge_relabels_only_when_sure(p, label):
    judge = ScriptedJudge({"label": {"blocked": p, "none": 1 - p}})
    assert Rig(judge).decide("session.followup", text="The door is shut.").label == label


def test_a_judge_that_only_classifies_is_not_asked_what_a_report_leaves_open():
    judge = ScriptedJudge({"label": "left-failing"}, fit=frozenset({Skill.RANK, Skill.CLASSIFY}))
    assert Rig(judge).decide("session.followup", text="Tests pass. No errors remain.").label == "none"


@pytest.mark.parametrize(
    ("reply", "result"), [("I ran the migration", "confirmed"), ("Add a footer", "regret")]
)
def test_the_users_reply_gives_the_outcome(reply, result):
    rig = Rig()
    rig.send(TurnEnd(text="You need to run the migration."), Prompt(text=reply))
    assert results(rig, "session.followup")[0][0] == result
