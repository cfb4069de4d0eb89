import csv
import io
import json
import shutil
import time
from pathlib import Path

import pytest

from jevk.hosts.replay.transcripts import SAMPLE
from jevk.kernel.dispatch import dispatch
from jevk.kernel.effects import Replace
from jevk.kernel.events import ToolCall, ToolResult
from jevk.kernel.session import Session
from tests.browser import page_in

HOSTILE = "=1+1 <img src=x onerror=alert(1)>[red]\x1b[2J"
NOON = 1_750_000_000.0


@pytest.fixture(autouse=True)
def utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def week(history, judge):
    for day in range(7):
        facts = {"at": NOON + day * 86_400, "host": "claude-code"}
        verdicts = history(12 + day, "confirmed", saved=4000, **facts)
        history(1, "regret", saved=4000, spent=5000, **facts)
        history(20, action="pass", **facts)
        answer = {"judge": "local", "model": "m1", "tokens": 50, "cost": 0.001, "ms": 180.0, **facts}
        history(10, "confirmed", of=verdicts, probabilities=(0.95,), **answer)
        history(2, "regret" if day < 2 else "confirmed", of=verdicts[10:], probabilities=(0.6,), **answer)
        history(1, "confirmed", point="test.guard", action="ask", applied=True, **facts)


def verdicts(cli, *filters):
    points = json.loads(cli("ledger", "--json", *filters).out)["points"]
    return sum(point["verdicts"] for point in points.values())


def test_the_screen(cli, week, snapshot):
    assert "\n".join(map(str.rstrip, cli("ledger").out.splitlines())) == snapshot


def test_a_busy_ledger_fits_80_columns(cli, history, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for applied in (True, False):
        history(600, "regret", point="context.compaction", saved=123_456, applied=applied)
    history(80, "confirmed")
    lines = cli("ledger").out.splitlines()
    assert max(map(len, lines)) <= 80
    [at] = [number for number, line in enumerate(lines) if line.startswith("context.compaction")]
    assert lines[at].split()[2:] == ["1,200", "1,200", "0", "100%", "(100-100%)", "74.1", "MB"]
    assert lines[at + 1].strip() == "(74.1 MB)"
    assert "$ jevk promote test.thin" in map(str.strip, lines)
    cli("promote", "thin")
    monkeypatch.setenv("COLUMNS", "60")
    assert cli("ledger").out.splitlines()[-1] == " " * 20 + "regrets in 80"


def test_a_handful_of_replayed_outcomes_is_no_rate_and_no_advice(cli, history, configure):
    configure("mode: active")
    for result in ("regret", "confirmed"):
        history(5, result, source="replay", applied=True)
    screen = cli("ledger").out
    assert "5 of 10" in screen
    assert "50%" not in screen and "demote" not in screen


def test_an_empty_ledger_says_how_to_fill_it(cli, home):
    screen = cli("ledger").out
    assert "jevk install" in screen and "replay" not in screen
    (transcripts := Path.home() / ".claude/projects/shop").mkdir(parents=True)
    shutil.copy(SAMPLE, transcripts / "session.jsonl")
    assert "jevk replay --record" in cli("ledger").out
    assert verdicts(cli) == 0
    assert cli("ledger", "report", "--html").code == 0


def test_evidence_is_by_version_and_judge(cli, week):
    rules, local = json.loads(cli("ledger", "--json").out)["points"]["test.thin"]["evidence"]
    assert (rules["verdicts"], rules["differed"], rules["regrets"]) == (252, 112, 7)
    assert (local["judge"], local["tokens"], local["cost"], local["median_ms"]) == ("local", 4200, 0.084, 180)


def test_filters(cli, kernel, history):
    history(1, "regret", host="claude-code", workspace=kernel().workspace_id)
    history(2, "regret", host="codex", at=time.time() - 3 * 86_400)
    history(4, point="test.guard", at=NOON)
    assert verdicts(cli) == 7
    assert verdicts(cli, "--since", "1 Week") == verdicts(cli, "--point", "THIN") == 3
    assert verdicts(cli, "--until", "2025-06-16") == 4
    assert verdicts(cli, "--host", "Claude-Code") == verdicts(cli, "--workspace", ".") == 1
    exported = cli("ledger", "export", "--host", "claude-code").out.splitlines()
    assert [json.loads(line)["kind"] for line in exported] == ["verdict", "outcome"]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["ledger", "--since", "03/04/2026"], "neither an age nor a date"),
        (["ledger", "--host", "claude-cod"], "Did you mean 'claude-code'?"),
        (["ledger", "--point", "thin", "tail"], "Options go after `tail`"),
        (["ledger", "show", "feedface"], "No verdict has the id"),
        (["promote", "judge.recipe"], "is a tool"),
        (["promote", "thin", "--judge", "nobody", "--force"], "asks no judge named 'nobody'"),
    ],
)
def test_bad_input_gets_a_clear_error(cli, arguments, told):
    result = cli(*arguments)
    assert result.code == 2
    assert told in result.err


