"""One warm PreToolUse check as a whole process, interleaved with the fastest peer and a bare interpreter.

python -m tests.benchmarks.hook [ROUNDS]
"""

import json
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.tools import NPM

JEVK = str(Path(sys.executable).with_name("jevk"))
PEER = "cc-safety-net 2.4.5"
BARE = "python -I -S -c pass"
# Each round has a command of its own, so that no cache answers for the parser.
COMMANDS = [
    "git status && pytest -q tests/test_{n}.py | tail -20",
    "git reset --hard HEAD~{n}",
    "ls -la src/{n}",
]


def timed(line, payload, env):
    """Hosts run a hook through `sh -c`."""
    started = time.perf_counter()
    done = subprocess.run(
        ["/bin/sh", "-c", line], input=payload, capture_output=True, env=env, check=True, cwd=env["HOME"]
    )
    return time.perf_counter() - started, done.stdout


def resident(home):
    return int((Path(home) / "run" / "kernel.lock").read_text())


def megabytes_of(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {key: int(status[key].split()[0]) / 1000 for key in ("VmRSS", "VmHWM")}


def installed(folder):
    """A clean environment in which jevk is installed, and the command that it registered."""
    env = {"HOME": folder, "JEVK_HOME": f"{folder}/jevk", "PATH": "/usr/local/bin:/usr/bin:/bin"}
    subprocess.run([JEVK, "install", "claude-code", "--yes"], env=env, check=True, capture_output=True)
    settings = json.loads(Path(folder, ".claude/settings.json").read_text())
    return env, settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


def main(rounds=150):
    with tempfile.TemporaryDirectory() as folder:
        env, registered = installed(folder)
        lines = {
            PEER: f"{shlex.quote(str(NPM / '.bin/cc-safety-net'))} hook --coding-cli",
            "registered hook": registered,
            "jevk hook": f"{shlex.quote(JEVK)} hook claude-code",
            BARE: f"{shlex.quote(sys.executable)} -I -S -c pass",
        }
        times = {name: [] for name in lines}
        for n in range(-3, rounds):
            command = COMMANDS[n % 3].format(n=abs(n))
            call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"t{n}"}
            payload = json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": folder, **call})
            for name, line in lines.items():
                seconds, reply = timed(line, payload.encode(), env)
                assert name == BARE or bool(reply.strip()) == ("reset" in command), (name, reply)
                times[name] += [seconds] * (n >= 0)
        memory = megabytes_of(resident(env["JEVK_HOME"]))["VmRSS"]
        subprocess.run([JEVK, "stop"], env=env, check=True, capture_output=True)
    medians = {name: statistics.median(each) for name, each in times.items()}
    print(f"{'':22}{'median ms':>10}{'x the peer':>12}{'x bare':>8}")
    for name, median in medians.items():
        print(f"{name:22}{median * 1000:10.1f}{medians[PEER] / median:12.1f}{median / medians[BARE]:8.2f}")
    print(f"resident: {memory:.0f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
