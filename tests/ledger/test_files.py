import fcntl
import json
import os
import resource
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jevk.kernel.dispatch import dispatch
from jevk.kernel.effects import Replace
from jevk.kernel.events import ToolResult
from jevk.kernel.session import Session
from jevk.kernel.settings import LedgerSettings
from jevk.ledger.doctor import findings
from jevk.ledger.reader import Ledger
from jevk.ledger.retention import expire
from jevk.ledger.summary import summarise
from jevk.ledger.writer import append


def counts(kernel):
    summary = summarise(kernel())
    return summary.points["test.thin"].verdicts, summary.damaged, summary.newer


def age(path, days):
    old = path.rename(path.with_name(f"0-{os.urandom(2).hex()}.ndjson"))
    os.utime(old, (time.time() - days * 86_400,) * 2)
    return old


def test_many_writers_lose_nothing_and_only_verdicts_have_a_mode(cli, history, home):
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda _: history(5, "regret"), range(80)))
    history(1, of=made[0], judge="local")
    cli("ledger", "label", made[0][0].id, "confirmed")
    cli("promote", "thin", "--force")
    files = list((home / "ledger").glob("*.ndjson"))
    lines = [json.loads(line) for path in files for line in path.read_text().splitlines()]
    assert len(lines) == 803
    assert {line["kind"] for line in lines if "mode" in line} == {"verdict"}
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}


@pytest.mark.parametrize(
    ("junk", "damaged", "newer"),
    [
        (b'{"kind":"verdict","v":1,"id":"ab', 1, 0),
        (b'{"kind":"verdict","v":1,"saved":', 1, 0),
        (b"\0\0\xff\xfe", 1, 0),
        (b'{"x":' + b"[" * 100_000, 1, 0),
        (b"[1]\n\r\n  \n7\n", 2, 0),
        (b'{"kind":"verdict","v":1,"id":"a","at":1e300,"point":"test.thin"}', 1, 0),
        (b'{"kind":"verdict","v":2,"id":7,"at":"noon","point":"test.thin"}', 0, 1),
        (b'{"kind":"omen","v":1,"id":"a","at":1,"point":"test.thin"}', 0, 1),
    ],
    ids=range(8),
)
def test_a_bad_line_costs_no_other(kernel, history, ledger_file, junk, damaged, newer):
    history(3)
    with ledger_file().open("ab") as file:
        file.write(junk)
    history(3)
    assert counts(kernel) == (6, damaged, newer)
    assert [finding.status for finding in findings(kernel())].count("warning") >= 1


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(cut=st.integers(0, 400))
def test_a_kill_at_any_byte_loses_only_that_record(history, ledger_file, home, cut):
    ledger_file().unlink(missing_ok=True)
    history(4)
    whole = ledger_file().read_bytes()[: cut + 1].count(b"\n")
    os.truncate(ledger_file(), cut)
    history(1)
    assert len(list(Ledger(home / "ledger").entries())) == whole + 1


def test_a_file_saved_by_an_editor_reads_the_same(kernel, history, ledger_file):
    history(5000)
    ledger_file().write_bytes(b"\xef\xbb\xbf" + ledger_file().read_bytes().replace(b"\n", b"\r\n").strip())
    assert counts(kernel) == (5000, 0, 0)


def test_a_full_disk_neither_stops_a_verdict_nor_goes_unseen(kernel, history, ledger_file, configure):
    configure("{mode: active, store: {subjects: false}}")
    history(2)
    opened = kernel()
    assert opened.workspace_id
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (ledger_file().stat().st_size + 20, limits[1]))
    try:
        effects = dispatch(opened, ToolResult(tool="Bash", output="x" * 99), (Replace,), Session())
        found = list(findings(opened))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    history(1)
    assert effects == [Replace("x" * 10)]
    assert [finding.status for finding in found] == ["broken"]
    assert counts(kernel) == (3, 1, 0)


def test_a_suspended_writer_holds_nobody_up(kernel, history, ledger_file):
    history(1)
    with ledger_file().open("ab") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        history(1)
    assert counts(kernel) == (2, 0, 0)


def test_doctor_names_what_is_wrong(kernel, history, ledger_file):
    history(3, fallback="timeout")
    ledger_file().chmod(0o644)
    details = " ".join(finding.detail for finding in findings(kernel()) if finding.status == "warning")
    assert "open to other users" in details
    assert "3 of 3 times lately (timeout 3)" in details
    ledger_file().unlink()
    ledger_file().mkdir()
    assert [finding.status for finding in findings(kernel())] == ["broken"]


def test_the_ledger_stays_within_its_size(history, home):
    folder, batch = home / "ledger", history(200)
    for _ in range(100):
        if append(folder, batch, megabytes=1):
            expire(folder, LedgerSettings(megabytes=1))
    assert 600_000 < sum(path.stat().st_size for path in folder.iterdir()) < 1_050_000


def test_expiry_keeps_the_evidence_behind_a_promotion(cli, kernel, history, ledger_file, home):
    history(500, action="pass")
    history(80, "confirmed")
    history(9, "confirmed", point="test.guard")
    cli("promote", "thin")
    old = age(ledger_file(), days=200)
    for _ in range(2):
        expire(home / "ledger", LedgerSettings())
    points = summarise(kernel()).points
    assert {name: (each.verdicts, each.confirmed) for name, each in points.items()} == {"test.thin": (80, 80)}
    cli("demote", "thin")
    expire(home / "ledger", LedgerSettings())
    assert not old.exists()


def test_the_first_record_of_a_day_starts_the_upkeep(jevk, history, ledger_file):
    history(1)
    old = age(ledger_file(), days=200)
    assert jevk("call", "tool.risk", input='{"command": "ls"}').returncode == 0
    assert not old.exists()


def test_purge_leaves_the_users_files_and_no_trace(jevk, configure, home):
    configure("# mine\nmode: active\n")
    (home / "recipes").mkdir()
    (home / "recipes/mine.txt").write_text("mine")
    call = {"tool_name": "Bash", "tool_input": {"command": "git reset --hard # needle"}, "session_id": "s"}
    jevk("hook", "claude-code", input=json.dumps(call | {"hook_event_name": "PreToolUse"}))
    assert list((home / "ledger").iterdir())
    assert jevk("ledger", "purge", "--yes").returncode == 0
    left = {str(path.relative_to(home)) for path in home.rglob("*")}
    assert left == {"config.yaml", "digest.key", "recipes", "recipes/mine.txt"}
