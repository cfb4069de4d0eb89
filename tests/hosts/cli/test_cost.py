"""Cost through the commands, from a Claude Code transcript to the screen."""

import json
from datetime import UTC, datetime
from io import StringIO

import pytest
from rich.console import Console
from typer.testing import CliRunner

from jevk.hosts.cli.app import build
from jevk.hosts.cli.cost import show_cost
from jevk.ledger.cost.account import Cost, Saving
from tests.hooks import InProcess
from tests.points.admission.outputs import RED

COMMAND = "pytest -v --token-of-the-user"


def rows(session="s", turns=3, start=1_790_000_000):
    """Turns of ten test runs and a closing word, two hours apart, so that each starts on a cold cache."""
    clock, cached, count = start, 0, 0

    def row(role, content, **message):
        nonlocal clock, count
        clock, count = clock + 1, count + 1
        stamp = datetime.fromtimestamp(clock, UTC).isoformat()
        origin = {"sessionId": session, "uuid": f"{session}-{count}", "timestamp": stamp, "cwd": "/"}
        return origin | {"type": role, "message": {"role": role, "content": content, **message}}

    def response(block, read, written):
        usage = {"input_tokens": 1, "output_tokens": 50, "cache_read_input_tokens": read}
        usage["cache_creation_input_tokens"] = written
        return row("assistant", [block], id=f"m{session}{count}", model="claude-opus-4-6", usage=usage)

    for turn in range(turns):
        clock += 7200
        yield row("user", f"Run part {turn}.")
        for step in range(10):
            call = {"type": "tool_use", "id": f"t{session}{count}", "name": "Bash"}
            read = cached if step else 10_000
            cached = cached + 2000 if cached else 20_000
            yield response(call | {"input": {"command": f"{COMMAND} {turn} {step}"}}, read, cached - read)
            yield row(
                "user",
                [{"type": "tool_result", "tool_use_id": call["id"], "content": f"{count}\n{RED[-5000:]}"}],
            )
        yield response({"type": "text", "text": "One test fails."}, cached, 0)


def write(path, made):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in made))
    return path


def run(*arguments, **options):
    words = list(map(str, arguments))
    return CliRunner().invoke(build(words[0]), words, catch_exceptions=False, **options).stdout


@pytest.mark.lesson(11)
def test_a_replay_shows_the_cost_and_calls_its_saving_a_simulation(tmp_path):
    file = write(tmp_path / "s.jsonl", rows())
    cost = json.loads(run("replay", file, "--json"))["cost"]
    assert cost["requests"] == 33 and not cost["saved"]
    assert (
        cost["simulated"]["context.compaction"]["cache"] == 0 < cost["simulated"]["context.compaction"]["net"]
    )
    assert 0 < cost["simulated"]["tool.admission"]["share"] < cost["simulated_share"] < 1
    shown = run("replay", file)
    assert f"${cost['dollars']:,.2f} at list prices" in shown and "Would save (simulation)" in shown


def test_recording_twice_gives_the_ledger_the_replays_figures_once(tmp_path, home):
    file = write(tmp_path / "s.jsonl", rows())
    replayed = json.loads(run("replay", file, "--record", "--json"))["cost"]
    recorded = [path.read_text() for path in home.glob("ledger/*.ndjson")]
    run("replay", file, "--record")
    assert recorded == [path.read_text() for path in home.glob("ledger/*.ndjson")]
    for arguments in ([], ["--from", home / "ledger"]):
        assert json.loads(run("ledger", "--json", *arguments))["cost"] == replayed
    assert "Would save (simulation)" in run("ledger")


def test_a_live_session_adds_each_request_once_with_no_content_and_no_mode(tmp_path, home):
    hook, file = InProcess(), tmp_path / "s.jsonl"
    for turns in (1, 1, 2):
        write(file, rows(turns=turns))
        stop = {"hook_event_name": "Stop", "session_id": "s", "last_assistant_message": "One test fails."}
        hook(stop | {"transcript_path": str(file)})
    lines = [
        json.loads(line) for path in home.glob("ledger/*.ndjson") for line in path.read_text().splitlines()
    ]
    usage = [line for line in lines if line["kind"] == "usage"]
    assert [len(line["calls"]) for line in usage] == [11, 11]
    assert not any({"mode", "point"} & line.keys() for line in usage) and "pytest" not in json.dumps(lines)
    assert json.loads(run("ledger", "--json"))["cost"]["requests"] == 22


def test_the_cost_of_avoiding_summaries_is_told_with_its_setting_and_fits_80_columns():
    saving = Saving(tokens=1200, cache=-1100, recalls=-100, summaries=-2000, net=-2000, share=-0.1)
    out = Console(width=80, file=StringIO())
    show_cost(out, Cost(dollars=20_000, simulated={"context.compaction": saving}))
    shown = out.file.getvalue()
    assert "\ncontext.compaction " in shown and "costs 10.0%" in shown and "avoid_summary" in shown
