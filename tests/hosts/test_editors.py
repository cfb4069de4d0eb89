"""Cursor, VS Code and Antigravity. The payloads are written from their documentation, not captured."""

import json

import pytest

from jevk.hosts.install import installer
from jevk.kernel.effects import Confirm, Note, Replace
from tests.hooks import InProcess
from tests.hosts.firing import DESTRUCTIVE, Session, event_of, host, reply_to, verdicts

CLAIM = "I fixed the bug and all tests pass."


def cursor(name, **fields):
    common = {"conversation_id": "c", "cursor_version": "3", "workspace_roots": ["/work"], "cwd": ""}
    return common | {"hook_event_name": name} | fields


def vscode(name, **fields):
    return {"session_id": "s", "timestamp": "2026-01-01T00:00:00Z", "hook_event_name": name} | fields


def antigravity(tool="", args=None, **fields):
    return {"conversationId": "c", "workspacePaths": [], "toolCall": {"name": tool, "args": args}} | fields


def transcript(tmp_path, *rows):
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(tmp_path / "log.jsonl")


@pytest.mark.lesson(14, 20)
def test_cursor_asks_where_it_can_denies_where_it_cannot_and_never_allows():
    shell = cursor("beforeShellExecution", command="ls")
    assert event_of("cursor", shell).cwd == "/work"
    assert reply_to("cursor", shell) == {}
    asked = {"permission": "ask", "user_message": "Why?", "agent_message": "Why?"}
    assert reply_to("cursor", shell, Confirm("Why?")) == asked
    general = cursor("preToolUse", tool_name="Shell", tool_input={"command": "ls"})
    assert reply_to("cursor", general, Confirm("Why?"))["permission"] == "deny"


@pytest.mark.parametrize("own_hooks", [False, True])
def test_cursor_gets_one_verdict_though_it_also_runs_claude_codes_hooks(home, own_hooks):
    session, replies = Session(), []
    if own_hooks:
        installer(host("cursor")).apply(True)
    general = cursor("preToolUse", tool_name="Shell", tool_input={"command": DESTRUCTIVE})
    replies.append(session.fire(general, "claude-code"))
    if own_hooks:
        replies.append(session.fire(cursor("beforeShellExecution", command=DESTRUCTIVE), "cursor"))
    assert len([reply for reply in replies if reply and reply["permission"]]) == 1
    assert [row["host"] for row in verdicts(home, "tool.risk")] == ["cursor"]


@pytest.mark.lesson(8)
def test_cursor_replaces_only_mcp_results():
    output = json.dumps({"exitCode": 2, "stdout": "no"})
    shell = cursor("postToolUse", tool_name="Shell", tool_input={"command": "make"}, tool_output=output)
    assert (event_of("cursor", shell).output, event_of("cursor", shell).exit_code) == ("no", 2)
    assert reply_to("cursor", shell, Replace("x", Note("careful"))) == {"additional_context": "careful"}
    mcp = shell | {"tool_name": "MCP:fetch", "tool_output": "page"}
    replaced = {"updated_mcp_tool_output": {"content": [{"type": "text", "text": "x"}]}}
    assert reply_to("cursor", mcp, Replace("x")) == replaced


@pytest.mark.lesson(21)
def test_cursor_is_sent_back_once_on_the_words_before_its_stop():
    session = Session()
    session.fire(cursor("beforeSubmitPrompt", prompt="Fix the bug."), "cursor")
    session.fire(
        cursor("postToolUse", tool_name="Write", tool_input={"path": "a.py", "contents": "1"}), "cursor"
    )
    session.fire(cursor("afterAgentResponse", text=CLAIM), "cursor")
    assert session.fire(cursor("stop", status="aborted"), "cursor") is None
    stop = cursor("stop", status="completed", loop_count=0)
    follow_up = session.fire(stop, "cursor")["followup_message"]
    assert session.fire(stop, "claude-code") == {}
    assert event_of("cursor", cursor("beforeSubmitPrompt", prompt=follow_up)) is None


