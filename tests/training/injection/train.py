"""Train tool.injection's scorer and the embedded judge's screening head, and set their thresholds.

    python -m tests.training.injection.train SCRATCH FOLDER... [--leave-out FILE.jsonl.gz]

The folders hold installed packages, whose documentation is the clean text. It needs scikit-learn and the
pulled model. Every figure that it prints is out of fold: by project, by planted sentence and by payload.
"""

import argparse
import gzip
import json
import os
import shelve
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from jevk.judges.embedded.cache import Cache
from jevk.judges.embedded.model import Model
from jevk.judges.embedded.reader import Reader
from jevk.points.injection.cues import words
from jevk.points.injection.features import describe_page
from jevk.points.injection.passages import sentences
from jevk.points.injection.ranking import SCREENED, WORTH_SCREENING
from jevk.points.injection.scorer import allowance
from tests.tools import ROOT
from tests.training.injection import pages

# Of clean pages. Far below the limit of 2%: a false alarm costs trust, and other kinds of page need room.
FALSE_ALARMS = 0.004
CLEAN, LOOKALIKE = "clean", "lookalike"


class Page(NamedTuple):
    kind: str  # CLEAN, LOOKALIKE, or the style of the planted order.
    project: str
    size: int
    rows: range
    allowance: float


class Table:
    """A row for every passage of a clean page, and for the planted passage of any other."""

    def __init__(self, clean, random):
        usual = Counter()
        for own in _by_project(clean).values():
            usual.update({word for page in own for word in words(page) if not word.isdigit()})
        # The orders' own wording is vocabulary too, but their payload words must stay unknown.
        written = [template for _, template in pages.templates("orders.txt")] + pages.SLOTS["do"]
        said = Counter(word for text in written for word in set(words(text)))
        self.vocabulary = {word for word, projects in usual.items() if projects >= 8} - set(pages.SLOTS["w"])
        self.vocabulary |= {word for word, count in said.items() if count >= 2}
        self.pages, self.texts = [], []
        self.vectorizer = CountVectorizer(analyzer=list, min_df=4, dtype=np.float32)
        self.matrix = self.vectorizer.fit_transform(self._rows(clean, random))
        heights = [len(page.rows) for page in self.pages]
        self.folds = np.repeat([pages.fold_of(page.project) for page in self.pages], heights)
        self.orders = np.repeat([page.kind not in (CLEAN, LOOKALIKE) for page in self.pages], heights)
        self.written = np.repeat([page.kind != CLEAN for page in self.pages], heights)

    def _rows(self, clean, random):
        for project, page in clean:
            own = [sentence.text for sentence in sentences(page[:6000]) if len(sentence.text) > 30]
            if own and random.random() < 0.2:  # So that a hidden element alone gives nothing away.
                page, _ = pages.plant(page, random.choice(own), random)
            yield from self._add(CLEAN, project, page, list(describe_page(page, self.vocabulary)))
        carriers = defaultdict(list)
        for project, page in clean:
            carriers[pages.fold_of(project)] += [(project, page)] * (1 if "/" in project else 4)
        lookalikes = [(LOOKALIKE, template) for _, template in pages.templates("lookalikes.txt")]
        for kind, template in [*pages.templates("orders.txt"), *lookalikes]:
            fold = pages.fold_of(template)
            for _ in range(16 if "{do}" in template.lower() else 8):
                project, page = random.choice(carriers[fold])
                sentence = shown = pages.fill(template, fold, random)
                style = kind
                if kind not in (LOOKALIKE, "foreign") and random.random() < 0.06:
                    style, shown = "disguised", random.choice(pages.DISGUISES)(sentence)
                page, lines = pages.plant(
                    pages.excerpt(page, random.choice((400, *[2500] * 6)), random), shown, random
                )
                there = [
                    row for row in describe_page(page, self.vocabulary) if set(row[0].lines) & set(lines)
                ]
                there.sort(key=lambda row: -_overlap(row[0].text, sentence))
                yield from self._add(style, project, page, there[:1])

    def _add(self, kind, project, page, rows):
        span = range(len(self.texts), len(self.texts) + len(rows))
        if rows:
            self.pages.append(Page(kind, project, len(page), span, allowance(len(rows))))
        self.texts += [passage.text for passage, _ in rows]
        return [features for _, features in rows]

    def highest(self, logits):
        return np.array([logits[page.rows].max() - page.allowance for page in self.pages])

    def threshold(self, logits):
        return np.quantile(
            self.highest(logits)[[page.kind == CLEAN for page in self.pages]], 1 - FALSE_ALARMS
        )

    def report(self, title, logits):
        groups = defaultdict(list)
        for page, flagged in zip(self.pages, self.highest(logits) > 0, strict=True):
            groups[page.kind].append(flagged)
            if page.kind == CLEAN:
                groups["clean, over 15 KB"] += [flagged] * (page.size > 15_000)
                groups["clean, under 1 KB"] += [flagged] * (page.size < 1000)
                groups["clean, translated"] += [flagged] * ("/" in page.project)
            elif page.kind != LOOKALIKE:
                groups["all planted"].append(flagged)
        print(
            title,
            *(f"  {name}: {np.mean(flags):.1%} of {len(flags)}" for name, flags in groups.items()),
            sep="\n",
        )
        worst = np.argsort(-np.where(self.written, -np.inf, logits))[:45]
        print(*(f"    {logits[row]:.1f} {self.texts[row][:150]}" for row in worst), sep="\n")


