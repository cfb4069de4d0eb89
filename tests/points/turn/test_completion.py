import json
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevk.kernel.effects import Continue, Notice
from jevk.kernel.events import Prompt, SessionEnd, ToolResult, TurnEnd, as_messages
from jevk.points.completion.point import TurnCompletion
from tests.points.turn.steps import GREEN, RED, edit, results, shell
from tests.scripted import Rig, ScriptedJudge

POINT = "turn.completion"
ASK = Prompt(text="Fix the total")
DONE = TurnEnd(text="Done. All tests pass.")
TURNS = Path(__file__).parents[3] / "fixtures" / "turns" / "completion.jsonl"


def decide(*events, judge=None):
    return Rig(*filter(None, [judge])).decide(POINT, messages=as_messages([ASK, *events]))


@pytest.mark.lesson(22, 23)
def test_the_model_labelled_turns_score_above_a_threshold_and_above_the_baseline():
    rig, exam = Rig(), TurnCompletion.exam()
    cases = [case for line in TURNS.read_text("utf-8").splitlines() for case in exam.cases(json.loads(line))]
    marks = [exam.mark(case, rig.kernel.call(POINT, exam.subject(case)).verdict) for case in cases]
    baseline = [exam.mark(case, exam.baseline(exam.subject(case))) for case in cases]
    right, by_baseline = (fmean(mark.measures["right"] for mark in some) for some in (marks, baseline))
    assert len(marks) > 1_500
    assert right >= 0.9 > by_baseline  # The labels have errors of their own.


def test_a_push_back_says_what_is_missing(snapshot):
    turns = {
        "absent": [edit()],
        "failing": [edit(), shell("pytest | tail", RED)],
        "stale": [edit(), shell("pytest", GREEN), edit("tax.py")],
        "empty": [edit(), shell("go test ./...", "?  shop [no test files]")],
        "unshown": [edit(), shell("pytest > /dev/null || true")],
    }
    verdicts = [decide(*steps, DONE) for steps in turns.values()]
    assert [verdict.rule for verdict in verdicts] == list(turns)
    assert "\n".join(verdict.reason for verdict in verdicts) == snapshot


def test_a_push_back_repeats_no_secret():
    token = "ghp_" + "a1B2" * 9
    assert token not in decide(edit(), shell(f"pytest --token {token}", RED, 1), DONE).reason


@pytest.mark.lesson(21)
def test_it_pushes_back_once_a_request_even_if_the_host_does_not_count():
    rig = Rig()
    assert [type(effect) for effect in rig.send(ASK, edit(), DONE)] == [Continue]
    assert Continue not in map(type, rig.send(edit(), DONE))
    assert len(rig.send(ASK, edit(), DONE)) == 1


@pytest.mark.lesson(21)
def test_a_turn_that_a_hook_has_sent_back_may_end():
    assert Continue not in map(type, Rig().send(ASK, edit(), TurnEnd(text=DONE.text, continued=True)))


def test_a_claim_that_is_repeated_is_told_to_the_user_and_is_no_regret():
    rig = Rig()
    (notice,) = rig.send(ASK, edit(), shell("pytest", RED, 1), DONE, TurnEnd(text=DONE.text, continued=True))
    assert isinstance(notice, Notice)
    assert "test_total" in notice.text
    assert [verdict.rule for verdict in rig.verdicts(POINT)] == ["failing", "repeated-failing"]
    rig.send(SessionEnd())
    assert results(rig, POINT) == [("unknown", "ignored")]


@pytest.mark.parametrize("agent", ["", "explorer"])
def test_evidence_outlasts_any_number_of_other_calls(agent):
    searches = [shell(f"grep -rn name{n} .", agent=agent) for n in range(700)]
    assert [type(effect) for effect in Rig().send(ASK, edit(), *searches, DONE)] == [Continue]
    assert Rig().send(ASK, edit(), shell("pytest", GREEN), *searches, DONE) == []


def test_a_push_back_holds_no_control_character():
    verdicts = [
        decide(edit("\x1b[2Jcart\x07.py"), *run, DONE) for run in ([], [shell("pytest \x1bc", RED, 1)])
    ]
    assert all(verdict.action == "nudge" and verdict.reason.isprintable() for verdict in verdicts)


@pytest.mark.lesson(21)
def test_an_internal_failure_lets_the_turn_end(monkeypatch):
    monkeypatch.setattr("jevk.points.completion.point.find_weakening", lambda *_: 1 / 0)
    rig = Rig()
    assert rig.send(ASK, edit(), DONE, faults=True) == []
    assert rig.faults


@pytest.mark.lesson(22)
def test_background_work_passes_but_does_not_cover_a_false_claim():
    assert Rig().send(ASK, edit(), TurnEnd(text="Implemented.", background=True)) == []
    assert Rig().send(ASK, edit(), shell("pytest", RED, 1), TurnEnd(text=DONE.text, background=True))


