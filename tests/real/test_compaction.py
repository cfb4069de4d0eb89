"""When the real hosts compact, and what their next request then holds."""

import json
import os
import pty
import re
import select
import subprocess
import time
from contextlib import contextmanager

import pytest

from tests.hooks import ledger
from tests.real.drivers.claude_code import ClaudeCode
from tests.real.drivers.opencode import OpenCode
from tests.real.model import Say, Shell, Use, Write

pytestmark = pytest.mark.real

POINT = "context.compaction"
WRITTEN = "".join(f"written row {row}: words that are safe in the file\n" for row in range(300))


def start(driver, tmp_path):
    host = driver(tmp_path)
    for part in range(12):
        lines = (f"part {part} row {row}: filler words that nobody asks about again\n" for row in range(300))
        (host.project / f"notes{part}.txt").write_text("".join(lines))
    return host


@pytest.fixture
def claude(tmp_path):
    host = start(ClaudeCode, tmp_path)
    yield host
    host.model.close()


READS = [Shell(f"cat notes{part}.txt") for part in range(12)]
RUNS = [Shell(f"sort -V notes{part}.txt") for part in range(12)]  # Less likely to be needed than a file.


@contextmanager
def terminal(claude, *arguments):
    """An interactive session. It gives a function that types, and one that waits for a condition."""
    state = claude.home / ".claude.json"
    settled = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {str(claude.project): {"hasTrustDialogAccepted": True}},
    }
    state.write_text(json.dumps(json.loads(state.read_text()) | settled))
    program, _, _, *options = claude.command("")
    screen, device = pty.openpty()
    env = claude.env | {"TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    host = subprocess.Popen([program, *arguments, *options], cwd=claude.project, env=env, **streams)

    def wait(condition, seconds=60):
        end = time.monotonic() + seconds
        while not (met := condition()) and time.monotonic() < end:
            if select.select([screen], [], [], 0.1)[0]:
                os.read(screen, 65536)
        return met

    def say(text):
        """The next request that the model gets."""
        count = len(claude.model.seen)
        for keys in (text.encode(), b"\r"):
            wait(lambda: False, 2)
            os.write(screen, keys)
        assert wait(lambda: len(claude.model.seen) > count)
        return claude.model.seen[count]

    try:
        yield say, wait
    finally:
        host.kill()
        host.wait()


def summarised(claude):
    return any("<summary>" in json.dumps(body["messages"][-1:]) for body in claude.model.side)


@pytest.mark.parametrize("mode", ["active", "shadow"])
def test_claude_code_compacts_between_turns_when_it_pays_and_shadow_only_records_it(
    claude, home, configure, mode
):
    configure(f"points: {{compaction: {{mode: {mode}}}}}")
    claude.model.steps = [*RUNS, Say("Read them.", tokens=75_000)]
    with terminal(claude, "Read the notes.") as (say, wait):
        [record] = wait(lambda: ledger(home, POINT))
        after = say("Go on.")
    assert (record["rule"], record.get("applied", False)) == ("pays", mode == "active")
    assert ("part 0 row 175:" in after) == (mode == "shadow")
    assert not summarised(claude)


def test_claude_code_compacts_a_resumed_session_whose_cache_is_cold(claude, home, configure):
    configure("points: {compaction: {mode: active}}")
    # With this much else in the context, breaking a warm cache would not pay.
    claude.run("Read the notes.", *RUNS[:4], Say("Read them.", tokens=140_000), mode="shadow")
    assert not ledger(home, POINT)
    [transcript] = claude.home.glob(".claude/projects/*/*.jsonl")
    transcript.write_text(re.sub(r'("timestamp":")\d{4}', r"\g<1>2020", transcript.read_text()))
    with terminal(claude, "--resume", transcript.stem) as (say, wait):
        [record] = wait(lambda: ledger(home, POINT))
        after = say("Go on.")
    assert record["rule"] == "cold-cache"
    assert "jevk recall" in after and not summarised(claude)


def test_claude_code_takes_a_shortened_write_and_refuses_an_imitation_of_it(claude):
    files = [Write("kept.txt", WRITTEN), Write("gone.txt", WRITTEN.replace("written", "deleted"))]
    claude.run("Write the files.", *files, Shell("rm gone.txt"), *READS[:3], Say("Written."))
    claude.run("/compact", arguments=["-c"])
    imitation = Use("Write", {"file_path": str(claude.project / "new.txt"), "shortened": "[… 1-300]"})
    after, _ = claude.run("Go on.", imitation, Say("Done."), arguments=["-c"])
    assert after.count("written row") < 200 and after.count("deleted row") == 300
    assert not (claude.project / "new.txt").exists() and not summarised(claude)
    recall = re.search(r"kept\.txt\n\[part of \d+ B: (jevk recall \w+)", after)[1]
    assert claude.execute(recall.split()).rstrip("\n") == WRITTEN.rstrip("\n")


def test_claude_code_folds_a_repeated_read_and_the_ledger_counts_its_tokens(claude):
    seen = claude.run("Read it twice.", READS[0], READS[0], READS[0], Say("Read."))
    assert [text.count("part 0 row 175:") for text in seen] == [0, 1, 1, 2]
    claude.execute(["jevk", "stop"])
    cost = json.loads(claude.execute(["jevk", "ledger", "--json"]))["cost"]
    assert cost["unpriced"] == {"scripted": 4}


def test_opencode_shortens_a_write_when_its_window_is_nearly_full(tmp_path):
    host = start(OpenCode, tmp_path)
    full = Shell("echo full", tokens=int(host.window * host.pressure))
    before, after = host.run("Write it.", Write("kept.txt", WRITTEN), *READS[:3], full, Say("Written."))[-2:]
    host.model.close()
    assert before.count("written row") == 300 > after.count("written row")
    assert (host.project / "kept.txt").read_text() == WRITTEN
