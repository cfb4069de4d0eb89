"""Time tool.admission and context.compaction as their inputs grow, and on awkward shapes.

    python -m tests.benchmarks.context LOGS.jsonl.gz SOURCE_FOLDER

The logs are joined into one output. The history is reads of the Python files under the folder.
"""

import sys
import tempfile
import time
from pathlib import Path

from jevk.hosts.adapters._shared.rows import Rows
from jevk.hosts.api import Jevk
from jevk.kernel.events import Call, Message, Result

TASK = "The nightly export drops rows with an empty customer_id. Find out why and fix it."
AWKWARD = {
    "one line": "a",
    "digits": "7",
    "blank lines": "\n",
    "returns": "a\r",
    "underscores": "_",
    "spaces": " ",
}


def history(folder, megabytes):
    messages, left = [Message("user", TASK)], megabytes * 1e6
    for number, path in enumerate(sorted(folder.rglob("*.py"))):
        lines = path.read_text(errors="replace").split("\n")[:300]
        text = "\n".join(f"{at:6}\t{line}" for at, line in enumerate(lines, 1))
        messages.append(Message("assistant", "", (Call(str(number), "Read", {"file_path": str(path)}),)))
        messages.append(Message("user", "", results=(Result(str(number), text),)))
        if (left := left - len(text)) < 0:
            return messages
    raise SystemExit(f"{folder} holds less than {megabytes} MB of Python.")


def timed(name, jevk, point, **subject):
    spent = []
    for _ in range(3):
        wall, processor = time.perf_counter(), time.process_time()
        jevk.decide(point, **subject)
        spent.append((time.perf_counter() - wall, time.process_time() - processor))
    print(f"{point}, {name}: {min(spent)[0] * 1000:.0f} ms, of processor time {min(spent)[1] * 1000:.0f} ms")


def main(logs, folder):
    log = "\n".join(row["output"][-100_000:] for row in Rows(logs))
    with tempfile.TemporaryDirectory() as home:
        jevk = Jevk(cwd=home, env={"JEVK_HOME": home, "HOME": home})
        outputs = {f"{size / 1e6:g} MB": log[-size:] for size in (10_000, 100_000, 1_000_000, 10_000_000)}
        outputs |= {f"1 MB, {name}": (unit * 1_000_000)[:1_000_000] for name, unit in AWKWARD.items()}
        outputs["1 MB, short lines"] = "\n".join(map(hex, range(130_000)))
        for name, output in outputs.items():
            timed(name, jevk, "tool.admission", task=TASK, command="make", exit_code=2, output=output)
        for megabytes in (0.1, 1, 10):
            timed(f"{megabytes} MB", jevk, "context.compaction", messages=history(folder, megabytes))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
