"""The real launcher, socket and resident."""

import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from jevk.hosts.resident import command, launcher
from jevk.hosts.resident.freshness import Freshness
from tests.hooks import LOG, about_to_run, decision, edited, fire, ledger, prompt, ran, stop
from tests.judges.server import Server

RISKY = about_to_run("git reset --hard")


def resident_pid(home):
    return int((home / "run" / "kernel.lock").read_text())


def gone(pid):
    status = Path(f"/proc/{pid}/stat")
    for _ in range(500):
        if not status.exists() or " Z " in status.read_text():
            return True
        time.sleep(0.02)
    return False


@pytest.mark.lesson(31)
def test_bad_input_never_blocks_and_doctor_shows_each_failure(jevk):
    huge = json.dumps(ran("make", "x" * 80_000_000)).encode()
    for payload in (b"", b"{nope", b"\xff\xfe\x00", b"[" * 100_000, b"[]", huge, {"hook_event_name": "New"}):
        assert fire(payload) == {}
    assert fire(RISKY, "no-such-host") == {}
    assert decision(fire(RISKY, "claude-code", "--no-such-flag")) == "ask"
    assert jevk("hook").returncode == 0
    report = jevk("doctor").stdout
    for cause in ("Not JSON", "nested too deeply", "32 MB", "'New'", "no-such-host", "--no-such-flag"):
        assert cause in report
    assert "last fired: ToolCall" in report


@pytest.mark.lesson(31)
def test_with_the_package_removed_the_hook_does_not_exit_2(tmp_path):
    moved = [word.replace(str(Path(launcher.__file__).parent), str(tmp_path)) for word in command.launcher()]
    done = subprocess.run([*moved, "claude-code"], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"")


@pytest.mark.lesson(32)
def test_the_warm_path_imports_nothing_but_the_socket():
    fire(RISKY)
    python, *rest = command.launcher()

    def imports(*arguments):
        done = subprocess.run(
            [python, "-X", "importtime", *arguments], input="{}", capture_output=True, text=True
        )
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert Path(python).is_absolute()
    assert imports(*rest, "claude-code") - imports("-I", "-S", "-c", "pass") == {"launcher", "_socket"}


