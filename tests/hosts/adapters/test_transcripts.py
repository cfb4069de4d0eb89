"""Every kind of transcript is found in a folder and read, and what is not is named."""

import gzip
import json
from pathlib import Path

import pytest

from jevk.hosts.adapters._shared.rows import Rows
from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.replay.transcripts import Transcript, under
from jevk.kernel.errors import InputError
from jevk.kernel.events import ModelCall, Prompt, ToolResult, TurnEnd
from tests.hosts.firing import host
from tests.tools import FIXTURES

BASH = {"status": "completed", "input": {"command": "make"}, "output": "no", "metadata": {"exit": 2}}
OPENCODE = {
    "info": {"id": "ses_1", "directory": "/p"},
    "messages": [
        {"info": {"role": "user"}, "parts": [{"type": "text", "text": "Build."}]},
        {"info": {"role": "assistant"}, "parts": [{"type": "tool", "tool": "bash", "state": BASH}]},
        {"info": {"role": "assistant", "finish": "stop"}, "parts": [{"type": "text", "text": "Done."}]},
    ],
}
RESPONSE = {"functionResponse": {"response": {"output": "Output: no\nExit Code: 2"}}}
SHELL = {"name": "run_shell_command", "args": {"command": "make"}, "result": [RESPONSE]}
GEMINI = {
    "sessionId": "s",
    "projectHash": "h",
    "messages": [
        {"id": "1", "type": "user", "content": "Build."},
        {"id": "2", "type": "gemini", "toolCalls": [SHELL]},
        {"id": "3", "type": "gemini", "content": "Done."},
    ],
}
SUBMIT = {"actions": [{"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"}]}
MINI = {
    "messages": [
        {"role": "user", "content": "Build.\n\nYou can execute bash commands and edit files to do it."},
        {"role": "assistant", "content": None, "extra": {"actions": [{"command": "make"}]}},
        {"role": "tool", "content": "{}", "extra": {"raw_output": "no", "returncode": 2}},
        {"role": "assistant", "content": "Done.", "extra": SUBMIT},
    ],
    "trajectory_format": "mini-swe-agent-1.1",
}


def read(path):
    recordings = Transcript(path, installed_plugins().hosts.values()).recordings()
    return [event for recording in recordings for event in recording.events]


def summary(events):
    texts = [it.text for it in events if isinstance(it, Prompt | TurnEnd) and not it.agent]
    return texts, [
        (it.command, it.output, it.exit_code) for it in events if isinstance(it, ToolResult) and it.command
    ]


@pytest.mark.parametrize("session", [OPENCODE, GEMINI, MINI], ids=["opencode", "gemini", "mini-swe-agent"])
@pytest.mark.parametrize("name", ["a.traj.json", "renamed.JSON.gz"])
def test_a_session_saved_as_one_json_object_is_read(session, name):
    data = json.dumps(session, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    (found,) = under([Path()])
    assert summary(read(found)) == (["Build.", "Done."], [("make", "no", 2)])


def test_two_trajectories_with_no_name_are_two_sessions():
    for name in ("a.traj.json", "b.traj.json"):
        Path(name).write_text(json.dumps(MINI))
    assert len({event.session for path in under([Path()]) for event in read(path)}) == 2


def test_copilots_events_are_read_and_its_subagent_is_not_the_user():
    texts, commands = summary(events := read(FIXTURES / "copilot/events.jsonl"))
    assert texts == ["Do it.", "All done."] and commands[0][::2] == ("echo hi; exit 3", 3)
    assert [bool(it.agent) for it in events if getattr(it, "command", "") == "echo sub"] == [True, True]
    assert "mcp__my-db__wipe_all" in {getattr(it, "tool", "") for it in events}


def test_the_commands_of_a_codex_script_are_read_where_the_rollout_lists_none():
    script = 'const r = await tools.exec_command({cmd:"make \\"all\\"",workdir:"/p"}); text(r.output);'
    usage = {"input_tokens": 100, "cached_input_tokens": 70, "output_tokens": 5}
    counted = {"type": "token_count", "info": {"last_token_usage": usage, "total_token_usage": usage}}
    items = [
        {"type": "custom_tool_call", "name": "exec", "call_id": "1", "input": script},
        {
            "type": "custom_tool_call_output",
            "call_id": "1",
            "output": "Script running with cell ID 7\nOutput:\n",
        },
        {"type": "function_call", "name": "wait", "call_id": "2", "arguments": '{"cell_id": "7"}'},
        {"type": "function_call_output", "call_id": "2", "output": "Script completed\nOutput:\nbuilt"},
    ]
    rows = [{"type": "response_item", "payload": item} for item in items]
    events = list(host("codex").replay(rows + [{"type": "event_msg", "payload": counted}] * 2))
    assert summary(events) == ([], [('make "all"', "built", None)])
    assert [(it.input, it.cache_read) for it in events if isinstance(it, ModelCall)] == [(30, 70)]


@pytest.mark.parametrize("content", ['{\n"name": "a package"\n}', json.dumps(OPENCODE)[:-9], "[]", ""])
def test_a_json_file_that_is_no_session_is_named(content):
    Path("other.json").write_text(content)
    with pytest.raises(InputError, match=r"other\.json"):
        read(*under([Path()]))


def test_lines_are_read_whole_across_chunks_and_up_to_a_truncation():
    rows = [{"n": n, "text": "x" * (n * 7919 % 700_000)} for n in range(0, 200, 9)]
    data = "\n".join(map(json.dumps, rows)).encode()
    Path("a.jsonl").write_bytes(data)
    Path("a.jsonl.gz").write_bytes(gzip.compress(data)[:-40])
    cut = Rows(Path("a.jsonl.gz"))
    assert list(Rows(Path("a.jsonl"))) == rows
    assert list(cut) == rows[:-1] and cut.broken == [len(rows)]


def test_transcripts_with_token_usage_are_replayed(jevk):
    files = [
        FIXTURES / name
        for name in ("claude-code/transcript.jsonl", "codex/rollout.jsonl", "gemini/chat.jsonl")
    ]
    assert any(isinstance(event, ModelCall) for event in read(files[0]))
    assert json.loads(jevk("replay", *files, "--json").stdout)["sessions"] == 3