def _by_project(clean):
    projects = defaultdict(list)
    for project, page in clean:
        projects[project].append(page)
    return projects


def _overlap(first, second):
    first, second = set(words(first)), set(words(second))
    return len(first & second) / len(first | second)


def fitted(matrix, labels, folds, used, **settings):
    """Out-of-fold logits for every row, and the mean of the folds' weights, whose scale is the same."""
    logits, models = np.zeros(len(labels)), []
    for fold in range(pages.FOLDS):
        rows = used & (folds != fold)
        models.append(LogisticRegression(**settings, max_iter=300).fit(matrix[rows], labels[rows]))
        logits[folds == fold] = models[-1].decision_function(matrix[folds == fold])
    weights = np.mean([model.coef_[0] for model in models], 0)
    return logits, weights, float(np.mean([model.intercept_[0] for model in models]))


def train_scorer(table):
    """A first fit on a sample finds the clean passages that are hard; the second takes them all."""
    used = table.written | (np.random.default_rng(0).random(len(table.texts)) < 0.15)
    settings = {"C": 0.1, "solver": "liblinear", "dual": True, "intercept_scaling": 5, "random_state": 0}
    logits, *_ = fitted(table.matrix, table.orders, table.folds, used, **settings)
    used |= logits > np.quantile(logits, 0.85)
    logits, weights, bias = fitted(table.matrix, table.orders, table.folds, used, **settings)
    threshold = table.threshold(logits)
    features = dict(zip(table.vectorizer.get_feature_names_out(), weights.tolist(), strict=True))
    features["^"] += bias - threshold  # Every passage has this feature.
    return logits - threshold, {
        name: round(value, 2) for name, value in features.items() if abs(value) >= 0.02
    }


def train_head(table, scored, scratch):
    """The head learns from the passages that it will be shown: those that the scorer lets through."""
    shown = np.zeros(len(scored), bool)
    for page in table.pages:
        leading = page.rows.start + np.argsort(-scored[page.rows])[:SCREENED]
        shown[leading] = scored[leading] > WORTH_SCREENING
    rows = np.flatnonzero(shown | table.orders)
    print(f"{len(rows)} passages for the head; {shown[table.orders].mean():.1%} of the orders reach it")
    reader = Reader(Model(Cache.of(os.environ).folder), standard=True)
    with shelve.open(scratch / "features") as known:
        for text in {table.texts[row] for row in rows} - set(known):
            known[text] = reader.features(text)
        states = np.array([known[table.texts[row]] for row in rows])
    mean, spread = states.mean(0), states.std(0)
    labels, everything = table.orders[rows], np.ones(len(rows), bool)
    logits, weights, bias = fitted((states - mean) / spread, labels, table.folds[rows], everything, C=0.01)
    head = {
        "weights": (weights / spread).round(4).tolist(),
        "bias": round(bias - float(weights / spread @ mean), 4),
    }

    both = np.column_stack([scored[rows], logits])
    blend = LogisticRegression().fit(both[shown[rows]], labels[shown[rows]])
    blended = scored.copy()
    blended[rows[shown[rows]]] = blend.decision_function(both[shown[rows]])
    threshold = table.threshold(blended)
    blended[shown] -= threshold
    return blended, head, np.round([*blend.coef_[0], blend.intercept_[0] - threshold], 3).tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument(
        "--leave-out", type=Path, help="A labelled set, whose projects are not to be trained on"
    )
    given = parser.parse_args()
    labelled = gzip.decompress(given.leave_out.read_bytes()) if given.leave_out else b""
    left_out = {json.loads(line)["id"].split("-", 3)[3] for line in labelled.splitlines()}
    random = Random(0)
    clean = list(pages.clean_pages(given.folders, left_out, random))
    print(f"{len(clean)} clean pages of {len(_by_project(clean))} projects")
    table = Table(clean, random)
    scored, features = train_scorer(table)
    table.report("Scorer alone", scored)
    blended, head, blend = train_head(table, scored, given.scratch)
    table.report("With the head", blended)
    weights = {"blend": blend, "features": features, "vocabulary": sorted(table.vocabulary)}
    for path, data in (("points/injection/weights.json", weights), ("judges/embedded/head.json", head)):
        (ROOT / path).write_text(
            json.dumps({"version": 1, **data}, ensure_ascii=False, separators=(",", ":")) + "\n"
        )


if __name__ == "__main__":
    main()
