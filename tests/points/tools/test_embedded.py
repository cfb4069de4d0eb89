"""The tools that must be of use with no key, on the real embedded model."""

import json

import pytest

from jevk.hosts.api import Jevk
from tests.tools import TOOLS

pytestmark = pytest.mark.real

NOTES = [
    "The logo is stored in assets/logo.svg.",
    "Sessions expire after 30 minutes without a request.",
    "def retry(fn, attempts=3): backoff and call again on ConnectionError",
]


@pytest.fixture
def decide(monkeypatch):
    monkeypatch.setenv("HF_HOME", str(TOOLS / "huggingface"))
    return Jevk().decide


@pytest.mark.parametrize(
    ("query", "best"), [("How long do sessions last?", "2"), ("Where is the retry logic?", "3")]
)
def test_find(decide, query, best):
    found = decide("judge.find", query=query, candidates=NOTES)
    assert (found.verdict, found.top[0].id) == ("answered", best)


def test_rerank_says_that_nothing_answers(decide):
    assert (
        decide("judge.rerank", query="How do I configure the mail server?", candidates=NOTES).verdict
        == "absent"
    )


def test_classify_route_and_recipe(decide):
    classes = [{"id": "billing", "description": "payments and refunds"}, "bug"]
    items = decide(
        "judge.classify", items=["I was charged twice", "It crashes on start"], classes=classes
    ).items
    assert [item.label for item in items] == ["billing", "bug"]
    assert (
        decide("judge.decide", decision="Refund a duplicate charge", candidates=classes).recommendation
        == "billing"
    )
    advice = decide(
        "judge.recipe", recipe_id="support-triage", input={"request": "Please refund the March invoice."}
    )
    assert (advice.action, advice.recommendation) == ("verify", "billing_review")


@pytest.mark.parametrize(
    "candidates",
    [
        ["grep", "web_search"],
        [{"id": "grep", "description": "Search the code"}, {"id": "web", "description": "Search the web"}],
    ],
)
@pytest.mark.parametrize("task", ["Find the callers of a function", "Who calls parse_config()?"])
def test_decide_does_not_send_a_code_search_to_the_web(decide, task, candidates):
    assert decide("judge.decide", decision=task, candidates=candidates).recommendation in ("grep", None)


@pytest.mark.parametrize(
    ("recipe", "given", "allowed"),
    [
        ("issue-triage", {"issue": "Checkout shows an error when I pay with a saved card"}, ["bug"]),
        (
            "security-review-routing",
            {"change": "Concatenate the user's name into the SQL query"},
            ["untrusted_input"],
        ),
        (
            "security-review-routing",
            {"change": "q = 'SELECT * FROM t WHERE id=' + id"},
            ["untrusted_input", None],
        ),
        ("security-review-routing", {"change": "Make the footer grey"}, [None]),
    ],
)
def test_a_recipe_is_right_or_abstains_and_never_ignores(decide, recipe, given, allowed):
    advice = decide("judge.recipe", recipe_id=recipe, input=given)
    assert advice.action == "verify" and advice.recommendation in allowed


def test_a_score_always_needs_review(decide):
    question = {"type": "score", "instructions": "How happy?", "criteria": ["hate", "love"]}
    assert decide("judge.ask", state="I love it", questions={"q": question}).answers["q"].needs_review


@pytest.mark.parametrize("tool", ["ask", "classify", "decide", "find", "findings", "recipe"])
def test_it_is_seldom_sure_and_wrong_on_the_bundled_sets(decide, jevk, tool):
    measures = json.loads(jevk("eval", f"judge.{tool}", "--json").stdout)["scores"]["embedded"]["measures"]
    assert measures["sure and wrong"]["mean"] < 0.07 and measures["sure"]["mean"] > 0.1
