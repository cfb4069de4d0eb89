import json
import re

import pytest
from msgspec import structs

from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.install import findings, installer
from jevk.kernel.events import ToolCall, ToolResult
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
