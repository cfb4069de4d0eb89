"""The kernel with a point of the tests' own, which shows that it needs nothing that built-ins alone get."""

import pytest
from msgspec import Struct

from jevk.kernel.effects import Confirm, Continue, Deny, Note, Notice
from jevk.kernel.errors import InputError, Unreachable
from jevk.kernel.events import Prompt, ToolCall, TurnEnd
from jevk.kernel.plugins import Plugins, hookimpl
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.records import TrialRecord
from tests.scripted import Rig, ScriptedJudge


class Words(Subject, frozen=True):
    text: str


class Loud(Verdict, frozen=True):
    loud: bool


class Said(Struct):
    text: str


class Shout(Point[Words, Loud]):
    """Is it shouting?"""

    name = "test.shout"
    events = (ToolCall, TurnEnd)
    effects = (Confirm, Continue)
    asks = (Skill.REASON,)
    clue = Said

    def subject(self, event, history):
        self.kind = Continue if isinstance(event, TurnEnd) else Confirm
        return Words(event.text if isinstance(event, TurnEnd) else event.input["text"])

    def rules(self, subject):
        if subject.text == "crash":
            raise ValueError("secret words")
        return Loud(subject.text.isupper())

    def questions(self, subject, verdict):
        return Ask({"text": subject.text}, {"loud": Noul("Is `text` loud?")})

    def policy(self, subject, verdict, answers):
        p = answers.p("loud")
        return None if 0.2 < p < 0.8 else Loud(p >= 0.8)

    def effect(self, subject, verdict):
        return getattr(self, "kind", Confirm)("Too loud.") if verdict.loud else None

    def watch(self, subject, verdict):
        return Said(subject.text)

    def outcome(self, watch, later):
        return Outcome("regret", "repeated") if getattr(later, "text", "") == watch.clue.text else None


class Plugin:
    @hookimpl
    def jevk_points(self):
        return [Shout]


class Down(ScriptedJudge):
    def ask(self, ask, deadline):
        raise Unreachable("Down.")


def rig(*judges, mode="active", **options):
    return Rig(*judges, mode=mode, plugins=[Plugin()], **options)


def say(text):
    return ToolCall(tool="Say", input={"text": text})


def test_active_applies_the_verdict_and_ties_it_to_its_record():
    kernel = rig()
    (effect,) = kernel.send(say("HEY"))
    (record,) = kernel.verdicts("test.shout")
    assert effect == Confirm(f"Too loud. [jevk verdict {record.id}]")
    assert (record.mode, record.action, record.applied) == ("active", "ask", True)
    assert kernel.kernel.store.recall(record.subject) == "Too loud."


def test_shadow_records_what_would_have_happened_and_hears_the_judge_as_a_trial():
    kernel = rig(ScriptedJudge({"loud": 0.0}), mode="shadow")
    assert kernel.send(say("HEY")) == []
    verdict, trial = kernel.records
    assert (verdict.mode, verdict.action, verdict.applied) == ("shadow", "ask", False)
    assert (trial.of, trial.action, trial.judge, trial.changed) == (verdict.id, "pass", "scripted", True)


def test_off_asks_and_records_nothing():
    judge = ScriptedJudge({"loud": 1.0})
    kernel = rig(judge, mode="off")
    assert (kernel.send(say("HEY")), kernel.records, judge.asked) == ([], [], [])


def test_a_failed_tier_falls_through_and_the_ledger_says_why():
    kernel = rig(Down({}, "first"), ScriptedJudge({"loud": 0.9}, "second"))
    assert kernel.send(say("hey"))
    (record,) = kernel.verdicts("test.shout")
    assert (record.judge, record.fallback, record.probabilities) == ("second", "unreachable", (0.9,))


def test_doubt_goes_to_the_rules_and_never_to_the_next_tier():
    second = ScriptedJudge({"loud": 0.0}, "second")
    assert rig(ScriptedJudge({"loud": 0.5}), second).send(say("HEY"))
    assert second.asked == []


