import pytest

from jevk.kernel.events import (
    Message,
    Result,
)
from tests.points.compaction.histories import (
    FACT,
    STUB,
    compact,
    exchange,
    history,
    source,
    text_of,
    with_fact,
)
from tests.scripted import Rig, ScriptedJudge


@pytest.mark.lesson(29)
def test_the_focus_and_the_request_keep_what_they_point_at():
    messages = history(*with_fact(FACT))
    assert FACT not in text_of(compact(messages), "notes")
    assert FACT in text_of(compact(messages, focus="gateway timeouts"), "notes")
    assert FACT in text_of(compact([*messages, Message("user", "Now the gateway.")]), "notes")


@pytest.mark.lesson(29)
def test_a_name_seen_in_only_one_result_stays():
    assert "retry_budget_ms" in text_of(compact(history(*with_fact("retry_budget_ms = 4100"))), "notes")


@pytest.mark.lesson(29)
def test_the_users_answer_to_a_question_stays_verbatim():
    answer = source("answer")
    assert text_of(compact(history(*exchange("asked", answer, "AskUserQuestion"))), "asked") == answer


@pytest.mark.lesson(28)
def test_a_run_keeps_the_line_that_backs_a_claim_about_it():
    log = "\n".join([*(f"case {n} ... ok" for n in range(400)), "400 passed in 2.1s", ""])
    text = text_of(compact(history(*exchange("run", log, "Bash", command="pytest"))), "run")
    assert STUB.match(text)
    assert "400 passed in 2.1s" in text


@pytest.mark.parametrize(
    ("tool", "answer", "dead"),
    [("Read", source("new"), True), ("Write", "Written.", True), ("Read", "File unchanged.", False)],
)
def test_a_read_is_dead_once_its_file_is_read_or_written_again(tool, answer, dead):
    old = exchange("old", f"def former_helper():\n{source('old')}", file_path="a.py")
    verdict = compact(history(*old, *exchange("new", answer, tool, file_path="a.py")))
    assert ("former_helper" not in text_of(verdict, "old")) == dead


def test_a_judge_sees_content_and_its_rescue_fits_the_same_budget():
    messages = history(*with_fact(FACT), reads=4)
    plain = compact(messages)
    judge = ScriptedJudge(lambda _, question: "needed" if FACT in question.item else "spare")
    judged = compact(messages, Rig(judge))
    assert FACT not in text_of(plain, "notes")
    assert FACT in text_of(judged, "notes")
    assert judged.reduction == pytest.approx(plain.reduction, abs=0.01)


def kept_of(key, messages, focus=""):
    return text_of(compact(messages, focus=focus), key)


@pytest.mark.lesson(28)
def test_a_failed_run_keeps_its_cause_and_not_the_tests_that_passed():
    passed = [f"tests/test_a.py::test_handles_{chr(97 + n % 26)}{n} PASSED" for n in range(200)]
    output = "\n".join([*passed[:100], "E   assert 7 == 8", *passed[100:], "1 failed, 200 passed"])
    call, _ = exchange("run", "", "Bash", command="pytest -v")
    kept = kept_of("run", history(call, Message("user", "", results=(Result("run", output, True),))))
    assert "E   assert 7 == 8" in kept and kept.count("PASSED") < 20


@pytest.mark.lesson(29)
def test_a_focus_may_name_a_file():
    assert kept_of("m3", history(), "I will edit m3.py next") == source("m3") != kept_of("m3", history())


@pytest.mark.parametrize(
    ("focus", "line"), [("支付网关超时", "支付网关的超时是三十秒"), ("s3 DB", "the DB is on s3")]
)
def test_a_focus_may_have_short_words_or_no_spaces(focus, line):
    messages = history(*exchange("a", f"{source('a')}\n{line}\n{source('b')}"))
    assert line in kept_of("a", messages, focus) and line not in kept_of("a", messages)
