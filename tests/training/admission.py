"""Train the line scorer of tool.admission, and cross-validate the whole point by project.

    python -m tests.training.admission LABELLED.jsonl[.gz] ...

It needs scikit-learn. The shipped weights were trained on LogChunks (Brandt, Panichella, Zaidman and Beller,
CC BY 4.0), CiDiff (Hubner and Falleri, Apache-2.0), LogDx-CI (Qin, CC BY 4.0), and generated tool output.
"""

import sys
from collections import Counter
from pathlib import Path
from zlib import crc32

import numpy as np

from jevk.hosts.adapters._shared.rows import Rows
from jevk.points._shared.omission.layout import Layout
from jevk.points.admission import plan
from jevk.points.admission.exam import AdmissionExam
from jevk.points.admission.features import features
from tests.training.scorer import FOLDS, fit, sample, sandbox


def example(row, siblings, rng):
    """Logs of one project are near copies and some labels are huge, so neither counts in full."""
    layout = Layout(row["output"])
    needed = np.isin(layout.table.rows + 1, row["needed"])
    each = (6 / max(needed.sum(), 3)) ** 0.75
    known, labels, weights = sample(features(layout), needed, ~layout.blank, 300, rng, each)
    return known, labels, np.where(labels, weights, weights * (1000 / len(needed)) ** 0.5) / siblings**0.5


def train(examples):
    fit(examples, plan.WEIGHTS, hidden=12, alpha=5.0, lift=40, epochs=10)


def main(paths):
    rng, exam = np.random.default_rng(0), AdmissionExam()
    rows = [row | {"set": path.name} for path in paths for row in Rows(path)]
    siblings = Counter(row["source"] for row in rows)
    projects = sorted(siblings, key=lambda source: crc32(source.encode()))
    made = [
        (projects.index(row["source"]) % FOLDS, row, example(row, siblings[row["source"]], rng))
        for row in rows
    ]
    train([example for *_, example in made])
    table = {path.name: [] for path in paths}
    with sandbox() as (jevk, scratch):
        plan.WEIGHTS = scratch / "lines.json"
        for held in range(FOLDS):
            train([example for fold, _, example in made if fold != held])
            for row in (row for fold, row, _ in made if fold == held):
                [case] = exam.cases(row)
                table[row["set"]].append(
                    exam.mark(case, jevk.call("tool.admission", case.subject).verdict).measures
                )
    for name, marks in table.items():
        means = ", ".join(f"{key} {np.mean([one[key] for one in marks]):.1%}" for key in marks[0])
        print(f"{name}, {len(marks)} cases: {means}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
