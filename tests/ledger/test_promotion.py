import json
import shutil

import pytest

from jevk.kernel.dispatch import dispatch
from jevk.kernel.effects import Notice, Replace
from jevk.kernel.events import Prompt, ToolCall, ToolResult
from jevk.kernel.session import Session
from jevk.ledger.doctor import findings
from jevk.ledger.promotion import points_in_shadow, record_eval
from jevk.ledger.reader import Ledger
from jevk.ledger.summary import summarise
from jevk.recipes.catalogue import Catalogue

ANSWERED = {"judge": "local", "model": "m1"}


def work(kernel, command, times=1, honours=(Replace,), **result):
    """Long output and then a command, through the real kernel and ledger. Gives the notices."""
    session, notices = Session(), []
    for _ in range(times):
        dispatch(kernel(), ToolResult(tool="Bash", output="x" * 1000, **result), honours, session)
        dispatch(kernel(), ToolCall(tool="Bash", input={"command": command}), (), session)
        notices += dispatch(kernel(), Prompt(text="go on"), (Notice,), session)
    return [notice.text for notice in notices]


def mode(kernel, point="test.thin"):
    return kernel().site.options[point].mode


def changes(home):
    return [(each.action, each.why) for each in Ledger(home / "ledger").changes()]


def test_evidence_promotes_and_the_users_comments_stay(cli, kernel, history, configure, home):
    configure("# mine\npoints:\n  thin: shadow  # for now\n")
    history(72, "confirmed")
    refusal = cli("promote", "thin")
    assert refusal.code == 1
    assert "needs about 1 more verdict:" in refusal.out
    history(1, "confirmed")
    assert [(each.point, each.ready) for each in points_in_shadow(kernel())] == [("test.thin", True)]
    assert "jevk promote test.thin" in cli("ledger").out
    assert cli("promote", "thin").code == 0
    assert (home / "config.yaml").read_text() == "# mine\npoints:\n  thin: active  # for now\n"
    assert cli("demote", "thin").code == 0
    assert mode(kernel) == "shadow"
    assert changes(home) == [("promote", "earned"), ("demote", "asked")]


@pytest.mark.parametrize(
    "fields",
    [
        {"result": "confirmed", "source": "call"},
        {"result": "confirmed", "version": 1},
        {"result": "confirmed", "unsupported": True},
        {"result": "confirmed", "action": "pass"},
        {"result": "confirmed", **ANSWERED},
        {"result": "unknown"},
        {},
    ],
)
def test_what_is_not_evidence(cli, history, home, fields):
    history(300, **fields)
    assert cli("promote", "thin").code == 1
    assert not (home / "config.yaml").exists()


def test_a_copied_file_adds_no_evidence(cli, history, ledger_file):
    history(40, "confirmed")
    shutil.copy(ledger_file(), ledger_file().with_name("copy.ndjson"))
    assert cli("promote", "thin").code == 1


def test_force_is_recorded_and_an_override_is_named(cli, home, tmp_path):
    (tmp_path / "project/.jevk").mkdir()
    (tmp_path / "project/.jevk/config.yaml").write_text("points: {thin: shadow}")
    assert ".jevk/config.yaml still makes it shadow" in cli("promote", "thin", "--force").out
    assert changes(home) == [("promote", "forced")]
    assert "test.thin promoted (forced)" in cli("ledger").out


def test_a_label_overrules_the_outcome(cli, history):
    history(72, "confirmed")
    [wrongly] = history(1, "regret")
    assert cli("promote", "thin").code == 1
    assert cli("ledger", "label", wrongly.id[:8], "Confirmed").code == 0
    assert cli("promote", "thin").code == 0


def test_a_point_that_never_differs_is_not_worth_having(cli, kernel, history):
    history(100, action="pass")
    history(100, action="pass", point="test.guard")
    assert [(each.point, each.text[:16]) for each in summarise(kernel()).next] == [
        ("test.thin", "not worth having")
    ]
    cli("demote", "thin", "--off")
    assert mode(kernel) == "off"


