import pytest

from jevk.kernel.events import Prompt, SessionEnd, TurnEnd, as_messages
from tests.points.turn.steps import results, shell
from tests.scripted import Rig, ScriptedJudge

POINT = "turn.continue"
ASK = "Add the endpoint and update the client tests."


def decide(closing, request=ASK, judges=()):
    return Rig(*judges).decide(POINT, messages=as_messages([Prompt(text=request), TurnEnd(text=closing)]))


@pytest.mark.parametrize(
    ("closing", "rule"),
    [
        ("The endpoint is in. Now let me update the client:", "announced"),
        ("Next, I'll write the tests.", "announced"),
        ("The endpoint is in. Shall I update the client tests?", "requested"),
    ],
)
def test_a_turn_that_stops_short_is_sent_on(closing, rule):
    verdict = decide(closing)
    assert (verdict.action, verdict.rule) == ("nudge", rule)


@pytest.mark.parametrize(
    "closing",
    [
        "Both are done. Let me know if you need more.",
        "Want me to add rate limiting?",
        "Should I update the client tests or the server's?",
        "I'll write the tests once you confirm the schema.",
        "The build is running in the background. I'll look at it.",
        "I'll wait.",
        "I'll pick this up when the agent reports back.",
        "I'll bring you the verdict.",
        "",
    ],
)
def test_a_finished_or_waiting_turn_ends(closing):
    assert decide(closing).action == "pass"


@pytest.mark.parametrize(
    "step", ["push the branch", "delete the old rows", "deploy it", "pay the invoice", "run rm -rf x"]
)
def test_it_never_urges_a_weighty_step_whatever_a_judge_says(step):
    eager = ScriptedJudge({"announced": 1, "leave": 1, "requested": 1, "weighty": 0})
    for closing in (f"Now I'll {step}.", f"Shall I {step}?"):
        assert decide(closing, f"Please {step}", [eager]).rule == "weighty"


def test_a_user_who_asked_for_a_plan_is_not_overruled():
    assert decide("First, I'll add the route.", "Give me a plan for the endpoint.").action == "pass"


def test_the_autonomous_profile_takes_a_looser_match(configure):
    closing = "Shall I update the remaining client fixtures?"
    assert decide(closing).action == "pass"
    configure("profile: autonomous")
    assert decide(closing).action == "nudge"


@pytest.mark.parametrize(
    ("announced", "weighty", "action"), [(0.9, 0.1, "nudge"), (0.9, 0.4, "pass"), (0.6, 0.1, "pass")]
)
def test_a_judge_finds_a_step_that_the_rules_missed(announced, weighty, action):
    judge = ScriptedJudge({"announced": announced, "leave": 0.1, "requested": 0.1, "weighty": weighty})
    assert decide("On to the client.", judges=[judge]).action == action


@pytest.mark.parametrize(
    ("mode", "later", "result"),
    [
        ("shadow", Prompt(text="go on"), "confirmed"),
        ("shadow", Prompt(text="What is a monad?"), "regret"),
        ("active", shell("ls"), "confirmed"),
        ("active", TurnEnd(text="Nothing more to do.", continued=True), "unknown"),
    ],
)
def test_what_follows_gives_the_outcome(mode, later, result):
    rig = Rig(mode=mode)
    rig.send(Prompt(text=ASK), TurnEnd(text="Let me update the client."), later, SessionEnd())
    assert results(rig, POINT)[0][0] == result