@pytest.mark.lesson(35)
@pytest.mark.parametrize("nonsense", [1.5, float("nan"), None])
def test_nonsense_from_any_plugin_judge_leaves_the_rules_verdict(nonsense):
    kernel = rig(ScriptedJudge({"loud": nonsense}))
    assert kernel.send(say("HEY"))
    assert kernel.verdicts("test.shout")[0].fallback == "bad_answer"


def test_a_judge_on_trial_is_recorded_but_not_obeyed_until_promoted(configure):
    judge = ScriptedJudge({"loud": 0.0}, on_trial=True)
    kernel = rig(judge)
    assert kernel.send(say("HEY"))
    assert [record.action for record in kernel.records if isinstance(record, TrialRecord)] == ["pass"]
    configure("points:\n  test.shout: {promoted: [scripted]}")
    assert rig(judge).send(say("HEY")) == []


@pytest.mark.lesson(20)
def test_a_host_that_cannot_ask_gets_an_explained_denial():
    (effect,) = rig(honours=(Deny, Note)).send(say("HEY"))
    assert isinstance(effect, Deny) and "Ask the user" in effect.text


@pytest.mark.lesson(21)
def test_a_turn_is_pushed_back_once_a_request_whatever_the_host_counts():
    kernel = rig()
    assert kernel.send(Prompt(text="Go."), TurnEnd(text="DONE"))
    assert kernel.send(say("hey"), TurnEnd(text="DONE")) == []
    assert kernel.send(TurnEnd(text="DONE", agent="helper"))
    assert kernel.send(Prompt(text="Again."), TurnEnd(text="DONE", continued=True)) == []
    assert kernel.send(TurnEnd(text="DONE"))


@pytest.mark.lesson(21)
def test_a_point_that_raises_blocks_nothing_and_its_message_is_not_kept():
    kernel = rig()
    assert kernel.send(TurnEnd(text="crash"), faults=True) == []
    (fault,) = kernel.faults
    assert fault.startswith("test.shout: ValueError") and "secret" not in fault


def test_a_later_event_settles_a_verdict_once():
    kernel = rig()
    kernel.send(say("HEY"), Prompt(text="other"), Prompt(text="HEY"), Prompt(text="HEY"))
    (outcome,) = kernel.outcomes("test.shout")
    assert (outcome.of, outcome.result) == (kernel.verdicts("test.shout")[0].id, "regret")


def test_a_recorders_words_reach_the_user_at_the_next_event():
    class Recorder:
        @hookimpl
        def jevk_recorded(self, record):
            return "Look at this." if getattr(record, "action", "") == "ask" else None

    kernel = Rig(mode="active", plugins=[Plugin(), Recorder()], recording=True)
    kernel.send(say("HEY"))
    assert kernel.send(say("hey")) == [Notice("Look at this.")]
    assert kernel.send(say("hey")) == []


def test_a_call_is_always_active_and_names_the_near_field():
    kernel = rig(mode="off")
    assert kernel.decide("test.shout", text="HEY").loud
    assert kernel.records[0].source == "call"
    with pytest.raises(InputError, match="Did you mean 'text'"):
        kernel.decide("test.shout", txet="HEY")


def test_a_broken_plugin_is_reported_and_cannot_take_a_guards_name():
    class Impostor(Shout):
        name = "tool.risk"

    class Bad:
        @hookimpl
        def jevk_points(self):
            raise RuntimeError("oops")

    class Greedy:
        @hookimpl(trylast=True)
        def jevk_points(self):
            yield Impostor

    plugins = Plugins(Bad(), Greedy(), Plugin())
    assert plugins.points["tool.risk"].guard and "test.shout" in plugins.points
    assert ["oops" in plugins.problems[0], "taken" in plugins.problems[1]] == [True, True]
