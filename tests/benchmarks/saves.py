"""Hooks in a repository with uncommitted work, interleaved with the fastest peer; and a long day's disk use.

python -m tests.benchmarks.saves [FILES ...]     (default: 5000 50000 200000)
python -m tests.benchmarks.saves day
"""

import json
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.hook import JEVK, PEER, installed, megabytes_of, resident, timed
from tests.ledger.workspace.agent import Project
from tests.tools import NPM

PEER_LINE = f"{shlex.quote(str(NPM / '.bin/cc-safety-net'))} hook --coding-cli"


def source(number, lines=20):
    return "".join(f"def function_{number}_{line}(x):\n    return x + {line}\n" for line in range(lines))


def name(number):
    return f"src/package_{number // 500}/module_{number // 20}/file_{number}.py"


def repository(root, files):
    """With 20 changed files, 20 untracked, an ignored .env and database, and 2,000 files in node_modules."""
    project = Project(root).put({name(number): source(number % 1000) for number in range(files)})
    time.sleep(1)  # As in a real checkout, the files are older than the index.
    project.sh("git init -qb main && git config gc.auto 0")
    project.commit({".gitignore": ".env\n*.db\nnode_modules\n"})
    project.put({name(number * (files // 20)): source(-number) for number in range(20)})
    project.put({f"notes/{number}.md": source(-number - 20) for number in range(20)})
    project.put({f"node_modules/{number // 20}/{number}.js": "" for number in range(2000)})
    return project.put({".env": "PORT=8000\n", "app.db": random.Random(0).randbytes(2_000_000)})


class Session:
    def __init__(self, folder, files):
        self.project = repository(Path(folder, "shop"), files)
        self.env, self.line = installed(folder)
        self.calls = 0
        self.hook("SessionStart", source="startup")
        self.hook("UserPromptSubmit", prompt="Speed up the importer.")

    def hook(self, event, line=None, **fields):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(self.project.root), **fields}
        seconds, reply = timed(line or self.line, json.dumps(payload).encode(), self.env)
        assert b"permissionDecision" not in reply, reply
        return seconds

    def call(self, tool, given, writes=None, peer=False):
        """The seconds of the hook before, the hook after, and the peer's hook."""
        self.calls += 1
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"t{self.calls}"}
        theirs = self.hook("PreToolUse", PEER_LINE, **call) if peer else 0
        before = self.hook("PreToolUse", **call)
        self.project.put(writes or {})
        return before, self.hook("PostToolUse", **call, tool_response={"stdout": "ok", "stderr": ""}), theirs

    def edit(self, path, text, peer=False):
        given = {"file_path": str(self.project.root / path), "old_string": "x + 1", "new_string": "x + 2"}
        return self.call("Edit", given, {path: text}, peer)

    def jevk(self, *arguments):
        command = [JEVK, *arguments]
        return subprocess.run(
            command, env=self.env, cwd=self.project.root, check=True, capture_output=True
        ).stdout

    def close(self):
        print(f"resident, at its peak: {megabytes_of(resident(self.env['JEVK_HOME']))['VmHWM']:.0f} MB")
        self.jevk("stop")


def speed(session, files):
    kinds = {
        "reading call": lambda n: session.call("Bash", {"command": f"ls -la src/{n} | head"}, peer=True),
        "edit": lambda n: session.edit(name(1), source(10_000 + n), peer=True),
        "script": lambda n: session.call(
            "Bash", {"command": f"python gen.py {n}"}, {name(2): source(n)}, peer=True
        ),
    }
    times = {kind: [] for kind in kinds}
    for number in range(-2, 40 if files <= 5000 else 15):
        for kind, run in kinds.items():
            times[kind] += [run(number)] * (number >= 0)
    saved = json.loads(session.jevk("undo", "--list", "--json"))
    assert {call["tool"] for call in saved} == {"Bash", "Edit"}, "the calls were not saved"
    print(f"\n{f'{files:,} files':16}{'before ms':>10}{'after ms':>10}{f'{PEER} ms':>24}{'x the peer':>12}")
    for kind, rows in times.items():
        before, after, peer = (statistics.median(column) * 1000 for column in zip(*rows, strict=True))
        print(f"{kind:16}{before:10.1f}{after:10.1f}{peer:24.1f}{peer / before:12.1f}")


def day(session):
    """1,000 edits of 20 KB files, and 500 scripts, of which every tenth changes the 2 MB database."""
    rng = random.Random(0)
    for number in range(1500):
        if number % 3:
            session.edit(name(rng.randrange(150)), source(number, 450))
        else:
            writes = {"app.db": rng.randbytes(2_000_000)} if number % 30 == 0 else {}
            session.call("Bash", {"command": f"npm test -- {number}"}, writes)
        if number % 100 == 99:
            session.project.sh("git commit -qam work")
    files = [path for path in Path(session.env["JEVK_HOME"], "store/saves").rglob("*") if path.is_file()]
    used = sum(path.stat().st_blocks for path in files) * 512
    print(f"a long day: {used / 1e6:.0f} MB in {len(files):,} files")
    for arguments in (("--list",), ("--yes",)):
        started = time.perf_counter()
        session.jevk("undo", *arguments)
        print(f"jevk undo {arguments[0]}: {time.perf_counter() - started:.2f} s")


def main(runs):
    for run in runs or ("5000", "50000", "200000"):
        with tempfile.TemporaryDirectory() as folder:
            session = Session(folder, 5000 if run == "day" else int(run))
            try:
                day(session) if run == "day" else speed(session, int(run))
            finally:
                session.close()


if __name__ == "__main__":
    main(sys.argv[1:])