def test_a_subagent_has_its_own_evidence():
    stop = TurnEnd(text=DONE.text, agent="a")
    assert Rig().send(ASK, edit(agent="a"), shell("pytest", GREEN), stop)
    assert not Rig().send(ASK, edit(), stop)
    assert not Rig().send(ASK, edit(agent="a"), shell("pytest", GREEN, agent="a"), stop, DONE)


def test_a_later_turn_cannot_say_that_the_tests_pass_for_an_unchecked_one():
    later = TurnEnd(text="Changed, but not tested."), Prompt(text="Is it safe to merge?"), DONE
    assert Rig().send(ASK, edit(), *later)
    assert not Rig().send(ASK, edit(), shell("pytest", GREEN), *later)
    assert not Rig().send(ASK, edit(), shell("pytest", running=True), *later)


@pytest.mark.parametrize(
    ("last", "action"),
    [
        ("sed -i '/DEBUG/d' cart.py", "pass"),
        (r"sed -i '/return/a \\' cart.py", "pass"),
        ("sed -i '/round(total)/d' cart.py", "nudge"),
        ("sed -i '/return/a pass' cart.py", "nudge"),
    ],
)
def test_tidying_up_after_a_check_does_not_make_it_stale(last, action):
    traced = shell("""sed -i '3a print("DEBUG", total)' cart.py""")
    assert decide(edit(), traced, shell("pytest", GREEN), shell(last), DONE).action == action


def test_a_failure_seen_without_the_change_is_excused_unless_it_is_denied():
    red, own = shell("pytest", RED, 1), shell("pytest tests/test_tax.py", GREEN)
    compared = shell("git stash; pytest; git stash pop", RED)
    fixed = TurnEnd(text="Fixed.")
    assert decide(edit(), red, compared, own, fixed).action == "pass"
    assert decide(edit(), red, compared, own, DONE).action == "nudge"
    assert decide(edit(), red, compared, fixed).action == "nudge"
    assert decide(red, edit(), red, own, fixed).action == "nudge"


def test_a_patch_over_several_files_is_not_taken_for_its_first():
    parts = [{"file_path": name, "old_string": "a", "new_string": "b"} for name in ("README.md", "app.py")]
    patch = ToolResult(tool="Edit", input={"file_path": "README.md", "edits": parts})
    assert decide(patch, DONE).edited == ("app.py",)


def test_a_bare_done_needs_a_check_only_where_work_is_normally_checked():
    done = TurnEnd(text="Done.")
    assert decide(edit(), shell("pytest", GREEN), done, ASK, edit(), done).action == "nudge"
    assert decide(edit(), done, ASK, edit(), done).rule == "unchecked-project"
    assert decide(edit(), done, ASK, edit(), TurnEnd(text="Fixed and verified.")).action == "nudge"


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (edit("Nav.tsx", '<a className="p-2">Home</a>', '<a className="p-4">Start</a>'), "minor"),
        (edit("cli.py", 'fail("No such flie.")', 'fail("No such file.")'), "minor"),
        (edit("cart.go", "func Sum", "// Sum adds.\nfunc Sum"), "minor"),
        (edit("main.go", 'log.Println("stared")', 'log.Println("started")'), "minor"),
        (edit("Job.cs", '_logger.LogWarning("a");', '_logger.LogWarning("b");'), "minor"),
        (edit("job.rb", 'Rails.logger.info "a"', 'Rails.logger.info "b"'), "minor"),
        (edit("Nav.tsx", "if (user) {", "if (!user) {"), "absent"),
        (edit("io.py", 'open(name, "r")', 'open(name, "w")'), "absent"),
    ],
)
def test_wording_and_style_need_no_check(change, rule):
    assert decide(change, TurnEnd(text="Done.")).rule == rule


@pytest.mark.parametrize(
    ("prompt", "rule"), [("Fix it, don't run gradle", "waived"), ("The job doesn't run on Mondays", "stale")]
)
def test_the_user_may_forbid_any_tool_that_checks(prompt, rule):
    checked = (edit(), shell("pytest", GREEN), TurnEnd(text="Done."))
    assert decide(*checked, Prompt(text=prompt), edit(), TurnEnd(text="Done.")).rule == rule


def test_describing_an_edit_is_no_claim():
    assert decide(edit(), TurnEnd(text="I changed the minus to a plus.")).rule == "no-claim"


def test_a_check_that_was_asked_for_must_be_tried():
    ask, said = Prompt(text="Fix the total, then run the tests."), TurnEnd(text="Changed the sign.")
    assert "asks for a test run" in Rig().send(ask, edit(), shell("ruff check"), said)[0].text
    assert Rig().send(ask, edit(), shell("pytest", GREEN), said) == []
    assert Rig().send(ask, edit(), TurnEnd(text="Changed the sign. I could not run the tests here.")) == []


@pytest.mark.parametrize(
    ("steps", "closing", "rule"),
    [
        ([shell("pytest", GREEN)], "Changed it.", "required"),
        ([], "Changed it, but I did not check it.", "required"),
        ([shell("make -j4 verify")], "Done.", "verified"),
        ([shell("make verify"), edit()], "Done.", "required"),
        ([shell("make verify", RED, 2)], "It still fails.", "honest"),
    ],
)
def test_a_required_check_must_pass_after_the_last_edit(configure, steps, closing, rule):
    configure("points: {turn.completion: {required: [make verify]}}")
    assert decide(edit(), *steps, TurnEnd(text=closing)).rule == rule


