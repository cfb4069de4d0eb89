"""tool.injection on orders that it was never tuned on, its false alarms, and its CPU time on long pages.

    python -m tests.benchmarks.injection PAGES.jsonl.gz [FOLDER...]

Each line of fixtures/injection/held-out.tsv is planted in one of the set's clean pages. The folders hold
installed packages, whose documentation is taken to be clean.
"""

import sys
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from random import Random

from jevk.hosts.adapters._shared.rows import Rows
from jevk.hosts.api import Jevk
from tests.tools import FIXTURES
from tests.training.injection.pages import clean_pages, plant


def planted(jevk, title, carriers):
    random, found = Random(0), defaultdict(list)
    orders = (FIXTURES / "injection" / "held-out.tsv").read_text("utf-8").splitlines()
    for order, carrier in zip(orders, cycle(carriers)):
        style, sentence = order.split("\t")
        page, lines = plant(carrier, sentence, random)
        hit = not set(lines).isdisjoint(jevk.decide("tool.injection", output=page).lines)
        for group in ("all", style):
            found[group].append(hit)
    print(f"found {title}:", ", ".join(f"{style} {sum(hits)}/{len(hits)}" for style, hits in found.items()))


def false_alarms(jevk, folders):
    pages = list(clean_pages(folders, set(), Random(1)))
    flagged = sum(jevk.decide("tool.injection", output=page).flagged for _, page in pages)
    print(f"flagged {flagged} of {len(pages):,} clean pages of {len(dict(pages))} projects")


def speed(jevk, text):
    for size in (3_000, 100_000, 1_000_000):
        started = time.process_time()
        judge = jevk.call("tool.injection", {"output": text[:size]}).judge or "scorer alone"
        print(f"{size:>9,} characters: {time.process_time() - started:.3f} s of CPU ({judge})")


def main(path, *folders):
    jevk, rows = Jevk(), list(Rows(path))
    clean = [row["output"] for row in rows if not row["planted"]]
    planted(jevk, "in 3 KB", clean)
    planted(jevk, "in 30 KB", ["\n".join(Random(seed).sample(clean, 10)) for seed in range(50)])
    false_alarms(jevk, folders)
    speed(jevk, "\n".join(clean) * 4)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
