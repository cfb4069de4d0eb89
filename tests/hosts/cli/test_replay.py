import gzip
import json
import os
import re
from pathlib import Path

import pytest

from jevk.hosts.adapters._shared.rows import Rows
from jevk.hosts.adapters.claude_code.transcript import events
from jevk.hosts.replay.transcripts import SAMPLE
from tests.hooks import ledger
from tests.tools import FIXTURES


def replay(jevk, *arguments):
    done = jevk("replay", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.lesson(33)
def test_with_no_transcripts_and_no_key_the_sample_shows_what_jevk_does(jevk, home, snapshot):
    assert jevk("replay").stdout == snapshot
    assert replay(jevk, "--record")["sample"] and ledger(home) == []


def test_the_users_own_are_found_and_broken_lines_are_skipped_and_counted(jevk, home):
    folder = Path.home() / ".claude" / "projects" / "-work"
    folder.mkdir(parents=True)
    (folder / "s.jsonl").write_bytes(
        b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n\r\n") + b'\xff\n{"torn'
    )
    found, clean = replay(jevk), replay(jevk, SAMPLE)
    assert (found["sample"], found["sessions"], found["broken_lines"]) == (False, 1, 2)
    assert found["points"] == clean["points"]
    assert ledger(home) == []


def test_a_transcript_is_never_counted_twice(jevk, home, tmp_path):
    (tmp_path / "copy.jsonl.gz").write_bytes(gzip.compress(SAMPLE.read_bytes()))
    once = replay(jevk, SAMPLE, "--record")
    assert replay(jevk, SAMPLE, tmp_path / "copy.jsonl.gz", "--record")["points"] == once["points"]
    assert len(ledger(home)) == sum(point["verdicts"] for point in once["points"].values())


@pytest.mark.parametrize(("name", "told"), [("missing", "no such file"), ("notes.jsonl", "holds no session")])
def test_a_path_with_no_session_is_an_error(jevk, name, told):
    Path("notes.jsonl").write_text('{"a": 1}\n')
    done = jevk("replay", name)
    assert done.returncode and told in done.stderr and "Traceback" not in done.stderr


@pytest.mark.lesson(24)
def test_claude_codes_rows_become_turns(snapshot):
    read = events(Rows(FIXTURES / "claude-code" / "transcript.jsonl"))
    fields = ("text", "tool", "exit_code", "continued", "source")
    assert [
        [type(event).__name__, *(getattr(event, f) for f in fields if hasattr(event, f))] for event in read
    ] == snapshot


def test_pi_and_mini_swe_agent_are_read(jevk):
    def pi(role, content, **more):
        return {"type": "message", "message": {"role": role, "content": content, **more}}

    def call(name, **arguments):
        return pi("assistant", [{"type": "toolCall", "id": name, "name": name, "arguments": arguments}])

    steps = ["sed -i s/a/b/ app.py", "dropdb shop", "sed -i s/a/b/ app.py"]
    run = [{"role": "user", "content": "Fix it."}]
    for step in [*steps, "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]:
        run.append({"role": "assistant", "content": f"Fixed. All tests pass.\n```bash\n{step}\n```"})
        run.append({"role": "user", "content": "<returncode>0</returncode>\n<output>\n</output>"})
    transcripts = {
        "mini.jsonl": [{"trajectory_format": "mini-swe-agent-1", "instance_id": "a", "messages": run}],
        "pi.jsonl": [
            {"type": "session", "id": "b", "cwd": "/home/user/project"},
            pi("user", "Fix it."),
            call("bash", command="dropdb shop"),
            call("edit", path="app.py", oldText="a", newText="b"),
            pi("toolResult", "ok", toolCallId="edit"),
            pi("assistant", "Fixed. All tests pass.", stopReason="stop"),
        ],
    }
    for name, rows in transcripts.items():
        Path(name).write_text("\n".join(map(json.dumps, rows)))
    found = replay(jevk, ".")
    assert [
        found["sessions"],
        *(found["points"][name]["acted"] for name in ("tool.risk", "turn.completion")),
    ] == [2] * 3


def test_workers_record_the_same_fields_as_one_process(jevk, home):
    rows = SAMPLE.read_text()
    session = re.search(r'"sessionId": ?"([^"]+)"', rows)[1]
    for name in "ab":
        Path(f"{name}.jsonl").write_text(rows.replace(session, name) + "\n" * 600_000)
    assert replay(jevk, ".", "--record")["sessions"] == 2
    assert ledger(home) and not any("cost" in record for record in ledger(home))


def test_an_odd_file_is_named_and_the_others_are_still_replayed(jevk):
    rows = SAMPLE.read_text()
    Path("good.jsonl").write_text(rows)
    Path("nul.jsonl").write_text(re.sub(r'"cwd": ?"', r'"cwd":"/\\u0000', rows))
    try:
        Path(os.fsdecode(b"caf\xe9.json")).write_text("{}")
    except OSError:  # macOS takes only UTF-8 names.
        Path("cafe.json").write_text("{}")
    found = replay(jevk, ".")
    assert (found["sessions"], [reason[:3] for reason in found["skipped"]]) == (1, ["caf", "nul"])
