"""The time that hooks add to one shell call in the real Claude Code, against a scripted model.

python -m tests.benchmarks.hosts_claude_code [ROUNDS]

One Claude Code runs for each set-up, and they take turns.
A call is timed from the model's answer to the next request.
"""

import json
import shlex
import shutil
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.hook import JEVK, PEER
from tests.real.drivers.claude_code import ClaudeCode
from tests.real.model import Say, Shell
from tests.tools import NPM

BARE, COMMANDS, MODULE = "no hooks", "jevk, command hooks only", "jevk, with its module"
WARM_UP = 5


def prepared(name, folder):
    folder.mkdir()
    host = ClaudeCode(folder)
    settings = host.home / ".claude/settings.json"
    if name in (BARE, PEER):
        host.execute([JEVK, "uninstall", "claude-code", "--yes"])
    if name == COMMANDS:
        shutil.rmtree(host.home / ".claude/skills/jevk-history")
    if name == PEER:
        line = f"{shlex.quote(str(NPM / '.bin/cc-safety-net'))} hook --coding-cli"
        hooks = {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": line}]}]}
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"hooks": hooks}))
    return host


def main(rounds=100):
    names = (BARE, PEER, COMMANDS, MODULE)
    turns = [threading.Semaphore(0) for _ in names]
    everyone = threading.Barrier(len(names), action=turns[0].release)

    def run(index, host):
        times, started = [], []

        def step(_):
            if started:
                times.append(time.perf_counter() - started.pop())
                time.sleep(0.05)  # Work after a reply is not charged to the next set-up.
                turns[(index + 1) % len(names)].release()
            else:
                everyone.wait()
            if len(times) == rounds + WARM_UP:
                everyone.wait()
                return Say("Done.")
            turns[index].acquire()
            started.append(time.perf_counter())
            return Shell(f"echo call {len(times)}")

        host.model.steps = [step] * (rounds + WARM_UP + 1)
        host.execute(host.command("Count."))
        host.execute([JEVK, "stop"])
        return times[WARM_UP:]

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(names)) as pool:
        hosts = [prepared(name, Path(folder, str(index))) for index, name in enumerate(names)]
        times = dict(zip(names, pool.map(run, range(len(names)), hosts), strict=True))
    added = {
        name: statistics.median(ours - bare for ours, bare in zip(each, times[BARE], strict=True))
        for name, each in times.items()
    }
    print(f"{'median ms':28}{'call':>8}{'added':>8}{'added / peer':>14}")
    for name, each in times.items():
        call = statistics.median(each)
        print(f"{name:28}{call * 1000:8.1f}{added[name] * 1000:8.1f}{added[name] / added[PEER]:14.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
