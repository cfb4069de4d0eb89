"""Every hook line gets its payload, on stdin and as the here-document that Cursor appends."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from jevk.hosts.install import installer
from tests.hosts.firing import DESTRUCTIVE, Session, host
from tests.tools import ROOT

CURSOR = {"conversation_id": "c", "cursor_version": "3", "workspace_roots": ["/work"]}
CLAUDE = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": DESTRUCTIVE}}
PAYLOADS = {
    "claude-code": CLAUDE,
    "codex": CLAUDE,
    "vscode": CLAUDE,
    "gemini": CLAUDE | {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"},
    "cursor": CURSOR | {"hook_event_name": "beforeShellExecution", "command": DESTRUCTIVE},
    "antigravity-gate": {
        "conversationId": "c",
        "toolCall": {"name": "run_command", "args": {"CommandLine": DESTRUCTIVE}},
    },
}


def lines(value):
    if isinstance(value, dict):
        yield from (value[key] for key in ("command", "bash") if key in value and "args" not in value)
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from lines(inner)


def installed(name):
    scope = installer(host(name))
    scope.apply(True)
    files = {piece.path for piece in scope.host.pieces(scope.target) if piece.path.suffix == ".json"}
    return {line for file in files for line in lines(json.loads(file.read_text()))}


def test_every_line_gets_its_payload_by_both_transports():
    cases = [(name, line) for name in PAYLOADS for line in installed(name)]
    for name in ("claude-code", "codex"):
        native = json.loads((ROOT / f"hosts/native/hooks/{name}.json").read_text())
        cases += [(name, line) for line in set(lines(native))]
    cases = [(name, line) for name, line in cases if "--notices" not in line]  # It gives no verdicts.
    assert {name for name, _ in cases} == set(PAYLOADS)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for name, line in cases:
        payload = json.dumps(PAYLOADS[name])
        for script, stdin in (
            (line, payload),
            (f"{line} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF", ""),
        ):
            done = subprocess.run(["sh", "-c", script], input=stdin, capture_output=True, text=True, env=env)
            assert "[jevk verdict" in done.stdout, script


def test_a_cursor_line_from_the_first_release_does_not_silence_claude_codes_hooks():
    (line,) = installed("cursor")
    old = {"hooks": {"beforeShellExecution": [{"command": line.removeprefix("{ ").removesuffix("; }")}]}}
    (Path.home() / ".cursor/hooks.json").write_text(json.dumps(old))
    call = CURSOR | CLAUDE | {"hook_event_name": "preToolUse", "tool_name": "Shell"}
    assert Session().fire(call, "claude-code")["permission"] == "deny"


def test_a_codex_line_is_one_plain_command_that_any_login_shell_can_run():
    """Codex gives a hook to the account's shell, and fish knows neither braces nor `NAME=$(...)`."""
    native = json.loads((ROOT / "hosts/native/hooks/codex.json").read_text())
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for line in {*installed("codex"), *lines(native)}:
        ending = "--notices" in line
        payload = json.dumps({"hook_event_name": "SessionEnd"} if ending else CLAUDE)
        words = shlex.split(line.removeprefix("exec "))
        done = subprocess.run(words, input=payload, capture_output=True, text=True, env=env, check=True)
        assert ending or "[jevk verdict" in done.stdout, line
