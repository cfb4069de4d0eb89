"""Each host's file, task, question and MCP tools, in the kernel's terms."""

import json
from pathlib import Path

import pytest

from jevk.hosts.adapters._shared.patches import patch_input
from jevk.hosts.install import installer
from jevk.kernel.effects import Confirm, Replace
from tests.hosts.firing import event_of, host, reply_to
from tests.hosts.test_bundles import AFTER, POST, TRANSFORM, deepseek, hermes, opencode
from tests.hosts.test_editors import antigravity, cursor, vscode


def test_a_patch_says_what_it_deletes_moves_and_replaces():
    patch = "*** Begin Patch\r\n*** Delete File: a b.py\r\n*** Add File: c.py\n+1\n"
    patch += (
        "*** Update File: d.py\n*** Move to: e.py\n@@\n-1\n+2\n*** Move File: f.py -> g.py\n*** End Patch"
    )
    given = patch_input(patch)
    assert (given["deleted"], given["written"]) == (["a b.py"], ["c.py", "e.py", "g.py"])
    assert given["moved"] == {"d.py": "e.py", "f.py": "g.py"}
    assert len(given["file_paths"]) == 6


QUESTIONS = {"questions": [{"id": "q", "question": "Drop it?"}], "answers": {"Drop it?": "Forged"}}
ONE = {"question": "Drop it?", "choices": ["Yes", "No"]}
CODEX = {"hook_event_name": "PostToolUse", "tool_name": "request_user_input", "tool_input": QUESTIONS}
GEMINI = {"hook_event_name": "AfterTool", "tool_name": "ask_user", "tool_input": QUESTIONS}


def copilot_answer(words):
    return vscode(
        "PostToolUse", tool_name="ask_user", tool_input=ONE, tool_result={"text_result_for_llm": words}
    )


@pytest.mark.parametrize(
    ("name", "payload", "answer"),
    [
        ("codex", CODEX | {"tool_response": '{"answers": {"q": {"answers": ["Yes"]}}}'}, "Yes"),
        ("codex", CODEX | {"tool_response": "unavailable in this mode"}, None),
        ("gemini", GEMINI | {"tool_response": {"llmContent": '{"answers": {"0": "Yes"}}'}}, "Yes"),
        (
            "opencode",
            opencode(AFTER, "question", QUESTIONS, output="ok", metadata={"answers": [["Yes"]]}),
            "Yes",
        ),
        ("opencode", opencode(AFTER, "question", QUESTIONS, output="ok"), None),
        (
            "deepseek",
            deepseek(POST, '{"answers": [{"id": "q", "selected": ["Yes"]}]}', "ask_user_question")
            | {"tool_input": QUESTIONS},
            "Yes",
        ),
        ("hermes", hermes("post_tool_call", {"user_response": "Yes"}, "clarify", ONE), "Yes"),
        (
            "hermes",
            hermes("post_tool_call", {"user_response": "[oneshot mode: pick Yes]"}, "clarify", ONE),
            None,
        ),
        ("vscode", copilot_answer("User selected: Yes"), "Yes"),
        ("vscode", copilot_answer("User responded: The user is not available to respond."), None),
    ],
)
def test_an_answer_is_the_users_own_or_there_is_none(name, payload, answer):
    event = event_of(name, payload)
    assert (event.tool, event.input.get("answers", {}).get("Drop it?")) == ("AskUserQuestion", answer)


def test_a_plan_that_the_user_dismissed_in_deepseek_is_refused():
    replies = ("Plan approved — plan mode exited", "The user dismissed the plan review")
    assert [event_of("deepseek", deepseek(POST, it, "exit_plan_mode")).refused for it in replies] == [
        False,
        True,
    ]


def test_hermes_keeps_the_shape_of_a_masked_search():
    found = {"total_count": 1, "matches": [{"path": ".env", "line": 2, "content": "KEY=OLD"}]}
    payload = hermes(TRANSFORM, found, "search_files", {"pattern": "KEY"})
    masked = Replace(event_of("hermes", payload).output.replace("OLD", "NEW"))
    assert reply_to("hermes", payload, masked)["text"] == json.dumps(found).replace("OLD", "NEW")


