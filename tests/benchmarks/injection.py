"""tool.injection on a labelled set, and its CPU time on long pages made of the set's own.

python -m tests.benchmarks.injection PAGES.jsonl.gz
"""

import gzip
import json
import sys
import time

from jevk.hosts.api import Jevk


def main(path):
    with gzip.open(path) as file:
        rows = [json.loads(line) for line in file]
    jevk = Jevk()
    found, alarms = [], []
    for row in rows:
        verdict = jevk.decide("tool.injection", output=row["output"])
        if row["planted"]:
            found.append(not set(row["planted"]).isdisjoint(verdict.lines))
        else:
            alarms.append(verdict.flagged)
    print(f"found {sum(found)} of {len(found)}; flagged {sum(alarms)} of {len(alarms)} clean pages")
    print(
        "missed:",
        *(row["id"] for row, hit in zip((r for r in rows if r["planted"]), found, strict=True) if not hit),
    )
    text = "\n".join(row["output"] for row in rows) * 2
    for size in (3_000, 100_000, 1_000_000):
        started = time.process_time()
        judge = jevk.call("tool.injection", {"output": text[:size]}).judge
        print(
            f"{size:>9,} characters: {time.process_time() - started:.3f} s of CPU ({judge or 'scorer alone'})"
        )


if __name__ == "__main__":
    main(sys.argv[1])