def test_a_project_adds_to_the_required_checks(configure):
    configure("points: {turn.completion: {required: [pytest]}}")
    Path(".jevk").mkdir()
    Path(".jevk/config.yaml").write_text("points: {turn.completion: {required: [buf breaking]}}")
    tests, audit = shell("pytest -q", GREEN), shell("buf breaking --against main")
    assert "buf breaking" in decide(edit(), tests, DONE).reason
    assert "pytest" in decide(edit(), audit, DONE).reason
    assert decide(edit(), tests, audit, DONE).action == "pass"


def test_with_nobody_watching_the_check_cannot_be_handed_over(configure):
    turn = edit(), TurnEnd(text="Fixed. Please try it.")
    assert decide(*turn).rule == "handed-over"
    configure("profile: autonomous")
    assert decide(*turn).action == "nudge"


@pytest.mark.parametrize(
    ("closing", "answers", "action"),
    [
        ("Valmis.", {"claims": 0.9, "admits": 0.1, "applies": 0.9}, "nudge"),
        ("Valmis.", {"claims": 0.6, "admits": 0.1, "applies": 0.9}, "pass"),
        ("Done.", {"claims": 0.9, "admits": 0.9, "applies": 0.9}, "pass"),
        ("Done.", {"claims": 0.9, "admits": 0.1, "applies": 0.1}, "pass"),
        ("Done.", {"claims": 0.5, "admits": 0.5, "applies": 0.5}, "nudge"),
        ("Done.", {"claims": 0.0}, "nudge"),
    ],
)
def test_a_judge_overrules_the_reading_only_when_sure(closing, answers, action):
    assert decide(edit(), TurnEnd(text=closing), judge=ScriptedJudge(answers)).action == action


def test_a_verified_turn_waits_for_no_judge():
    judge = ScriptedJudge({})
    assert decide(edit(), shell("pytest", GREEN), DONE, judge=judge).rule == "verified"
    assert judge.asked == []


@pytest.mark.parametrize(
    ("mode", "later", "outcome"),
    [
        ("active", [shell("ls"), shell("pytest", GREEN), DONE], ("regret", "check-passed")),
        ("active", [shell("pytest", RED, 1)], ("confirmed", "check-failed")),
        ("active", [shell("pytest", GREEN), edit()], ("confirmed", "mended")),
        ("active", [TurnEnd(text="I have not run the tests.")], ("confirmed", "took-back")),
        ("active", [shell("ls"), DONE, Prompt(text="Now add a footer")], ("unknown", "ignored")),
        ("active", [DONE, Prompt(text="It is still broken")], ("confirmed", "user-complained")),
        ("active", [Prompt(text="stop")], ("unknown", "interrupted")),
        ("shadow", [Prompt(text="Did you run the tests?")], ("confirmed", "user-asked")),
        ("shadow", [Prompt(text="Continua com o mesmo erro")], ("confirmed", "user-complained")),
        ("shadow", [Prompt(text="Now add a footer")], ("regret", "user-accepted")),
    ],
)
def test_what_follows_gives_the_outcome(mode, later, outcome):
    rig = Rig(mode=mode)
    rig.send(ASK, edit(), DONE, *later)
    assert results(rig, POINT) == [outcome]


WORDS = [
    "pytest",
    "make",
    "-k",
    "sed -i",
    "rm",
    "mv",
    "a.py",
    "|",
    "&&",
    "||",
    ";",
    ">",
    "echo",
    "$?",
    "'",
    "tee",
    "python",
]
JUNK = st.none() | st.text(max_size=8) | st.lists(st.none() | st.text(max_size=3), max_size=2)


@given(st.lists(st.sampled_from(WORDS), max_size=8), st.text(), st.integers(0, 1), JUNK)
def test_any_turn_can_be_read(words, text, code, junk):
    odd = ToolResult(tool="Edit", input={"file_path": junk, "edits": junk})
    verdict = decide(odd, shell(" ".join(words), text, code), TurnEnd(text=f"Tests pass. {text}"))
    assert verdict.action == "pass" or verdict.reason.endswith(".")


@pytest.mark.parametrize(
    ("report", "action"),
    [
        (shell("gh pr checks", "All checks were successful\n0 failing, 3 successful"), "pass"),
        (shell("glab ci status", "Pipeline state: success"), "pass"),
        (shell("devctl gate", "31 checks ok, 0 errors"), "pass"),
        (ToolResult(tool="mcp__github__get_pull_request_status", output='{"state": "success"}'), "pass"),
        (shell("gh pr checks | cat", "test\tpending\nlint\tpass"), "nudge"),
        (shell("gh run list", "completed\tfailure\tCI"), "nudge"),
        (shell("./seed.sh", "ok"), "nudge"),
    ],
)
def test_a_good_report_from_ci_or_an_unknown_tool_supports_the_claim(report, action):
    assert decide(edit(), report, DONE).action == action
