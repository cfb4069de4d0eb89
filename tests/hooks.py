"""Claude Code's payloads, and ways to fire them at the real hook."""

import json
import os
import subprocess

from jevk.hosts.hook.handler import Caller, Hooks
from jevk.hosts.resident.command import launcher
from jevk.kernel.config.site import Home
from tests.tools import FIXTURES

LOG = "".join(f"Compiling unit_{n:04} (stage {n % 7} of 7)\n" for n in range(400)) + "Build finished"


def captured(name, **changes):
    payload = json.loads((FIXTURES / "claude-code" / f"{name}.json").read_text())
    return payload | {"session_id": "s", "cwd": "/home/user/project"} | changes


def prompt(text, **changes):
    return captured("UserPromptSubmit", prompt=text, **changes)


def about_to_run(command, **changes):
    return captured("PreToolUse.bash", tool_input={"command": command}, **changes)


def ran(command, output, **changes):
    payload = captured("PostToolUse.bash", tool_input={"command": command}, **changes)
    return payload | {"tool_response": payload["tool_response"] | {"stdout": output}}


def edited(path="app.py", **changes):
    edit = {"file_path": f"/home/user/project/{path}", "old_string": "a", "new_string": "b"}
    return captured("PostToolUse.edit", tool_input=edit, **changes)


def stop(text="Fixed. All tests pass.", **changes):
    return captured("Stop", last_assistant_message=text, **changes)


def encoded(payload):
    return payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False).encode()


def fire(payload, *arguments, env=None):
    """Through the command that installers register. It must exit 0 and keep off stderr."""
    command = [*launcher(), *(arguments or ["claude-code"])]
    done = subprocess.run(
        command, input=encoded(payload), capture_output=True, env=os.environ | (env or {}), timeout=60
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "{}")


class InProcess:
    """The same path, less the socket."""

    def __init__(self, **env):
        self._hooks, self._env = Hooks(), os.environ | env

    def __call__(self, *payloads, arguments=("claude-code",)):
        caller = Caller("", "/", arguments, self._env, Home.of(self._env))
        replies = [self._hooks.answer(caller, encoded(payload)) for payload in payloads]
        return json.loads(replies[-1] or "{}")


def decision(reply):
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def ledger(home, point=None):
    """The verdict lines."""
    lines = [line for path in sorted(home.glob("ledger/*.ndjson")) for line in path.read_text().splitlines()]
    return [row for row in map(json.loads, lines) if "mode" in row and point in (None, row["point"])]
