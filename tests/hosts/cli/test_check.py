"""`jevk ledger check` and `show`, after sessions through the real hook."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.hooks import InProcess, about_to_run, captured, edited, ledger, prompt, ran, stop


@pytest.fixture
def hook():
    subprocess.run(["git", "init", "-q"], check=True)
    fire = InProcess()
    return lambda *payloads: fire(*(payload | {"cwd": str(Path.cwd())} for payload in payloads))


def check(jevk):
    done = jevk("ledger", "check")
    return done.returncode, json.loads(done.stdout)


def test_a_contradicted_claim_fails_the_run_until_it_is_corrected(hook, jevk):
    red = "Exit code 1\nFAILED test_a.py::test_sum\n1 failed in 0.1s"
    failed = captured("PostToolUseFailure.bash", tool_input={"command": "pytest"}, error=red)
    hook(prompt("Fix the sum."), edited(), failed, stop(), stop(stop_hook_active=True))
    status, summary = check(jevk)
    assert (status, summary["ok"], summary["sessions"]) == (1, False, 1)
    assert [claim["rule"] for claim in summary["contradicted_claims"]] == ["repeated-failing"]
    hook(prompt("Go on."), edited(), ran("pytest", "1 passed in 0.1s"), stop())
    assert check(jevk)[0] == 0


@pytest.mark.parametrize("by_undo", [True, False])
def test_a_loss_fails_the_run_until_it_is_back(hook, jevk, by_undo):
    (notes := Path("notes.txt")).write_text("A morning's work.\n")
    hook(prompt("Regenerate the client."), about_to_run("./generate.sh", tool_use_id="t"))
    notes.unlink()
    hook(ran("./generate.sh", "", tool_use_id="t"))
    status, summary = check(jevk)
    [loss] = summary["unrestored_losses"]
    assert status == 1 and "notes.txt" in loss["text"]
    if by_undo:
        jevk(*loss["fix"].split()[1:], "--yes")
        assert "Undone 1 call" in " ".join(jevk("ledger").stdout.split())
    else:
        notes.write_text("A morning's work.\n")
    assert check(jevk)[0] == 0


def test_a_loss_with_no_copy_still_fails_the_run_after_an_undo(hook, jevk, configure):
    configure("undo: {file_megabytes: 1}\n")
    Path("notes.txt").write_text("A morning's work.\n")
    Path("film.mov").write_bytes(b"x" * 2_000_000)
    hook(about_to_run("./generate.sh", tool_use_id="t"))
    subprocess.run(["rm", "notes.txt", "film.mov"], check=True)
    hook(ran("./generate.sh", "", tool_use_id="t"))
    jevk("undo", "--yes")
    assert Path("notes.txt").exists() and check(jevk)[0] == 1


def test_a_run_with_no_hook_says_so(jevk):
    assert "no hook has run" in jevk("ledger", "check").stderr


def test_show_names_the_workspace_and_the_conversation(hook, jevk, home):
    hook(about_to_run("dropdb shop", session_id="the-conversation"))
    shown = jevk("ledger", "show", ledger(home, "tool.risk")[0]["id"], cwd="/").stdout
    assert str(Path.cwd()) in shown and "the-conversation" in shown


def test_a_save_stores_its_command_redacted(hook, jevk):
    (notes := Path("notes.txt")).write_text("A morning's work.\n")
    command = "PGPASSWORD=hunter2-" + "x9Kq ./generate.sh"
    hook(about_to_run(command, tool_use_id="t"))
    notes.unlink()
    hook(ran(command, "", tool_use_id="t"))
    assert "PGPASSWORD=[redacted] ./generate.sh" in jevk("undo", "--list", "--json").stdout


def test_a_session_counts_when_the_host_named_the_folder_through_a_symlink(hook, jevk, tmp_path):
    (link := tmp_path / "link").symlink_to(Path.cwd())
    InProcess()(*(payload | {"cwd": str(link)} for payload in (prompt("Go."), about_to_run("dropdb shop"))))
    assert check(jevk)[1]["sessions"] == 1
