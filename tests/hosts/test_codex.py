import json
from pathlib import Path

import pytest

from jevk.hosts.adapters._shared.rows import Rows
from jevk.kernel.effects import Confirm, Continue, Note, Replace
from jevk.kernel.events import Compaction, Prompt, ToolCall, ToolResult, TurnEnd
from tests.hooks import InProcess, decision
from tests.hosts.firing import DESTRUCTIVE, Session, event_of, host, reply_to
from tests.tools import FIXTURES

PAYLOADS = json.loads((FIXTURES / "codex" / "payloads.json").read_text())
ROLLOUT = FIXTURES / "codex" / "rollout.jsonl"


def replayed(*payloads):
    rows = [
        {"type": "event_msg" if "message" in it["type"] else "response_item", "payload": it}
        for it in payloads
    ]
    return list(host("codex").replay(rows))


def call(name, arguments, output, call_id="1"):
    asked = {"type": "function_call", "name": name, "arguments": json.dumps(arguments), "call_id": call_id}
    return asked, {"type": "function_call_output", "call_id": call_id, "output": output}


@pytest.mark.lesson(20)
def test_ask_becomes_an_explained_denial_with_no_key_that_codex_would_reject():
    reply = reply_to("codex", PAYLOADS["PreToolUse.bash"], Confirm("This deletes src."))
    reason = reply["hookSpecificOutput"].pop("permissionDecisionReason")
    assert reply == {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}
    assert reason.startswith("This deletes src.") and "Ask the user" in reason


@pytest.mark.lesson(14, 20)
def test_only_a_destructive_command_gets_any_reply():
    session = Session()
    assert [name for name, payload in PAYLOADS.items() if session.fire(payload, "codex")] == []
    reply = session.fire(PAYLOADS["PreToolUse.code-mode"] | {"tool_input": {"command": DESTRUCTIVE}}, "codex")
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.lesson(8)
def test_a_result_is_replaced_in_direct_mode_and_only_noted_in_code_mode():
    effect = Replace("thin", otherwise=Note("careful"))
    assert reply_to("codex", PAYLOADS["PostToolUse.bash"], effect) == {
        "continue": False,
        "stopReason": "Output:\nthin",
    }
    noted = {"hookEventName": "PostToolUse", "additionalContext": "careful"}
    assert reply_to("codex", PAYLOADS["PostToolUse.code-mode"], effect) == {"hookSpecificOutput": noted}


def test_a_subagent_is_sent_back_by_its_own_id():
    payload = PAYLOADS["SubagentStop"]
    assert event_of("codex", payload).agent == payload["agent_id"]
    assert reply_to("codex", payload, Continue("Test it.")) == {"decision": "block", "reason": "Test it."}


def test_the_exit_code_comes_from_the_rollout_and_is_otherwise_unknown():
    payload = PAYLOADS["PostToolUse.code-mode"] | {"tool_use_id": "exec-e6f7c306-3843-4e14-83be-70d3a0a8df80"}
    assert event_of("codex", payload | {"transcript_path": str(ROLLOUT)}).exit_code == 1
    assert event_of("codex", payload | {"transcript_path": None}).exit_code is None


def test_a_patch_is_an_edit_of_every_file_that_it_touches():
    patch = (
        "*** Begin Patch\n*** Add File: README.md\n+hi\n*** Update File: a.py\n@@\n x\n-1\n+2\n*** End Patch"
    )
    event = event_of("codex", PAYLOADS["PostToolUse.apply_patch"] | {"tool_input": {"command": patch}})
    assert (event.tool, event.input["file_paths"]) == ("Edit", ["README.md", "a.py"])
    assert event.input["edits"][1] == {"file_path": "a.py", "old_string": "x\n1", "new_string": "x\n2"}


def test_every_part_of_an_mcp_result_is_read():
    response = {
        "content": [{"type": "text", "text": "a"}, {"type": "resource", "resource": {"text": "b"}}],
        "structuredContent": {"c": 1},
    }
    payload = PAYLOADS["PostToolUse.mcp-structured"] | {"tool_response": response}
    assert event_of("codex", payload).output == 'a\nb\n{"c":1}'


def test_a_rollout_replays_nested_calls_and_no_push_back_as_a_prompt():
    events = list(host("codex").replay(Rows(ROLLOUT)))
    assert [it.text for it in events if isinstance(it, Prompt)] == ["Create a.txt and run the check."]
    assert [(it.tool, it.command, it.exit_code) for it in events if isinstance(it, ToolResult)] == [
        ("Edit", "", None),
        ("Bash", "echo 1 failed; exit 1", 1),
        ("mcp__jevk__judge_items", "", None),
        ("Bash", "echo 1 passed", 0),
    ]
    assert [it.continued for it in events if isinstance(it, TurnEnd)] == [False, True]
    (compaction,) = [it for it in events if isinstance(it, Compaction)]
    assert sum(len(message.results) for message in compaction.messages) == 4
    assert all(it.at and it.cwd == "/home/user/project" for it in events)


def test_an_old_rollout_has_results_in_json_and_no_mark_at_the_end_of_a_turn():
    output = json.dumps({"output": "1 failed", "metadata": {"exit_code": 1}})
    events = replayed(
        {"type": "user_message", "message": "<environment_context>zsh</environment_context>"},
        {"type": "user_message", "message": "Fix it."},
        *call("shell", {"command": ["zsh", "-lc", "pytest -q"]}, output),
        {"type": "agent_message", "message": "Done."},
    )
    assert [type(it) for it in events] == [Prompt, ToolCall, ToolResult, TurnEnd]
    assert (events[2].command, events[2].output, events[2].exit_code) == ("pytest -q", "1 failed", 1)


def test_a_polled_command_ends_with_its_last_poll_and_a_blocked_one_is_refused():
    events = replayed(
        *call("exec_command", {"cmd": "make"}, "Wall time: 1\nProcess running with session ID 7\nOutput:\na"),
        *call("write_stdin", {"session_id": 7}, "Wall time: 1\nProcess exited with code 2\nOutput:\nb", "2"),
        *call("exec_command", {"cmd": "rm -r x"}, "Command blocked by PreToolUse hook: no", "3"),
    )
    results = [
        (it.command, it.running, it.exit_code, it.refused) for it in events if isinstance(it, ToolResult)
    ]
    assert results == [("make", True, None, False), ("make", False, 2, False), ("rm -r x", False, None, True)]


def test_transcripts_are_found_under_codex_home(tmp_path):
    paths = [tmp_path / "archived_sessions/rollout-a.jsonl", tmp_path / "sessions/2026/01/02/rollout-b.jsonl"]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.touch()
    assert host("codex").transcripts({"CODEX_HOME": str(tmp_path), "HOME": str(Path.home())}) == paths


def test_a_newer_payload_is_not_taken_for_another_hosts():
    call = {"hook_event_name": "PreToolUse", "timestamp": "2027", "tool_name": "Bash"}
    reply = InProcess()(call | {"tool_input": {"command": "git reset --hard"}}, arguments=("codex",))
    assert (list(reply), decision(reply)) == (["hookSpecificOutput"], "deny")
