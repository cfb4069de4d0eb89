"""Train the embedded judge's commit head, and print its figures on projects that it was not trained on.

    pip install scipy
    python -m tests.training.embedded.commits DATA

DATA holds `items/commits.jsonl` and `sessions`. The embedded model must be pulled. It learns from authors'
own type prefixes, and the model-written subjects of written.txt. Only weights go into commits.json.
"""

import json
import os
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from jevk.judges.embedded import commits
from jevk.judges.embedded.cache import Cache
from jevk.judges.embedded.commits import TYPES, CommitHead
from jevk.judges.embedded.model import Model
from jevk.judges.embedded.reader import Reader
from jevk.judges.embedded.wording import in_words, statement
from jevk.kernel.judge import Deadline
from tests.training.embedded.subjects import from_sessions

ASKED = TYPES[:3]
WRITTEN = "model-written"
# How freely each sort of input may be weighted. The larger, the less its weights are held back.
STEM, GROUP, FEATURE, BIAS = 0.4, 0.5, 0.25, 2.0
WRITTEN_WEIGHT = 1.5
# Stricter than the 80% and 10% that are promised, to leave room for projects with other habits.
YES_IS_RIGHT, TRUE_CALLED_NO = 0.9, 0.06
OWN_FOLD = 90  # Subjects. Smaller projects share one fold.


def read(data):
    """By subject, its project and the types that it may have. And tests: (source, subject, type, truth)."""
    known, tests = {}, []
    for subject, (project, kind) in from_sessions(data / "sessions").items():
        known[subject] = project, {kind if kind in TYPES else "other"}
        tests += [("sessions", subject, asked, asked == kind) for asked in ASKED]
    for line in (data / "items/commits.jsonl").read_text().splitlines():
        row = json.loads(line)
        asked = commits.type_asked(statement(row["question"]).text)
        for index, subject in enumerate(row["items"]):
            possible = known.get(subject, ("", set(TYPES)))[1] - {asked} or set(TYPES) - {asked}
            known[subject] = row["id"].rpartition("-")[0], {asked} if index in row["yes"] else possible
            tests.append(("commits.jsonl", subject, asked, index in row["yes"]))
    for line in Path(__file__).with_name("written.txt").read_text().splitlines():
        kind, subject = line.split(": ", 1)
        known.setdefault(subject, (WRITTEN, {kind if kind in TYPES else "other"}))
    return known, tests


def train(known, features):
    """Softmax regression. A subject that is only known not to be of one type may be of any other."""
    counts = Counter(term for subject in known for term in commits.terms(subject))
    scales = {term: GROUP if "@" in term else STEM for term in sorted(counts) if counts[term] > 1}
    present = np.array([[term in its for term in scales] for its in map(commits.terms, known)])
    states = np.array([features(subject) for subject in known])
    scale = np.array([*scales.values(), *[FEATURE] * states.shape[1], BIAS])
    inputs = np.hstack([present, states - states.mean(0), np.ones((len(known), 1))]) * scale
    possible = np.array([[kind in kinds for kind in TYPES] for _, kinds in known.values()])
    weight = np.array([[WRITTEN_WEIGHT if project == WRITTEN else 1] for project, _ in known.values()])

    def loss(flat):
        p = softmax(inputs @ flat.reshape(-1, len(TYPES)), axis=1)
        right = (p * possible).sum(1, keepdims=True)
        slope = inputs.T @ (weight * (p - p * possible / right))
        return flat @ flat / 2 - (weight * np.log(right)).sum(), flat + slope.ravel()

    fitted = minimize(loss, np.zeros(len(scale) * len(TYPES)), jac=True, method="L-BFGS-B", tol=1e-6).x
    rows = (fitted.reshape(-1, len(TYPES)) * scale[:, None]).round(3)
    on_states = rows[len(scales) : -1]
    bias = (rows[-1] - states.mean(0) @ on_states).round(3)
    return CommitHead(
        1, dict(zip(scales, rows.tolist(), strict=False)), on_states.tolist(), bias.tolist(), {}
    )


def bounds(scores, truths):
    order = np.argsort(-scores)
    precision = np.cumsum(truths[order]) / np.arange(1, len(order) + 1)
    last = max(np.flatnonzero(precision >= YES_IS_RIGHT), default=0)
    return round(np.quantile(scores[truths], TRUE_CALLED_NO).item(), 2), round(scores[order[last]].item(), 2)


def report(title, chosen, scores, truths, kinds, no, yes):
    areas = [
        np.greater.outer(scores[of & truths], scores[of & ~truths]).mean()
        for of in (chosen & (kinds == kind) for kind in ASKED)
    ]
    said, true, false = chosen & yes, chosen & truths, chosen & ~truths
    print(
        f"{title}: AUC {np.mean(areas):.3f}; yes right {(said & truths).sum()} of {said.sum()}; "
        f"true called no {(true & no).sum()} of {true.sum()}; false called no {no[false].mean():.0%}"
    )


def main(data):
    reader = Reader(Model(Cache.of(os.environ).folder), True)
    features = cache(lambda subject: reader.features(in_words(subject)))
    known, tests = read(data)
    sizes = Counter(project for project, _ in known.values())
    fold = {
        subject: project if sizes[project] >= OWN_FOLD else "others"
        for subject, (project, _) in known.items()
    }
    heads = {
        name: train({subject: each for subject, each in known.items() if fold[subject] != name}, features)
        for name in sorted(set(fold.values()) - {WRITTEN})
    }

    def score(subject, kind):
        claim = commits.table().types[kind].claim
        log_odds = heads[fold[subject]].log_odds(subject, features(subject), kind)
        return commits.score(log_odds, lambda: reader.entailment(f"Commit: {subject}", claim, Deadline(60)))

    sources, subjects, kinds, truths = map(np.array, zip(*tests, strict=True))
    scores, folds = np.array(list(map(score, subjects, kinds))), np.array([fold[each] for each in subjects])
    no, yes = np.zeros((2, len(tests)), bool)
    for name in heads:  # A project's bounds come from the other projects too.
        for kind in ASKED:
            own, others = (folds == name) & (kinds == kind), (folds != name) & (kinds == kind)
            low, high = bounds(scores[others], truths[others])
            no[own], yes[own] = scores[own] <= low, scores[own] >= high
    parts = {name: folds == name for name in heads} | {name: sources == name for name in sorted(set(sources))}
    for title, chosen in (parts | {"all": np.ones(len(tests), bool)}).items():
        report(title, chosen, scores, truths, kinds, no, yes)
    final = {kind: bounds(scores[kinds == kind], truths[kinds == kind]) for kind in ASKED}
    print(f"{len(known) - sizes[WRITTEN]} real subjects of {len(sizes) - 1} projects; bounds {final}")
    head = msgspec.structs.replace(train(known, features), bounds=final)
    Path(commits.__file__).with_name("commits.json").write_bytes(msgspec.json.encode(head) + b"\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
