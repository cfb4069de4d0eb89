import pytest

from jevk.kernel.errors import InputError, NoJudge
from jevk.points.items import MAX_ITEMS, Judged, JudgeItems, Sorted
from tests.scripted import Rig, ScriptedJudge

P = {"maybe": 0.5, "never": 0.05, "surely": 0.95}


def judged(items, **subject):
    judge = ScriptedJudge(lambda _, question: P.get(question.item))
    return Rig(judge).decide("judge.items", question="Is it so?", items=items, **subject), judge


def test_all_gives_every_item_in_order_with_the_callers_ids():
    verdict, _ = judged(["maybe", {"id": "x", "text": "never"}, {"text": "surely"}], all=True)
    assert verdict.items == (Judged("0", 0.5, "unsure"), Judged("x", 0.05, "no"), Judged("2", 0.95, "yes"))


def test_otherwise_only_those_worth_reading_come_likeliest_first():
    verdict, _ = judged(["maybe", "never", "surely"])
    assert ([item.id for item in verdict.items], verdict.total) == (["2", "0"], 3)


@pytest.mark.lesson(35)
def test_an_unanswered_item_is_unsure_and_has_no_probability():
    verdict, _ = judged(["never", "skipped"])
    assert (verdict.items, verdict.unanswered) == ((Judged("1", None, "unsure"),), 1)


def test_no_judge_is_not_no_match():
    assert judged(["never"])[0].items == judged([])[0].items == ()
    with pytest.raises(NoJudge):
        Rig().decide("judge.items", question="Is it so?", items=["a"])


def test_repeats_are_asked_once_and_blanks_never():
    verdict, judge = judged(["surely", " ", "surely"], all=True)
    assert [item.answer for item in verdict.items] == ["yes", "no", "yes"]
    assert [len(ask.questions) for ask in judge.asked] == [1]


def test_thresholds_are_settings(configure):
    configure("points: {judge.items: {yes_at: 0.4}}")
    assert judged(["maybe"])[0].items[0].answer == "yes"


@pytest.mark.parametrize(
    ("subject", "told"),
    [
        ({"question": " ", "items": ["a"]}, "question"),
        ({"question": "So?", "items": ["a"] * (MAX_ITEMS + 1)}, "over the limit"),
        ({"question": "So?", "items": [{"id": "a", "text": "1"}, {"id": "a", "text": "2"}]}, "id 'a'"),
    ],
)
def test_bad_input_is_named(subject, told):
    with pytest.raises(InputError, match=told):
        Rig().decide("judge.items", **subject)


def test_the_exam_counts_ties_as_half():
    exam = JudgeItems.exam()
    (case,) = exam.cases({"question": "So?", "items": ["a", "b", "c"], "yes": [0], "id": "x"})
    verdict = Sorted(items=(Judged(0, 0.9, "yes"), Judged(1, 0.9, "yes"), Judged(2, 0.1, "no")))
    measures = exam.mark(case, verdict).measures
    assert (measures["AUC"], measures["yes is right"], measures["true items shown"]) == (0.75, 0.5, 1)


def test_a_request_to_write_is_refused():
    with pytest.raises(InputError, match="code or prose"):
        Rig().decide("judge.items", question="Write a poem about this", items=["a"])