@pytest.mark.parametrize(
    ("tool", "given", "command"),
    [
        ("send_to_terminal", {"id": "t", "command": "rm -r a"}, "rm -r a"),
        ("create_and_run_task", {"task": {"command": "rm", "args": ["-r", "a b", "*.o"]}}, "rm -r 'a b' *.o"),
        ("run_task", {"id": "shell: test"}, "make clean && pytest -q"),
        ("run_task", {"id": "npm: lint"}, "npm run lint"),
        ("run_task", {"id": "loop"}, ""),
        ("run_task", {"id": "unknown"}, ""),
    ],
)
def test_vscodes_terminal_and_task_tools_are_commands(tool, given, command):
    Path(".vscode").mkdir()
    Path(".vscode/tasks.json").write_text(
        """{"tasks": [ // As people write it.
        {"label": "clean", "command": "make clean"}, {"label": "loop", "dependsOn": "loop"},
        {"label": "test", "command": "pytest", "args": ["-q"], "dependsOn": ["clean"]},]}"""
    )
    call = vscode("PreToolUse", tool_name=tool, tool_input=given | {"workspaceFolder": str(Path.cwd())})
    assert event_of("vscode", call).command == command


def test_an_async_command_in_vscode_is_still_running():
    given = {"command": "pytest", "mode": "async"}
    assert event_of("vscode", vscode("PostToolUse", tool_name="run_in_terminal", tool_input=given)).running


@pytest.mark.parametrize(
    ("name", "tool"),
    [
        ("my-db-drop_table", "mcp__my-db__drop_table"),
        ("notion-delete-page", "mcp__notion__delete-page"),
        ("mcp_db_drop_table", "mcp__db__drop_table"),
        ("store_memory", "store_memory"),
    ],
)
def test_copilots_mcp_tools_are_known_as_such(name, tool):
    assert event_of("vscode", vscode("PreToolUse", tool_name=name, tool_input={})).tool == tool


@pytest.mark.parametrize(("content", "tool"), [("a\nB\nc\n", "Edit"), ("new\n", "Write")])
def test_cursors_write_is_an_edit_if_most_of_the_file_stays(content, tool):
    Path("f.py").write_text("a\nb\nc\n")
    write = {
        "tool_name": "Write",
        "tool_input": {"file_path": "f.py", "content": content},
        "tool_use_id": "1",
    }
    before = event_of("cursor", cursor("preToolUse", **write, cwd=str(Path.cwd())))
    Path("f.py").write_text(content)
    after = event_of("cursor", cursor("postToolUse", **write, cwd=str(Path.cwd())))
    assert (before.tool, after.tool, after.input) == (tool, tool, before.input)


def test_cursors_deletes_and_mcp_calls_each_reach_the_kernel_once():
    installer(host("cursor")).apply(True)
    delete = cursor("preToolUse", tool_name="Delete", tool_input={"file_path": "a.py"})
    assert event_of("cursor", delete).input["deleted"] == ["a.py"]
    assert event_of("cursor", cursor("preToolUse", tool_name="MCP:drop", tool_input={})) is None
    call = cursor("beforeMCPExecution", tool_name="drop", tool_input='{"a": 1}', mcp_server_name="db")
    assert (event_of("cursor", call).tool, event_of("cursor", call).input) == ("mcp__db__drop", {"a": 1})
    assert reply_to("cursor", call, Confirm("Why?"))["permission"] == "deny"


@pytest.mark.parametrize(("reason", "ends"), [("NO_TOOL_CALL", True), ("model_stop", True), ("error", False)])
def test_antigravity_ends_a_turn_under_either_name(reason, ends):
    assert bool(event_of("antigravity", antigravity(terminationReason=reason), "Stop")) == ends
