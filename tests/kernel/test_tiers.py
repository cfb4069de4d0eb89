import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Answer, Ask, Noul, Skill
from jevk.kernel.tiers import consult
from tests.scripted import ScriptedJudge


def about(items):
    return Ask({}, {str(n): Noul("Is it?", item=item) for n, item in enumerate(items)})


@given(st.lists(st.text(max_size=300), min_size=1, max_size=90), st.integers(1, 20))
def test_every_question_is_asked_once_within_the_judges_limits(items, limit):
    judge = ScriptedJudge(lambda *_: 0.5, items=limit)
    assert len(consult([judge], about(items), Deadline(30))) == len(items)
    assert sum(len(ask.questions) for ask in judge.asked) == len(items)
    for ask in judge.asked:
        assert len(ask.questions) <= 20 and len({each.item for each in ask.questions.values()}) <= limit


def test_requests_run_side_by_side():
    together = threading.Barrier(8, timeout=20)
    judge = ScriptedJudge(lambda *_: together.wait() * 0.0, items=1)
    assert len(consult([judge], about("abcdefgh"), Deadline(30))) == 8


def test_only_what_a_tier_left_open_goes_to_the_next_and_an_unfit_one_is_passed_over():
    unfit = ScriptedJudge({}, "unfit", fit=frozenset({Skill.RANK}))
    second = ScriptedJudge(lambda *_: 0.1, "second")
    answers = consult([unfit, ScriptedJudge({"0": 0.9}), second], about("ab"), Deadline(30))
    assert (answers.p("0"), answers.p("1"), answers.failure.code) == (0.9, 0.1, "bad_answer")
    assert (unfit.asked, list(second.asked[0].questions)) == ([], ["1"])


@pytest.mark.lesson(32)
def test_a_judge_that_ignores_the_deadline_is_left_behind():
    release = threading.Event()
    answers = consult([ScriptedJudge(lambda *_: release.wait() * 1.0)], about("a"), Deadline(0.05))
    release.set()
    assert (answers, answers.failure.code) == ({}, "timeout")


@pytest.mark.parametrize(
    ("kind", "probabilities", "confidence"),
    [
        ("choice", [0.88, 0.12], 0.76),
        ("choice", [0.8, 0.1, 0.1], 0.7),
        ("score", [0, 0.95, 0.05], 0.925),
        ("score", [0.1, 0.1, 0.8], 0.55),
    ],
)
def test_confidence_is_system_ones(kind, probabilities, confidence):
    assert Answer(kind, {str(n): p for n, p in enumerate(probabilities)}).confidence == pytest.approx(
        confidence
    )
