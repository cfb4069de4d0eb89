import json
import os
import pty
import signal
import subprocess
from threading import Event

import pytest
from typer.testing import CliRunner

from jevk.hosts.cli.app import build
from jevk.kernel.errors import InputError
from tests.conftest import JEVK
from tests.judges.server import Server


def run(*arguments, input=None):
    return CliRunner().invoke(
        build(arguments[0]), list(map(str, arguments)), input=input, catch_exceptions=False
    )


@pytest.fixture
def judge(monkeypatch):
    with Server(lambda asked: 0.02 if asked.type == "noul" else asked.labels[1]) as server:
        monkeypatch.setenv("SYSTEM_ONE_URL", server.url)
        yield server


def test_list_show_and_selftest():
    assert len(json.loads(run("recipes", "list", "--json").stdout)) == 38
    assert "I was charged twice" in run("recipes", "show", "support-triage").stdout
    tested = run("recipes", "selftest")
    assert tested.exit_code == 0 and "114 of 114" in tested.stdout and "not a model" in tested.stdout


def test_a_new_recipe_works_as_it_is_and_is_never_overwritten():
    run("recipes", "new", "My Recipe", "--project")
    assert "3 of 3" in run("recipes", "selftest", "my-recipe").stdout
    with pytest.raises(InputError, match="already"):
        run("recipes", "new", "my-recipe")


def test_a_live_selftest_asks_the_judge(judge):
    tested = run("recipes", "selftest", "support-triage", "--live")
    assert (tested.exit_code, len(judge.requests)) == (1, 3)
    assert "ambiguous: It passed the gate" in tested.stdout


def test_results_go_to_a_file_while_the_terminal_shows_progress(judge):
    screen, terminal = pty.openpty()
    with os.fdopen(screen), os.fdopen(terminal) as stderr:
        done = subprocess.run(
            [JEVK, "recipes", "run", "support-triage"],
            input=b"id,request\na,Hi\nb,Bye\n",
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=os.environ | {"TERM": "xterm"},
        )
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [[b"a", b"verify"], [b"b", b"verify"]]


def test_ctrl_c_does_not_wait_for_the_judge(monkeypatch, tmp_path):
    asked, released = Event(), Event()

    def hang(_):
        asked.set()
        released.wait()

    (tmp_path / "rows.csv").write_text("request\nHi\n")
    with Server(hang) as server:
        monkeypatch.setenv("SYSTEM_ONE_URL", server.url)
        with subprocess.Popen(
            [JEVK, "recipes", "run", "support-triage", tmp_path / "rows.csv"],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
        ) as process:
            try:
                assert asked.wait(60)
                process.send_signal(signal.SIGINT)
                assert process.wait(10) == 130
            finally:
                released.set()


def test_a_batch_keeps_its_order_and_a_bad_row_fails_alone(judge):
    ran = run("recipes", "run", "support-triage", "--json", input="id,request\na,Hi\nb,\nc,Bye\n")
    results = [json.loads(line) for line in ran.stdout.splitlines()]
    assert [(each["id"], each.get("recommendation")) for each in results] == [
        ("a", "billing_review"),
        ("b", None),
        ("c", "billing_review"),
    ]
    assert ran.exit_code == 1 and "Missing input" in results[1]["error"]["message"]


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(judge):
    rows = "id,request\n=1+1\x1b[2J,Hi\n"
    assert "2,'=1+1\\x1b[2J,verify" in run("recipes", "run", "support-triage", "--csv", input=rows).stdout
    assert "\x1b" not in run("recipes", "run", "support-triage", input=rows).stdout


@pytest.mark.parametrize(("wrong", "action"), [(0, "act"), (10, "verify")])
def test_evidence_from_eval_lets_promote_lift_the_cap(judge, tmp_path, wrong, action):
    labelled = tmp_path / "labelled.csv"
    rows = [f"Request {n},{'sales' if n < wrong else 'Billing review'}" for n in range(80)]
    labelled.write_text("\n".join(["request,expect", *rows, *rows]))
    assert run("promote", "recipe.support-triage").exit_code == 1
    assert f"{80 - wrong} right, {wrong} wrong" in run("eval", "recipe.support-triage", labelled).stdout
    run("promote", "recipe.support-triage")
    assert run("recipes", "run", "support-triage", "request=Hi").stdout.startswith(
        f"{action}: billing_review"
    )


def test_eval_refuses_a_label_that_the_recipe_never_gives(judge, tmp_path):
    (tmp_path / "rows.csv").write_text("claim,evidence,expect\na,b,TRUE\nc,d,suported\n")
    with pytest.raises(InputError, match=r"line 3: .* Did you mean 'supported'"):
        run("eval", "recipe.claim-verification", tmp_path / "rows.csv")
    assert not judge.requests


def test_a_long_cell_fails_only_its_row(judge):
    ran = run("recipes", "run", "support-triage", "--json", input=f"request\nHi\n{'x ' * 100_000}\nBye\n")
    codes = [json.loads(line).get("error", {}).get("code") for line in ran.stdout.splitlines()]
    assert codes == [None, "too_large", None]


def test_the_ledger_shows_a_runs_recipe_and_label_but_not_its_input(judge, jevk):
    receipt = json.loads(run("recipes", "run", "support-triage", "request=Zebra", "--json").stdout)["receipt"]
    shown = jevk("ledger", "show", receipt).stdout
    assert "support-triage: billing_review" in shown and "Zebra" not in shown
