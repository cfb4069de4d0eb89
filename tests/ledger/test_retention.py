"""What is deleted and when, and what is stored in clear, through the real hook and commands."""

import json
import os
import re
import time
from pathlib import Path

import pytest

from jevk.hosts.bootstrap import open_kernel
from tests.hooks import LOG, InProcess, about_to_run, captured, ledger, prompt, ran

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
PASSWORD = "hunter2-" + "x9Kq"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7" + "VJTUt9Us8cKj"
PRIVATE_KEY = f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n-----END PRIVATE KEY-----"


def age(home, days):
    then = time.time() - days * 86_400
    for path in home.rglob("*"):
        os.utime(path, (then, then))


def stored(home):
    return "".join(path.read_text() for path in home.glob("store/v1/*/*"))


def thinned(hook):
    """The id of an original that a marker in session "s" points at."""
    return re.search(r"jevk recall (\w+)", json.dumps(hook(prompt("Build it."), ran("make", LOG))))[1]


def start(source, **fields):
    return captured("SessionStart.compact", source=source, **fields)


@pytest.mark.parametrize("broken", ["config.yaml", "../project/.jevk/config.yaml"])
def test_nothing_is_deleted_while_a_config_is_broken(home, configure, jevk, broken):
    configure("store: {days: 90}\nledger: {days: 900}\n")
    original = thinned(InProcess(JEVK_MODE="active"))
    old_ledger = next(home.glob("ledger/2*.ndjson")).rename(home / "ledger/2020-01-01.ndjson")
    age(home, 200)
    (home / broken).parent.mkdir(exist_ok=True)
    with (home / broken).open("a") as file:
        file.write("pionts: {}\n")
    where = {"cwd": str(Path.cwd()), "session_id": "another"}
    InProcess()(start("startup", **where), about_to_run("git reset --hard", **where))
    jevk("doctor")
    assert old_ledger.exists() and jevk("recall", original).stdout == LOG


def test_a_broken_config_stores_no_subject(home, configure):
    configure("store: {subjects: false}\npionts: {}\n")
    InProcess()(about_to_run("dropdb shop"))
    assert [record.get("subject") for record in ledger(home, "tool.risk")] == [None]


def test_a_resume_renews_its_originals_and_other_conversations_expire(home, jevk):
    original = thinned(InProcess(JEVK_MODE="active"))
    unrelated = open_kernel().store.keep("From a conversation that nobody resumes.")
    age(home, 15)
    InProcess()(start("resume"))
    assert jevk("recall", unrelated).returncode and jevk("recall", original).stdout == LOG


def test_a_fork_renews_the_originals_that_its_transcript_points_at(home, jevk, tmp_path):
    original = thinned(InProcess(JEVK_MODE="active"))
    (transcript := tmp_path / "fork.jsonl").write_text(json.dumps({"text": f"jevk recall {original} 3-9"}))
    age(home, 15)
    InProcess()(start("resume", session_id="fork", transcript_path=str(transcript)))
    jevk("ledger")
    assert jevk("recall", original).stdout == LOG


def test_one_agents_logs_do_not_evict_anothers_original(configure, jevk):
    configure("store: {megabytes: 1}\nmode: active\n")
    hook = InProcess()
    original = thinned(hook)
    replies = [hook(ran("make", f"run {n}\n{LOG * 8}", session_id="other")) for n in range(16)]
    assert "jevk recall" in json.dumps(replies[0]) and replies[-1] == {}
    assert jevk("recall", original).stdout == LOG


@pytest.mark.parametrize("command", ["ledger", "doctor", "stop"])
def test_any_command_applies_the_age_bound(home, jevk, command):
    InProcess()(prompt("A private plan."), about_to_run("dropdb shop"))
    assert "A private plan." in stored(home)
    age(home, 15)
    jevk(command)
    assert stored(home) == ""


def test_sessions_and_subjects_hold_no_secret(home):
    InProcess()(
        prompt(f"Deploy with {TOKEN}"),
        ran("cat .env id_rsa", f"DB_PASSWORD={PASSWORD}\n{PRIVATE_KEY}"),
        about_to_run(f"PGPASSWORD={PASSWORD} dropdb shop"),
        captured("PostToolUse.mcp", tool_input={"user": "app", "password": PASSWORD}),
    )
    text = stored(home)
    assert "Deploy with" in text and list(home.glob("store/v1/subjects/*"))
    assert [secret for secret in (TOKEN, PASSWORD, KEY_LINE) if secret in text] == []


def test_what_the_first_release_left_in_clear_is_redacted_and_originals_stay_exact(home, jevk):
    exact = f"A log with {TOKEN}"
    files = {
        "store/v1/swept": "",
        "store/v1/sessions/aaaaaaaaaaaa": "\n" + json.dumps({"type": "Prompt", "text": f"Use {TOKEN} now"}),
        "store/v1/originals/bbbbbbbbbbbb": f"PGPASSWORD={PASSWORD} dropdb shop",
        "store/v1/originals/cccccccccccc": exact,
        "ledger/2027-01-01.ndjson": '{"kind":"verdict","v":1,"id":"dddddddddddd","at":1798800000.0,'
        '"point":"tool.risk","version":1,"source":"live","action":"ask","ms":1.0,'
        '"subject":"bbbbbbbbbbbb","mode":"active"}\n',
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    assert "PGPASSWORD=[redacted] dropdb shop" in jevk("ledger", "show", "dddddddddddd").stdout
    assert "Use [redacted] now" in stored(home) and PASSWORD not in stored(home)
    assert jevk("recall", "cccccccccccc").stdout == exact


@pytest.mark.parametrize(
    "password", ["q7Zk2LmP9xWc" + "4Rt8Ab==", "correct horse " + "battery staple", "q7Zk2LmP9xWc" * 60]
)
def test_a_tool_argument_is_redacted_by_its_name_whatever_its_characters(home, password):
    InProcess()(captured("PostToolUse.mcp", tool_input={"password": password}))
    assert "[redacted]" in stored(home) and password not in stored(home)