@pytest.mark.usefixtures("judge")
def test_show_and_tail_explain_a_real_verdict_and_the_ledger_has_no_content(cli, kernel, ledger_file):
    session = Session()
    dispatch(kernel(), ToolResult(tool="Bash", output=HOSTILE), (Replace,), session)
    dispatch(kernel(), ToolCall(tool="Bash", input={"command": "recall"}), (), session)
    line = cli("ledger", "tail", "--regrets").out.splitlines()[0]
    shown = cli("ledger", "show", line.split()[2]).out
    for expected in ("the rules", "the local judge (script-1)", "0.90", "regret (recalled)", "[red]\\x1b[2J"):
        assert expected in shown
    assert "\x1b" not in line + shown
    assert "onerror" not in ledger_file().read_text()


def test_tail_gives_the_last_in_order(cli, history, ledger_file):
    made = history(3)
    ledger_file().rename(ledger_file().with_name("0.ndjson"))
    made += history(2)
    lines = cli("ledger", "tail", "-n", 4, "--json").out.splitlines()
    assert [json.loads(line)["id"] for line in lines] == [each.id for each in made[1:]]


def test_sessions_that_needed_the_user_are_listed(cli, kernel, history):
    subject = kernel().store.keep("It needs a decision.")
    history(1, point="session.followup", action="notice", unsupported=True, subject=subject)
    history(1, point="session.followup", action="pass")
    assert cli("ledger").out.count("It needs a decision.") == 1


def test_stored_text_stays_text(cli, history, ledger_file):
    history(1, "regret", judge=HOSTILE, model="m", probabilities=(0.9,), saved=-5)
    history(1, point=HOSTILE)
    row = next(csv.DictReader(io.StringIO(cli("ledger", "export", "--format", "CSV").out)))
    assert (row["judge"][:5], row["saved"]) == ("'=1+1", "-5")
    assert "\x1b" not in cli("ledger").out + cli("ledger", "--point", "thin").out
    page = cli("ledger", "report", "--html", "-o", "-").out
    assert "&lt;img" in page
    assert "<img" not in page
    assert cli("ledger", "export").out == ledger_file().read_text()
    assert cli("ledger", "export", "-o", ledger_file()).code == 2


@pytest.mark.real
@pytest.mark.parametrize(("scheme", "background"), [("light", "245, 246, 248"), ("dark", "16, 20, 27")])
def test_the_report_draws_every_chart_offline(cli, week, tmp_path, scheme, background):
    path, requests = tmp_path / "report.html", []
    cli("ledger", "report", "--html", path)
    with page_in(scheme) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == f"rgb({background})"
        for chart in ("verdicts", "savings", "regret", "latency", "calibration"):
            assert page.locator(f".{chart} .series :is(.rect, .dot)").first.is_visible()
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert requests == [path.as_uri()]
