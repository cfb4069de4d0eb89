"""Fit the small network that jevk.points._shared.omission.scorer runs. It needs scikit-learn."""

import json
import tempfile
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from jevk.hosts.api import Jevk
from jevk.points._shared.omission.scorer import load

FOLDS = 5


@contextmanager
def sandbox():
    """A jevk with default settings and no judge, and a scratch folder."""
    with tempfile.TemporaryDirectory() as folder:
        yield Jevk(cwd=folder, env={"JEVK_HOME": folder, "HOME": folder}), Path(folder)


def sample(features, labels, eligible, negatives, rng, weight=1.0):
    """Every positive row and some of the negative ones, weighted to stand for all of them."""
    yes, no = np.flatnonzero(labels & eligible), np.flatnonzero(~labels & eligible)
    some = rng.choice(no, min(negatives, len(no)), replace=False)
    rows = np.concatenate([yes, some])
    weights = np.concatenate([(labels * weight)[yes], np.full(len(some), len(no) / max(len(some), 1))])
    return {name: values[rows].astype(np.float32) for name, values in features.items()}, labels[rows], weights


def fit(samples, path, *, hidden, alpha, lift, members=3, epochs=30):
    """Positives are lifted for training and lowered again after it. The members' logits are averaged."""
    names = list(samples[0][0])
    table = np.stack([np.concatenate([features[name] for features, _, _ in samples]) for name in names], 1)
    labels, weights = (np.concatenate([part[index] for part in samples]) for index in (1, 2))
    weights = weights * np.where(labels, lift, 1)
    mean, spread = table.mean(0), table.std(0) + 1e-3
    warnings.simplefilter("ignore", ConvergenceWarning)
    networks = [
        MLPClassifier(
            (hidden,),
            alpha=alpha,
            batch_size=512,
            learning_rate_init=0.004,
            max_iter=epochs,
            random_state=seed,
        ).fit((table - mean) / spread, labels, sample_weight=weights / weights.mean())
        for seed in range(members)
    ]
    inputs = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    scorer = {
        "format": 1,
        "inputs": dict(zip(names, _rounded(inputs), strict=True)),
        "bias": _rounded(np.hstack([network.intercepts_[0] for network in networks]) - mean @ inputs),
        "output": _rounded(np.hstack([network.coefs_[1][:, 0] for network in networks]) / members),
        "offset": _rounded(np.mean([network.intercepts_[1][0] for network in networks]) - np.log(lift)),
    }
    path.write_text(json.dumps(scorer, separators=(",", ":")).replace('],"', '],\n"') + "\n")
    load.cache_clear()


def _rounded(values):
    return np.round(np.asarray(values, np.float64), 4).tolist()
