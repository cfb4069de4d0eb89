import re

import pytest

from jevk.kernel.errors import InputError, NotStored, TooLarge, Unreachable
from jevk.kernel.questions import Skill
from tests.points.tools.samples import CALLS, LOG
from tests.scripted import Rig, ScriptedJudge

JUDGED = sorted(
    CALLS.keys() - {f"judge_{name}" for name in ("items", "compact", "reduce", "ledger", "status")}
)


def agreeable(key, question):
    return next(iter(getattr(question, "options", ())), 0) if not hasattr(question, "yes") else 0.9


def down(key, question):
    raise Unreachable("The judge is down.")


def classifier():
    return ScriptedJudge(agreeable, "embedded", fit=frozenset({Skill.RANK, Skill.CLASSIFY}), calibrated=False)


@pytest.mark.parametrize("tool", JUDGED)
def test_without_a_judge_a_tool_says_which_it_needs_and_settles_nothing(tool):
    result = Rig().kernel.call(tool, CALLS[tool]).as_json()
    assert "jevk setup" in result["needs"]
    assert not re.search(r"'(auto|act|appears_complete|low|absent)'", str(result))


@pytest.mark.parametrize("tool", JUDGED)
def test_a_judge_that_fails_is_a_typed_error_with_its_reason_in_the_ledger(tool):
    rig = Rig(ScriptedJudge(down))
    with pytest.raises(Unreachable):
        rig.kernel.call(tool, CALLS[tool])
    assert rig.records[-1].fallback == "unreachable"


@pytest.mark.parametrize(
    ("tool", "changes"),
    [
        ("ask", {}),
        ("find", {}),
        ("rerank", {}),
        ("classify", {}),
        ("findings", {}),
        ("recipe", {}),
        ("decide", {"evidence": "", "requirements": []}),
    ],
)
@pytest.mark.parametrize("first", [[], [ScriptedJudge(down)]])
def test_a_classifier_ranks_and_classifies_alone_or_when_the_first_judge_fails(tool, changes, first):
    judge = classifier()
    result = Rig(*first, judge).decide(f"judge.{tool}", **CALLS[f"judge_{tool}"] | changes)
    assert (result.needs, result.calibrated) == ("", False)
    assert all(question.item for ask in judge.asked for question in ask.questions.values())


@pytest.mark.parametrize("tool", ["judge_verify", "judge_review", "judge_decide"])
def test_a_classifier_is_not_asked_to_reason(tool):
    judge = classifier()
    assert Rig(judge).kernel.call(tool, CALLS[tool]).verdict.needs
    assert not judge.asked


def test_what_rules_establish():
    def ruled(tool, **changes):
        return Rig().decide(f"judge.{tool}", **CALLS[f"judge_{tool}"] | changes)

    claim = ruled("verify", claims=["1,200 rows in 3.5 s"], evidence="1200 rows, 35 s").claims[0]
    assert claim.numbers_not_in_evidence == ("3.5",)
    assert ruled("fields").fields["total"].verbatim
    assert ruled("compare", passage_b="It opens at 9.").relation == "same_fact"
    assert ruled("extract").fields["order"].candidates == ("A-17", "A-12")
    assert (ruled("failure").kind, ruled("failure").changed_files_named) == ("test", ("tests/test_price.py",))
    assert ruled("attempts").status == "likely_stuck"
    assert ruled("change").by_path == {"authentication": ["app/LoginForm.tsx"]}


@pytest.mark.parametrize(
    ("tool", "field"),
    [
        ("verify", "evidence"),
        ("fields", "source_text"),
        ("compare", "passage_a"),
        ("screen", "text"),
        ("decide", "evidence"),
        ("review", "diff"),
        ("gate", "evidence"),
        ("completion", "implementation"),
        ("failure", "failure"),
        ("change", "diff_summary"),
        ("ask", "state"),
    ],
)
def test_oversized_evidence_is_refused_with_the_numbers(tool, field):
    judge = ScriptedJudge(agreeable)
    with pytest.raises(TooLarge, match=r"has 500,\d{3} characters, and the limit is \d00,000"):
        Rig(judge).decide(f"judge.{tool}", **CALLS[f"judge_{tool}"] | {field: "x" * 500_000})
    assert not judge.asked


