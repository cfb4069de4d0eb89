"""What a policy adds to a warm hook, as a whole process, interleaved with no policy and a bare interpreter.

python -m tests.benchmarks.policy [ROUNDS]
"""

import json
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

from jevk.hosts.resident import launcher
from tests.benchmarks.hook import BARE, installed, timed

PROGRAMS = ("git", "npm", "kubectl", "terraform", "docker", "aws", "pytest", "cat", "make", "*")
COMMANDS = ["git status && pytest -q tests/test_{n}.py | tail -20", "echo {n} > out.txt", "ls -la src/{n}"]


def policy(size):
    """Four fifths are patterns, of which a tenth start with a wildcard, and the rest are paths."""
    patterns = [f"{PROGRAMS[n % 10]} verb{n} --flag{n}" for n in range(size * 4 // 5)]
    paths = [f"folder{n}/**" if n % 2 else f"*.kind{n}" for n in range(size // 5)]
    half = len(patterns) // 2
    return json.dumps(
        {"points": {"tool.risk": {"deny": patterns[:half], "ask": patterns[half:], "protect": paths}}}
    )


def main(rounds=150):
    with tempfile.TemporaryDirectory() as folder:
        env, hook = installed(folder)
        (work := Path(folder, "work")).mkdir()
        runs = {BARE: (f"{shlex.quote(sys.executable)} -I -S -c pass", env)}
        for size in (0, 200, 2000):
            (path := Path(folder, f"{size}.yaml")).write_text(policy(size))
            runs[f"{size} rules"] = hook, env | {"JEVK_POLICY": str(path)}
        times = {name: [] for name in runs}
        for n in range(rounds):
            for name, (line, variables) in runs.items():
                call = {"tool_name": "Bash", "tool_input": {"command": COMMANDS[n % 3].format(n=n)}}
                event = {
                    "hook_event_name": "PreToolUse",
                    "session_id": name,
                    "cwd": str(work),
                    "tool_use_id": f"{name}{n}",
                }
                times[name].append(timed(line, json.dumps(event | call).encode(), variables)[0] * 1000)
        for name in ("200 rules", "2000 rules"):
            denied = event | {
                "tool_name": "Bash",
                "tool_input": {"command": "git --flag0 verb0"},
                "session_id": name,
            }
            assert b"deny" in timed(hook, json.dumps(denied).encode(), runs[name][1])[1]
        launcher.stop(f"{env['JEVK_HOME']}/run")
    bare = statistics.median(times[BARE])
    for name, each in times.items():
        median = statistics.median(each[3:])
        print(f"{name:22} median {median:5.1f} ms, {median / bare:.2f}x bare; first call {each[0]:.0f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
