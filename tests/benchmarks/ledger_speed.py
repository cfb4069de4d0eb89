"""`jevk ledger --json` over a million records, against a bare json.loads pass over the same file.

Usage: python tests/benchmarks/ledger_speed.py LEDGER_FOLDER [RECORDS]
The folder's real lines are repeated with fresh ids. Both sides are whole processes, run in turn.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

JEVK = str(Path(sys.executable).with_name("jevk"))
BARE = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
RUNS = 3


def repeated(records):
    for lap in count():
        for record in records:
            fresh = {key: f"{lap:06x}{record[key][6:]}" for key in ("id", "of") if key in record}
            yield json.dumps(record | fresh, separators=(",", ":")) + "\n"


def measure(command, home):
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env={"HOME": home, "JEVK_HOME": home})
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main(folder, size="1000000"):
    real = [json.loads(line) for path in Path(folder).glob("*.ndjson") for line in path.open()]
    mixes = {"as recorded": real, "no passes": [each for each in real if each.get("action") != "pass"]}
    print("| Records | jevk, wall / CPU | json.loads, wall / CPU | Ratio, wall / CPU | Peak memory |")
    print("|---|---|---|---|---|")
    for name, records in mixes.items():
        with tempfile.TemporaryDirectory() as home:
            path = Path(home, "ledger", "big.ndjson")
            path.parent.mkdir()
            with path.open("w") as file:
                file.writelines(islice(repeated(records), int(size)))
            commands = [JEVK, "ledger", "--json"], [sys.executable, "-c", BARE, str(path)]
            runs = [[measure(command, home) for command in commands] for _ in range(RUNS)]
        ours, bare = ([*map(statistics.median, zip(*side, strict=True))] for side in zip(*runs, strict=True))
        print(
            f"| {name} | {ours[0]:.2f} / {ours[1]:.2f} s | {bare[0]:.2f} / {bare[1]:.2f} s "
            f"| {ours[0] / bare[0]:.2f} / {ours[1] / bare[1]:.2f} | {ours[2]:.0f} MB |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
