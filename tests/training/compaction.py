"""Train the line and name scorers of context.compaction, and cross-validate them by session.

    python -m tests.training.compaction TRANSCRIPTS

TRANSCRIPTS is a folder of sessions that `jevk replay` can read. It needs scikit-learn.
A label says that the agent went on to write a line or a name; nobody labelled anything.
"""

import sys
from pathlib import Path
from zlib import crc32

import numpy as np

from jevk.hosts.replay.transcripts import Transcript, under
from jevk.points._shared.omission import mentions
from jevk.points._shared.omission.columns import column
from jevk.points._shared.omission.scorer import score
from jevk.points.compaction import plan
from jevk.points.compaction.exam import LONG_RUN, cut_run
from jevk.points.compaction.exchanges import exchanges, own_text, results
from jevk.points.compaction.features import Features
from tests.training.scorer import FOLDS, fit, sample, sandbox

CUTS = np.arange(0.25, 0.9, 0.07)
AGAIN = 0.5  # The weight of a line that the agent wrote only after it was shown again.


def sessions(folder, hosts):
    """Each history with its host and its fold."""
    recordings = (one for path in under([folder]) for one in Transcript(path, hosts).recordings())
    for recording in recordings:
        fold = crc32(recording.name.encode()) % FOLDS
        yield from ((recording.host.name, fold, history) for history in recording.histories())


def examples(messages, rng):
    for share in CUTS + rng.uniform(-0.03, 0.03):
        run = cut_run(messages, share)
        if len(paired := exchanges(run.messages)) < 4:
            continue
        features = Features(run.messages, paired, plan.table_of(paired))
        later = [own_text(one) for one in messages[len(run.messages) :] if one.role == "assistant"]
        written = column(map(mentions.lines("\n".join(later)).__contains__, features.lines), bool)
        unshown = column(map(run.lines.__contains__, features.lines), bool)
        weights = np.where(unshown, 1, AGAIN) * min(1, 6 / max(1, len(run.lines))) ** 0.5
        of_lines = features.of_lines()
        yield run, features, of_lines, sample(of_lines, written, features.open_lines, 60, rng, weights)


def train(chosen, rng):
    fit([lines for *_, lines in chosen], plan.LINE_WEIGHTS, hidden=8, alpha=12.0, lift=30, epochs=8)
    names = []
    for run, features, of_lines, _ in chosen:
        used = features.words.each(run.names.__contains__) > 0
        names.append(
            sample(features.of_names(score(plan.LINE_WEIGHTS, of_lines)), used, features.open_names, 30, rng)
        )
    fit(names, plan.NAME_WEIGHTS, hidden=4, alpha=1.0, lift=15, epochs=8)


def marks(run, jevk):
    """Kept and in all: bytes, names, lines."""
    verdict = jevk.decide("context.compaction", messages=run.messages)
    kept, whole = (
        "".join(f"{one.text}\n" for one in results(its)) for its in (verdict.messages, run.messages)
    )
    names, lines = run.names & mentions.names(kept), run.lines & mentions.lines(kept)
    return [len(kept.encode()), len(names), len(lines)], [len(whole.encode()), len(run.names), len(run.lines)]


def report(table):
    for source, rows in table.items():
        kept, whole = np.array(rows, float).transpose(1, 0, 2)
        means = np.nanmean(kept / np.where(whole, whole, np.nan), 0)
        print(f"{source}, {len(rows)} runs, {whole.sum(0)[1:]} later-used names and lines")
        pooled = kept.sum(0) / whole.sum(0)
        print(f"  bytes, names, lines kept: pooled {pooled.round(3)}, mean {means.round(3)}")


def main(folder):
    rng = np.random.default_rng(0)
    with sandbox() as (jevk, scratch):
        found = list(sessions(folder, jevk.kernel.plugins.hosts.values()))
        made = [(fold, example) for _, fold, messages in found for example in examples(messages, rng)]
        train([example for _, example in made], rng)
        plan.LINE_WEIGHTS, plan.NAME_WEIGHTS = scratch / "lines.json", scratch / "names.json"
        table = {}
        for held in range(FOLDS):
            train([example for fold, example in made if fold != held], rng)
            for source, fold, messages in found:
                if fold == held and len(messages) >= LONG_RUN:
                    table.setdefault(source, []).append(marks(cut_run(messages), jevk))
    report(table)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