@pytest.mark.lesson(34)
def test_a_long_accented_home_and_a_c_locale_change_nothing(tmp_path, jevk):
    env = {
        "JEVK_HOME": str(tmp_path / ("Zoë's hôme " * 15)),
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    reply = fire(about_to_run("rm -r données/日本語"), env=env)
    assert "données/日本語" in reply["hookSpecificOutput"]["permissionDecisionReason"]
    half_an_emoji = json.dumps(about_to_run("git reset --hard # \ud83d")).encode()
    assert decision(fire(b"\xef\xbb\xbf" + half_an_emoji, env=env)) == "ask"
    assert jevk("stop", env=env).stdout == "Stopped the resident.\n"


def test_each_request_has_its_own_variables_and_the_config_of_that_moment(configure, jevk):
    assert fire(RISKY, env={"JEVK_MODE": "off"}) == {}
    assert decision(fire(RISKY)) == "ask"
    configure("mode: shadow")
    assert fire(RISKY) == {}
    configure("mode: shadow\n  broken: [")
    assert decision(json.loads(jevk("hook", "claude-code", input=json.dumps(RISKY)).stdout)) == "ask"
    doctor = jevk("doctor")
    assert doctor.returncode == 1 and "config.yaml" in doctor.stdout


def test_turn_state_and_the_guard_survive_a_kill_and_its_stale_socket(home):
    fire(prompt("Fix the bug."))
    fire(edited())
    os.kill(killed := resident_pid(home), signal.SIGKILL)
    assert gone(killed) and (home / "run" / launcher.SOCKET).exists()
    assert fire(stop())["decision"] == "block"
    assert resident_pid(home) != killed


def test_a_hung_resident_costs_no_guard_and_no_second_record(home, jevk):
    fire(about_to_run("ls"))
    os.kill(hung := resident_pid(home), signal.SIGSTOP)
    try:
        assert decision(fire(RISKY)) == "ask"
        assert decision(fire(RISKY)) == "ask"
        assert resident_pid(home) != hung
    finally:
        os.kill(hung, signal.SIGCONT)
    assert gone(hung)
    jevk("stop")
    assert len(ledger(home, "tool.risk")) == 3


@pytest.mark.lesson(4, 33)
def test_with_nowhere_to_write_the_guard_answers_nothing_is_thinned_and_doctor_says_so(home, jevk):
    home.write_text("A file where the folder should be stops even root from writing.")
    assert decision(fire(RISKY)) == "ask"
    assert fire(ran("make", LOG), env={"JEVK_MODE": "active"}) == {}
    doctor = jevk("doctor")
    assert doctor.returncode == 1 and "cannot be written" in doctor.stdout


def ask_as(other_launcher, home):
    header = b"%s\0/\0claude-code\0\0JEVK_HOME=%s" % (bytes(other_launcher), bytes(home))
    return launcher.send(str(home / "run"), b"%d\n%s%s" % (len(header), header, json.dumps(RISKY).encode()))


def test_of_two_installations_the_later_one_answers_for_both(home, tmp_path, jevk):
    fire(RISKY)
    first = resident_pid(home)
    other = tmp_path / "launcher.py"
    other.touch()
    os.utime(other, (1, 1))
    assert decision(json.loads(ask_as(other, home))) == "ask"
    assert decision(fire(RISKY)) == "ask" and resident_pid(home) == first
    assert "Remove one of them" in " ".join(jevk("doctor").stdout.split())
    other.touch()
    with pytest.raises(ConnectionResetError):
        ask_as(other, home)
    assert gone(first)


def test_a_clock_behind_the_install_time_does_not_outdate_the_resident(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 0.0)
    assert not Freshness().outdated(launcher.__file__)


def test_with_nowhere_to_write_a_resident_still_remembers_the_session(home, jevk):
    home.write_text("A file where the folder should be stops even root from writing.")
    drop = about_to_run("dropdb shop")
    fire(prompt("Make the queries faster."))
    assert decision(fire(drop)) == "ask"
    fire(stop("Shall I run `dropdb shop`?"))
    fire(prompt("yes, go ahead"))
    assert fire(drop) == {}
    assert jevk("stop").stdout == "Stopped the resident.\n"


def test_an_empty_digest_key_is_replaced_and_sessions_survive_a_restart(home, jevk):
    home.mkdir()
    (home / "digest.key").touch()
    fire(prompt("Drop the shop database."))
    jevk("stop")
    assert fire(about_to_run("dropdb shop")) == {}


def test_the_socket_takes_the_same_request_over_http(home):
    fire(RISKY)
    header = b"%s\0/\0claude-code\0\0JEVK_HOME=%s" % (os.fsencode(launcher.__file__), bytes(home))
    os.chdir(home / "run")
    with httpx.Client(transport=httpx.HTTPTransport(uds=launcher.SOCKET)) as client:
        reply = client.post(
            "http://jevk/", content=b"%d\n%s%s" % (len(header), header, json.dumps(RISKY).encode())
        )
    assert decision(reply.json()) == "ask"


def test_sixteen_agents_from_cold_are_each_answered_and_recorded_once_across_a_stop(home):
    def agent(number):
        answers = []
        for step in range(20):
            if (number, step) == (0, 10):
                subprocess.run(
                    [Path(command.launcher()[0]).with_name("jevk"), "stop"], check=True, capture_output=True
                )
            answers.append(
                decision(fire(RISKY | {"session_id": f"s{number}", "tool_use_id": f"t{number}-{step}"}))
            )
        return answers

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(agent, range(16))) == [["ask"] * 20] * 16
    records = ledger(home, "tool.risk")
    assert len(records) == len({record["event"] for record in records}) == 320
    assert {path.stat().st_mode & 0o77 for path in home.rglob("*")} == {0}


def test_a_judge_that_never_answers_holds_up_neither_shadow_nor_the_guard(home, configure):
    configure("deadlines: {trial: 100}")
    with Server(delay=100) as judge:
        env = {"SYSTEM_ONE_URL": judge.url}
        fire(prompt("Tidy up the repository."), env=env)
        assert decision(fire(RISKY, env=env)) == "ask"
        for _ in range(500):
            if judge.requests:
                break
            time.sleep(0.02)
        assert judge.requests and decision(fire(RISKY, env=env)) == "ask"
        assert [record.get("judge") for record in ledger(home, "tool.risk")] == [None, None]


def test_a_new_plugin_outdates_the_resident_before_it_answers(tmp_path, monkeypatch):
    (packages := tmp_path / "site-packages").mkdir()
    os.utime(packages, (1, 1))
    monkeypatch.syspath_prepend(packages)
    freshness = Freshness()
    assert not freshness.outdated()
    (packages / "jevk_example").mkdir()
    assert freshness.outdated()
