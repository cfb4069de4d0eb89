"""`jevk ledger --from` over 50 ledgers, against a bare json.loads pass over the same files.

Usage: python tests/benchmarks/ledger_speed.py LEDGER_FOLDER [RECORDS]
The folder's real lines are repeated with fresh ids, and one ledger is there twice. Both sides are whole
processes, run in turn.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

JEVK = str(Path(sys.executable).with_name("jevk"))
BARE = "import json, sys\nfor p in sys.argv[1:]:\n for line in open(p, encoding='utf-8'): json.loads(line)"
RUNS, LEDGERS = 1, 50


def repeated(records):
    for lap in count():
        for record in records:
            fresh = {key: f"{lap:06x}{record[key][4:]}" for key in ("id", "of") if key in record}
            yield json.dumps(record | fresh, separators=(",", ":")) + "\n"


def measure(command, home):
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env={"HOME": home, "JEVK_HOME": home})
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main(folder, size="10000000"):
    real = [json.loads(line) for path in Path(folder).glob("*.ndjson") for line in path.open()]
    assert real, "The folder holds no ledger."
    mixes = {"as recorded": real, "no passes": [each for each in real if each.get("action") != "pass"]}
    print("| Records | jevk, wall / CPU | json.loads, wall / CPU | Ratio, wall / CPU | Peak memory |")
    print("|---|---|---|---|---|")
    for name, records in mixes.items():
        with tempfile.TemporaryDirectory() as home:
            lines, team = repeated(records), Path(home, "team")
            paths = [team / str(number) / "2027-01-01.ndjson" for number in range(LEDGERS)]
            for path in paths:
                path.parent.mkdir(parents=True)
                with path.open("w") as file:
                    file.writelines(islice(lines, int(size) // LEDGERS))
            paths.append(shutil.copy(paths[0], team / "copy.ndjson"))
            commands = [JEVK, "ledger", "--json", "--from", team], [sys.executable, "-c", BARE, *paths]
            runs = [[measure(command, home) for command in commands] for _ in range(RUNS)]
        ours, bare = ([*map(statistics.median, zip(*side, strict=True))] for side in zip(*runs, strict=True))
        print(
            f"| {name} | {ours[0]:.2f} / {ours[1]:.2f} s | {bare[0]:.2f} / {bare[1]:.2f} s "
            f"| {ours[0] / bare[0]:.2f} / {ours[1] / bare[1]:.2f} | {ours[2]:.0f} MB |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