@pytest.mark.usefixtures("judge")
class TestWithAJudge:
    def test_the_rules_record_does_not_promote_a_judge_that_would_decide(self, cli, history):
        verdicts = history(100, "confirmed")
        assert "the local judge has given none yet" in cli("promote", "thin").out
        history(100, "regret", of=verdicts, **ANSWERED)
        assert "regret is 100%" in cli("promote", "thin").out

    def test_a_good_judge_carries_bad_rules(self, cli, history):
        history(100, "confirmed", of=history(100, "regret"), **ANSWERED)
        assert cli("promote", "thin").code == 0

    def test_the_rules_still_count_where_the_judge_is_not_asked(self, cli, history):
        history(100, "confirmed", of=history(100), **ANSWERED)
        history(20, "regret")
        assert "regret is 17% (20 of 120)" in cli("promote", "thin").out

    def test_a_new_model_starts_afresh(self, cli, history):
        history(100, "confirmed", of=history(100), at=1.0, **ANSWERED)
        history(1, "confirmed", of=history(1), judge="local", model="m2", at=4e9)
        assert cli("promote", "thin").code == 1

    def test_a_judge_that_mostly_fails_is_no_evidence(self, cli, history):
        history(100, "confirmed", of=history(100, "confirmed"), judge="local", fallback="timeout")
        assert "answered only 0 of 100 times (timeout)" in cli("promote", "thin").out

    def test_trials_made_by_the_kernel_are_counted(self, kernel):
        work(kernel, "ls", times=3)
        readiness = summarise(kernel()).points["test.thin"].readiness
        assert (readiness.judge, readiness.confirmed) == ("local", 3)

    @pytest.mark.parametrize(("of_the_stop", "code"), [("regret", 0), ("confirmed", 1)])
    def test_at_a_guard_a_judge_is_right_to_pass_only_needless_stops(
        self, cli, kernel, history, of_the_stop, code
    ):
        stops = history(80, of_the_stop, point="test.guard", action="ask")
        history(80, of=stops, point="test.guard", action="pass", changed=True, **ANSWERED)
        assert cli("promote", "test.guard", "--judge", "local").code == code
        assert kernel().site.options["test.guard"].promoted == ("local",) * (not code)

    def test_regret_sends_a_promoted_judge_back_before_its_point(self, kernel, configure):
        configure("points: {thin: {mode: active, promoted: [local]}}")
        [notice] = work(kernel, "recall", times=5)
        options = kernel().site.options["test.thin"]
        assert "the local judge back on trial" in notice
        assert (options.mode, options.promoted, options.trial) == ("active", (), ("local",))


@pytest.mark.lesson(10)
def test_savings_are_against_what_the_host_would_show_and_can_apply(kernel, configure, history):
    work(kernel, "ls", shown=300)
    configure("mode: active")
    work(kernel, "ls", shown=200)
    work(kernel, "ls", honours=())
    history(1, unsupported=True, saved=5000)
    work(kernel, "recall")
    figures = summarise(kernel()).points["test.thin"]
    assert (figures.would_save, figures.saved) == (300 - 10, (200 - 10) + (1000 - 10) - 1000)
    assert (figures.unsupported, figures.spent) == (1, 1000)


@pytest.mark.lesson(11)
def test_cuts_that_cost_more_than_they_save_are_not_promoted(cli, history):
    history(300, "confirmed", saved=10)
    history(1, "regret", saved=10, spent=9000)
    assert "cost 9,000 bytes, and the cuts saved only 3,010" in cli("promote", "thin").out


@pytest.mark.lesson(11)
def test_regret_undoes_a_promotion_and_tells_the_user_once(cli, kernel, history, home):
    history(1000, "confirmed", at=1.0)
    cli("promote", "thin")
    assert work(kernel, "recall", times=4) == []
    [notice] = work(kernel, "recall", times=3)
    assert "test.thin back in shadow: 5 of its last 5" in notice
    assert mode(kernel) == "shadow"
    assert changes(home)[-1] == ("demote", "regret")
    assert any("test.thin was demoted" in finding.detail for finding in findings(kernel()))
    assert cli("promote", "thin").code == 1, "the old evidence must not earn it again"


def test_doctor_names_the_way_back_from_a_demotion_under_older_rules(cli, kernel, home):
    def advice():
        return [each.fix for each in findings(kernel()) if "older rules" in each.detail]

    demotion = {"kind": "change", "v": 1, "id": "a" * 12, "at": 1.0, "point": "test.thin", "version": 1}
    (home / "ledger").mkdir(parents=True, exist_ok=True)
    (home / "ledger/lasting.ndjson").write_text(
        json.dumps(demotion | {"action": "demote", "why": "regret"}) + "\n"
    )
    [fix] = advice()
    assert cli(*fix.split("`")[1].split()[1:]).code == 0
    assert mode(kernel) == "active" and advice() == []


def test_neither_a_guard_nor_replayed_regret_demotes(cli, kernel, history, configure):
    configure("mode: active")
    stops = history(50, "regret", point="test.guard", applied=True)
    replayed = history(50, "regret", applied=True, source="replay")
    for verdict in (stops[0], replayed[0]):
        cli("ledger", "label", verdict.id, "regret")
    assert (mode(kernel, "test.guard"), mode(kernel)) == ("active", "active")
    assert "50 of 50 stops were needless" in json.loads(cli("ledger", "--json").out)["next"][0]["text"]


def test_a_recipe_is_promoted_by_exams_and_labels(cli, kernel, history):
    site = kernel().site
    recipe = Catalogue(site).find("support-triage").evidence
    for right, rows in ((71, "a file"), (72, "the file with a row more")):
        record_eval(site.home, recipe, "local", right, 0, rows)
    assert cli("promote", "recipe.support-triage").code == 1
    [call] = history(1, point="judge.recipe", source="call", action="pass", rule=recipe, **ANSWERED)
    cli("ledger", "label", call.id, "confirmed")
    assert cli("promote", "recipe.support-triage", "--judge", "other").code == 1
    assert cli("promote", "recipe.support-triage").code == 0
    assert kernel().site.options["judge.recipe"].promoted == (f"{recipe.removeprefix('recipe.')}@local",)
    cli("demote", "recipe.support-triage")
    assert kernel().site.options["judge.recipe"].promoted == ()
