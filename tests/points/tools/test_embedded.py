"""The tools that must be of use with no key, on the real embedded model."""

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
