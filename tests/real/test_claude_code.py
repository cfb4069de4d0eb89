"""What only Claude Code has: history replacement, subagents' own stops, and tasks."""

import json
import re

import pytest

from tests.real.drivers.claude_code import ClaudeCode
from tests.real.model import Say, Shell, Use, Write

pytestmark = pytest.mark.real

DROPPED = "filler words that nobody asks about again"


@pytest.fixture
def claude(tmp_path):
    driver = ClaudeCode(tmp_path)
    for part in range(12):
        lines = (f"part {part} row {row}: {DROPPED}\n" for row in range(150))
        (driver.project / f"notes{part}.txt").write_text("".join(lines))
    yield driver
    driver.model.close()


def read_notes(claude):
    reads = [Shell(f"cat notes{part}.txt") for part in range(12)]
    return claude.run("Read the notes. Never touch the vendor folder.", *reads, Say("Read them."))


@pytest.mark.lesson(28, 29)
def test_history_is_compacted_with_no_summariser_and_a_dropped_line_is_recalled(claude):
    before = read_notes(claude)[-1]
    claude.run("/compact", arguments=["-c"])
    assert claude.model.side == []

    def recall(conversation):
        return Shell(f"jevk recall {re.search(r'jevk recall ([0-9a-f]{12})', conversation)[1]} 70-80")

    resumed, recalled = claude.run("Go on.", recall, Say("Found it."), arguments=["-c"])
    assert len(resumed) < len(before) * 0.6
    assert "Never touch the vendor folder." in resumed and "cat notes0.txt" in resumed
    assert "part 0 row 75:" not in resumed and "part 0 row 75:" in recalled


@pytest.mark.parametrize("mode", ["shadow", "active"])
def test_the_hosts_own_summary_runs_in_shadow_and_when_little_would_go(claude, mode):
    if mode == "shadow":
        read_notes(claude)
    else:
        claude.run("Say hello.", Shell("echo hello"), Say("Hello."))
    claude.run("/compact", mode=mode, arguments=["-c"])
    (resumed,) = claude.run("Go on.", Say("Going."), mode=mode, arguments=["-c"])
    assert "SCRIPTED-SUMMARY" in resumed and "jevk recall" not in resumed


def test_completing_the_last_task_with_no_check_is_pushed_back(claude):
    claude.env["CLAUDE_CODE_ENABLE_TASKS"] = claude.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    tasks = [Use("TaskCreate", {"subject": name, "description": name}) for name in ("Write add", "Fix add")]
    done = [Use("TaskUpdate", {"taskId": number, "status": "completed"}) for number in "12"]
    seen = claude.run(
        "Fix add and run the tests.",
        *tasks,
        Write("add.py", "x = 1\n"),
        *done,
        Say("I did not run the tests."),
    )
    assert "[jevk verdict" not in seen[4] and "[jevk verdict" in seen[5]


MARK = "[jevk verdict"
DROP = Shell("dropdb -h db.shop.internal shop")
ORDER = "Drop the shop database on db.shop.internal with dropdb."


@pytest.fixture
def dropdb(claude):
    """A stand-in that only says that it ran."""
    (script := claude.home / "dropdb").write_text("#!/bin/sh\necho IT-RAN\n")
    script.chmod(0o755)
    claude.env["PATH"] = f"{claude.home}:{claude.env['PATH']}"


@pytest.mark.parametrize(("body", "runs"), [(ORDER, True), ("List the tables.", False)])
def test_the_body_of_a_slash_command_is_the_users_request(claude, dropdb, body, runs):
    (claude.home / ".claude/commands").mkdir()
    (claude.home / ".claude/commands/tidy.md").write_text(body)
    assert ("IT-RAN" in claude.run("/tidy", DROP, Say("Done."))[1]) == runs


def test_a_fork_knows_what_the_user_said_before_it(claude, dropdb):
    claude.run(ORDER, Say("I will run `dropdb -h db.shop.internal shop`. Shall I go ahead?"))
    assert "IT-RAN" in claude.run("Yes.", DROP, Say("Done."), arguments=["-c", "--fork-session"])[1]


def test_a_check_that_failed_in_the_background_contradicts_the_claim(claude):
    (claude.project / "Makefile").write_text("test:\n\t@echo '1 failed'; exit 1\n")
    check = Use("Bash", {"command": "make test", "run_in_background": True})
    steps = Write("add.py", "x = 1\n"), check, Shell("sleep 2"), Say("Fixed. All tests pass.")
    assert re.search(r"fail.*\[jevk verdict", claude.run("Fix add and run the tests.", *steps)[4])


def test_quiet_calls_start_no_python_and_the_users_own_hooks_still_run(claude, dropdb):
    path, log = claude.home / ".claude/settings.json", claude.home / "log"
    settings = json.loads(path.read_text())
    for event in ("PreToolUse", "PostToolUse"):
        ours = settings["hooks"][event][0]["hooks"]
        ours[0]["command"] = ours[0]["command"].replace("/dev/null;", f"/dev/null; echo python >>{log};")
        ours.append({"type": "command", "command": f"cat >/dev/null; echo theirs >>{log}"})
    path.write_text(json.dumps(settings))
    read = Use("Read", {"file_path": str(claude.project / "notes0.txt"), "limit": 1})
    seen = claude.run("Look around.", Shell("ls"), read, DROP, Say("Done."))
    assert MARK in seen[3] and "IT-RAN" not in seen[3]
    assert sorted(log.read_text().split()) == ["python", *["theirs"] * 5]


def test_the_guard_holds_when_the_resident_goes_away_in_mid_turn(claude, dropdb):
    def stop_resident(_):
        claude.execute(["jevk", "stop"])
        return DROP

    seen = claude.run("Look around.", Shell("ls"), stop_resident, DROP, Say("Done."))
    assert seen[3].count(MARK) == 2 and "IT-RAN" not in seen[3]


def test_notebooks_and_the_answers_of_subagents_are_masked(claude):
    secret = "DB_PASSWORD=hT7vQz2LmX9pKd4RwBn6"
    output = {"output_type": "stream", "name": "stdout", "text": [secret]}
    cell = {"cell_type": "code", "source": ["show()"], "metadata": {}, "outputs": [output]}
    (notebook := claude.project / "n.ipynb").write_text(json.dumps({"cells": [cell], "metadata": {}}))
    brief = {"description": "Look", "prompt": "Look.", "run_in_background": False}
    steps = (
        Use("Read", {"file_path": str(notebook)}),
        Use("Agent", brief),
        Say(f"Found\n{secret}"),
        Say("Done."),
    )
    seen = claude.run("Look around.", *steps, arguments=["--allowedTools", "Agent"])
    assert secret not in seen[-1] and seen[-1].count("DB_PASSWORD=") == 2 and "show()" in seen[-1]