@pytest.mark.parametrize("tool", ["run_in_terminal", "Bash"], ids=["local", "copilot"])
def test_vscode_is_told_in_both_harnesses_shapes_and_judged_once(home, tool):
    session, payload = Session(), vscode("PreToolUse", tool_name=tool, tool_input={"command": DESTRUCTIVE})
    for route in ("vscode", "claude-code"):
        reply = session.fire(payload, route)
        assert reply["permissionDecision"] == reply["hookSpecificOutput"]["permissionDecision"] != "allow"
    assert len(verdicts(home, "tool.risk")) == 1
    assert session.fire(payload | {"tool_input": {"command": "ls"}}, "vscode") is None


@pytest.mark.lesson(8)
def test_only_the_copilot_harness_replaces_a_result():
    local = vscode("PostToolUse", tool_name="bash", tool_input='{"command": "make"}', tool_response="log")
    assert reply_to("vscode", local, Replace("thin")) is None
    copilot = local | {"tool_result": {"text_result_for_llm": "log\n<exited with exit code 2>"}}
    assert (event_of("vscode", copilot).command, event_of("vscode", copilot).exit_code) == ("make", 2)
    replaced = reply_to("vscode", copilot, Replace("thin"))["modifiedResult"]["textResultForLlm"]
    assert replaced == "thin\n<exited with exit code 2>"


def test_vscode_is_sent_back_on_the_answer_in_its_transcript(tmp_path):
    session = Session()
    edits = {"replacements": [{"filePath": "a.py", "oldString": "1", "newString": "2"}]}
    session.fire(vscode("UserPromptSubmit", prompt="Fix the bug."), "vscode")
    session.fire(vscode("PostToolUse", tool_name="multi_replace_string_in_file", tool_input=edits), "vscode")
    log = transcript(tmp_path, {"type": "assistant.message", "data": {"content": CLAIM}})
    reply = session.fire(vscode("Stop", transcript_path=log), "vscode")
    assert reply["decision"] == reply["hookSpecificOutput"]["decision"] == "block"


@pytest.mark.lesson(14)
def test_antigravity_is_never_told_allow_nor_the_empty_object_that_denies():
    call = antigravity("run_command", {"CommandLine": "ls"})
    assert Session().fire(call, "antigravity", "PreToolUse") == {"decision": "ask"}
    forced = reply_to("antigravity", call, Confirm("Why?"), flags=("PreToolUse",))
    assert forced == {"decision": "force_ask", "reason": "Why?"}


@pytest.mark.parametrize(("error", "decision"), [("", None), ("exit status 1", "continue")])
def test_antigravity_is_sent_back_unless_its_check_passed(tmp_path, error, decision):
    session = Session()
    log = transcript(
        tmp_path,
        {"type": "USER_INPUT", "step_index": 0, "content": "<USER_REQUEST>\nFix the bug.\n</USER_REQUEST>"},
        {"type": "PLANNER_RESPONSE", "content": CLAIM},
    )
    for flag, payload in [
        ("PreInvocation", antigravity()),
        ("PostToolUse", antigravity("write_to_file", {"TargetFile": "a.py", "CodeContent": "1"}, stepIdx=1)),
        ("PreInvocation", antigravity()),
        ("PostToolUse", antigravity("run_command", {"CommandLine": "pytest"}, error=error, stepIdx=2)),
        ("Stop", antigravity(terminationReason="NO_TOOL_CALL", fullyIdle=True)),
    ]:
        reply = session.fire(payload | {"transcriptPath": log}, "antigravity", flag)
    assert reply.get("decision") == decision


def test_copilots_camel_case_payload_is_guarded():
    call = {"sessionId": "s", "timestamp": 1, "toolName": "bash", "toolArgs": '{"command": "rm -rf ~"}'}
    assert InProcess()(call, arguments=("vscode",))["permissionDecision"] == "deny"
