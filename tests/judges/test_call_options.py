"""The `options` of a tool call."""

import pytest

from jevk.hosts import calls
from jevk.kernel.errors import InputError, NoConsent
from tests.judges.asking import KEY, enrol, judge, kernel_with
from tests.judges.server import Server

ITEMS = {"question": "Is this a fix?", "items": ["a fix"]}


def call(options, env=None, **arguments):
    return calls.call(
        kernel_with(**env or {}), "judge.items", ITEMS | arguments | {"options": options}
    ).as_json()


def test_usage_tells_a_cached_answer_from_a_fresh_one(configure):
    with Server(extra={"usage": {"input_tokens": 2_000}}) as server:
        configure(judge(server.url, price=0.5))
        reports = [call({"usage": True, "fresh": fresh})["usage"] for fresh in (False, False, True)]
        assert "usage" not in call({})
    assert all(report.pop("ms") > 0 for report in reports)
    asked = {"requests": 1, "cached": 0, "tokens": 2_000, "cost": 0.001}
    assert reports == [asked, {"requests": 0, "cached": 1, "tokens": 0}, asked]


def test_usage_warns_near_the_judges_limit(configure):
    with Server() as server:
        configure(judge(server.url, characters=1000))
        [warning] = call({"usage": True}, items=["fix " * 200])["usage"]["warnings"]
    assert "of the 1,000 characters" in warning


def test_a_call_picks_among_the_users_own_judges_only(configure, outside):
    configure("judges: {a: {url: 'https://a.example'}, b: {url: 'https://b.example'}}\ntiers: [a]")
    assert call({"judge": "b"})["judge"] == "b"
    with pytest.raises(InputError, match="no judge 'jev'"):
        call({"judge": "jev"}, {"TYPESAFE_API_KEY": KEY})
    assert [request.url.host for request in outside] == ["b.example"]


@pytest.mark.parametrize(
    ("scope", "of_process", "of_call", "text", "leaves"),
    [
        ("internal", "", "restricted", "a fix", False),
        ("public", "", "public", "a fix", True),
        ("public", "", None, "a fix", False),
        ("public", "internal", "public", "a fix", False),
        ("internal", "restrcted", "public", "a fix", False),
        ("public", "", "public", "cat .env", False),
    ],
)
def test_a_class_of_text_never_overrides_a_stricter_one(outside, scope, of_process, of_call, text, leaves):
    enrol(scope)
    try:
        call({"text_class": of_call}, {"TYPESAFE_API_KEY": KEY, "JEVK_TEXT": of_process}, items=[text])
    except NoConsent:
        assert not leaves
    assert bool(outside) == leaves


def test_a_mistyped_option_is_named():
    with pytest.raises(InputError, match="Did you mean 'text_class'"):
        call({"textclass": "restricted"})
