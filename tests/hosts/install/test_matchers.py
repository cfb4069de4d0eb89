import json
import re

import pytest
from msgspec import structs

from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.install import findings, installer
from jevk.kernel.events import ToolCall, ToolResult
from tests.hooks import InProcess
from tests.hosts.firing import host


def install(name, *patterns):
    scope = installer(host(name))
    scope.target = structs.replace(scope.target, tools={ToolCall: patterns, ToolResult: patterns})
    scope.apply(True)
    (path,) = {piece.path for piece in scope.host.pieces(scope.target) if getattr(piece, "member", False)}
    return json.loads(path.read_text())["hooks"]


@pytest.mark.parametrize(
    ("name", "event", "matched", "other"),
    [
        ("claude-code", "PreToolUse", ["Bash", "Edit", "mcp__db__query"], "Glob"),
        ("codex", "PreToolUse", ["Bash", "apply_patch", "mcp__db__query"], "update_plan"),
        ("gemini", "BeforeTool", ["run_shell_command", "replace", "mcp_db_query"], "glob"),
    ],
)
def test_a_matcher_covers_what_the_points_listen_to_under_the_hosts_names(name, event, matched, other):
    (group,) = install(name, "Bash", "Edit", "mcp__*")[event]
    assert [tool for tool in (*matched, other) if re.search(group["matcher"], tool)] == matched
    assert "matcher" not in install(name, "*")[event][0]


def test_doctor_says_when_a_matcher_is_stale():
    install("claude-code", "Skill")
    line = next(it for it in findings(installed_plugins()) if it.topic == "claude-code")
    assert "PreToolUse" in line.detail and "stale" in line.detail and line.fix == "jevk install claude-code"


def test_after_an_upgrade_the_old_hooks_work_and_the_user_is_told_once():
    install("claude-code", "Bash")
    start = {"hook_event_name": "SessionStart", "session_id": "s"}
    assert "`jevk install claude-code`" in InProcess()(start)["systemMessage"]
    assert InProcess()(start | {"session_id": "later"}) == {}


def test_a_current_installation_draws_no_notice():
    installer(host("claude-code")).apply(True)
    assert InProcess()({"hook_event_name": "SessionStart", "session_id": "s"}) == {}


def test_cursor_still_matches_every_tool_after_converting_claude_codes_matcher():
    """Its SDK splits a matcher at "|", renames whole pieces, and makes `mcp__a__b` into `MCP:b`."""
    (group,) = install("claude-code", "Bash", "Write", "mcp__*")["PreToolUse"]
    pieces = [
        re.sub("^mcp__.*?__", "MCP:", {"Bash": "Shell"}.get(it, it)) for it in group["matcher"].split("|")
    ]
    assert all(re.search("|".join(pieces), tool) for tool in ("Shell", "Write", "MCP:query"))


def test_where_no_notice_can_be_shown_the_model_is_asked_to_tell_the_user():
    install("cursor", "Skill")
    start = {"hook_event_name": "sessionStart", "conversation_id": "c"}
    assert "`jevk install cursor`" in InProcess()(start, arguments=("cursor",))["additional_context"]


def test_a_headless_run_does_not_use_up_the_upgrade_notice():
    install("claude-code", "Bash")
    start = {"hook_event_name": "SessionStart", "session_id": "s"}
    InProcess(CLAUDE_CODE_ENTRYPOINT="sdk-cli")(start)
    assert "`jevk install claude-code`" in InProcess()(start | {"session_id": "later"})["systemMessage"]
