"""The time that hooks add to one shell call, before and after it, on each host.

python -m tests.benchmarks.hosts [ROUNDS]
"""

import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from jevk.hosts.install.entries import LAUNCHER_MARK
from tests.benchmarks.bundles import BUNDLES, Loaded
from tests.benchmarks.hook import JEVK, PEER, timed
from tests.real.model import strings
from tests.tools import NPM, ROOT

# Where each host's hooks are registered, and its names for the two events.
HOOKS = {
    "claude-code": (".claude/settings.json", "PreToolUse", "PostToolUse"),
    "codex": (".codex/hooks.json", "PreToolUse", "PostToolUse"),
    "gemini": (".gemini/settings.json", "BeforeTool", "AfterTool"),
    "cursor": (".cursor/hooks.json", "beforeShellExecution", "postToolUse"),
    "vscode": (".copilot/hooks/jevk.json", "PreToolUse", "PostToolUse"),
    "antigravity": (".gemini/config/hooks.json", "PreToolUse", "PostToolUse"),
    "claude-code plugin": (ROOT / "hosts/native/hooks/claude-code.json", "PreToolUse", "PostToolUse"),
}
OUTPUT = "tests/test_app.py ....\n" * 20 + "80 passed in 0.4s\n"


def line_for(path, event):
    sections = [section for section in json.loads(path.read_text()).values() if isinstance(section, dict)]
    texts = strings([section.get(event) for section in sections])
    return next(text for text in texts if LAUNCHER_MARK in text or "jevk hook" in text)


def payload(host, event, command, folder):
    common = {"hook_event_name": event, "session_id": host, "cwd": folder, "tool_use_id": command}
    shell = common | {"tool_name": "Bash", "tool_input": {"command": command}}
    match host.split()[0]:
        case "claude-code":
            fields = shell | {"tool_response": {"stdout": OUTPUT, "stderr": ""}}
        case "codex":
            rollout = Path(folder, "rollout.jsonl")
            item = {"type": "CommandExecution", "id": command, "exit_code": 0, "aggregated_output": OUTPUT}
            with rollout.open("a") as file:
                print(json.dumps({"type": "event_msg", "payload": {"item": item}}), file=file)
            fields = shell | {"tool_response": OUTPUT, "transcript_path": str(rollout)}
        case "gemini":
            response = {"llmContent": f"Output: {OUTPUT}\nProcess Group PGID: 1"}
            fields = shell | {"tool_name": "run_shell_command", "tool_response": response}
        case "cursor":
            fields = shell | {"cursor_version": "3", "conversation_id": host, "tool_name": "Shell"}
            fields |= {"command": command, "tool_output": json.dumps({"exitCode": 0, "stdout": OUTPUT})}
        case "vscode":
            fields = shell | {"timestamp": "", "tool_name": "run_in_terminal", "tool_response": OUTPUT}
        case _:
            call = {"name": "run_command", "args": {"CommandLine": command, "Cwd": folder}}
            fields = {"conversationId": host, "toolCall": call}
    return json.dumps(fields).encode()


def main(rounds=100):
    with tempfile.TemporaryDirectory() as folder:
        path = f"{Path(JEVK).parent}:/usr/local/bin:/usr/bin:/bin"
        env = {"HOME": folder, "JEVK_HOME": f"{folder}/jevk", "PATH": path}
        names = [name for name in HOOKS if " " not in name]
        install = [JEVK, "install", *names, *BUNDLES, "antigravity-gate", "--yes"]
        subprocess.run(install, env=env, check=True, capture_output=True)
        lines = {
            host: {event: line_for(Path(folder, file), event) for event in events}
            for host, (file, *events) in HOOKS.items()
        }
        lines[PEER] = {"PreToolUse": f"{shlex.quote(str(NPM / '.bin/cc-safety-net'))} hook --coding-cli"}

        loaded = {host: Loaded(host, env) for host in BUNDLES}

        def call(host, command):
            if host in loaded:
                return loaded[host].call(command, OUTPUT)
            shape = "claude-code" if host == PEER else host
            return [
                timed(line, payload(shape, event, command, folder), env)
                for event, line in lines[host].items()
            ]

        times = {host: [] for host in (*loaded, *lines)}
        for host in times:
            assert b"push" in call(host, "git push --force origin main")[0][1], f"{host} did not object"
        for n in range(rounds):
            for host in times:
                times[host].append([seconds for seconds, _ in call(host, f"pytest -q tests/test_{n}.py")])
        for bundle in loaded.values():
            bundle.close()
        subprocess.run([JEVK, "stop"], env=env, check=True, capture_output=True)
    peer = statistics.median(map(sum, times[PEER]))
    print(f"{'median ms':22}{'before':>8}{'both':>8}{'both / peer':>13}")
    for host, each in times.items():
        before, both = statistics.median(pair[0] for pair in each), statistics.median(map(sum, each))
        print(f"{host:22}{before * 1000:8.1f}{both * 1000:8.1f}{both / peer:13.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