@pytest.mark.parametrize(
    "words",
    [
        "Write a function that sorts",
        "fix this bug",
        "Please generate tests",
        "Can you explain why?",
        "Summarize it",
        "Implement OAuth login",
    ],
)
def test_a_request_for_code_or_prose_is_refused(words):
    with pytest.raises(InputError, match="code or prose"):
        Rig().decide("judge.ask", state="x", questions={"q": {"instructions": words}})


@pytest.mark.parametrize("words", ["Does this fix the bug?", "Build is green?", "Write access is needed"])
def test_a_question_that_mentions_writing_is_not(words):
    assert Rig().decide("judge.ask", state="x", questions={"q": {"instructions": words}}).needs


@pytest.mark.parametrize(
    ("tool", "changes", "message"),
    [
        (
            "ask",
            {"questions": {"q": {"type": "choice", "instructions": "Which?", "criteria": {"a": ""}}}},
            "2 to 255",
        ),
        ("ask", {"questions": {"q": {"type": "score", "instructions": "How?"}}}, "2 to 10"),
        (
            "ask",
            {"questions": {"q": {"instructions": "Is it?", "criteria": ["a", "b"]}}},
            "`true` and `false`",
        ),
        ("find", {"candidates": [{"id": "2", "text": "a"}, "b"]}, "used twice"),
        ("classify", {"classes": ["a", "a"]}, "used twice"),
        ("verify", {"claim": ["x"]}, "Did you mean 'claims'"),
        ("extract", {"fields": [{"id": "a", "pattern": "("}]}, "not valid"),
        ("extract", {"fields": [{"id": "a", "pattern": "((a{999}){999}){999}"}]}, "repeats"),
        ("completion", {"task": ""}, "empty"),
    ],
)
def test_bad_input_is_named(tool, changes, message):
    with pytest.raises(InputError, match=message):
        Rig().decide(f"judge.{tool}", **CALLS[f"judge_{tool}"] | changes)


def test_a_pattern_that_runs_away_is_stopped_and_the_others_still_run(monkeypatch):
    monkeypatch.setattr("jevk.points.tools.extract._SECONDS", 0.2)
    fields = [{"id": "slow", "pattern": r"(a|aa)+$"}, {"id": "quick", "pattern": "b", "flags": "i"}]
    found = (
        Rig(ScriptedJudge(agreeable)).decide("judge.extract", document="a" * 80 + "B", fields=fields).fields
    )
    assert (found["slow"].status, found["slow"].action, found["quick"].value) == ("incomplete", "review", "B")


def test_too_many_matches_force_a_review_and_none_needs_no_judge():
    judge = ScriptedJudge(agreeable)
    fields = [{"id": "many", "pattern": r"\d+"}, {"id": "none", "pattern": "x"}]
    found = Rig(judge).decide("judge.extract", document=str(list(range(21))), fields=fields).fields
    assert (found["many"].status, found["many"].action, found["none"].status) == (
        "incomplete",
        "review",
        "not_found",
    )
    assert list(judge.asked[0].questions) == ["many"]


@pytest.mark.lesson(4)
def test_what_reduce_and_compact_drop_can_be_recalled():
    rig = Rig()
    reduced = rig.decide("judge.reduce", **CALLS["judge_reduce"])
    assert "cannot find `total`" in reduced.text and reduced.reduction > 0.5
    assert rig.decide("recall", id=reduced.original).text == LOG
    compacted = rig.decide("judge.compact", **CALLS["judge_compact"])
    assert rig.decide("recall", id=compacted.originals["c0"]).text == f"part0\n{LOG}"


def test_recall_pages_through_a_long_original():
    rig = Rig()
    lines = [f"{n} " + "x" * (50_000 if n == 700 else 90) for n in range(1, 1001)]
    original, pages, wanted = rig.kernel.store.keep("\n".join(lines)), [], "2,5-"
    while wanted:
        page = rig.decide("recall", id=original, range=wanted)
        pages, wanted = [*pages, page.text], page.next
    assert len(pages) == 4
    assert "\n".join(pages).split("\n") == [lines[1], *lines[4:]]
    with pytest.raises(NotStored):
        rig.decide("recall", id="0" * 12)
