"""Train the line and name scorers of context.compaction, and cross-validate the point by project.

    python -m tests.training.compaction SESSIONS [BENCHMARK_RUNS]

SESSIONS has a folder of transcripts for each project. BENCHMARK_RUNS is a folder of further transcripts,
which are split by session. It needs scikit-learn.
A label says that the agent went on to write a line or a name; nobody labelled anything.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from zlib import crc32

import numpy as np

from jevk.hosts.replay.run import Replay
from jevk.hosts.replay.tally import PointTally, Tally
from jevk.hosts.replay.transcripts import Transcript, under
from jevk.kernel.settings import Mode
from jevk.ledger.cost.account import Account
from jevk.points._shared.omission import mentions
from jevk.points._shared.omission.columns import column, group_max
from jevk.points.compaction import plan
from jevk.points.compaction.exam import LONG_RUN, CompactionExam, cut_run
from jevk.points.compaction.exchanges import exchanges, own_text
from jevk.points.compaction.features import Features
from jevk.points.compaction.pieces import pieces_of
from tests.training.scorer import FOLDS, fit, sample, sandbox

POINTS = ("tool.admission", "context.compaction")
SHARES, TURN_ENDS = np.array([0.25, 0.42, 0.6, 0.78]), 3  # Where each history is cut.
AGAIN = 0.5  # The weight of what the agent wrote only after it was shown again.
QUOTED = 0.4  # The weight of a line that the agent or the user had already written.


def folds_of(projects):
    """Whole projects, spread so that the folds have about as many sessions each."""
    sizes, folds = [0] * FOLDS, {}
    for project, count in Counter(projects).most_common():
        folds[project] = fold = sizes.index(min(sizes))
        sizes[fold] += count
    return folds


def recordings(folder, hosts):
    for path in under([folder]):
        if (transcript := Transcript(path, hosts)).known():
            yield from ((path.parent.name, recording) for recording in transcript.recordings())


def cuts(messages, rng):
    """An agent with only a shell writes few lines again, so its runs are cut twice as often."""
    ends = [at for at, one in enumerate(messages[:-3], 1) if one.role == "assistant" and not one.calls]
    shell_only = all(call.tool == "Bash" for one in messages for call in one.calls)
    shares = np.tile(SHARES, 1 + shell_only)
    shares += rng.uniform(-0.08, 0.08, len(shares))
    return {*(shares * len(messages)).astype(int).tolist(), *rng.permutation(ends)[:TURN_ENDS].tolist()}


def later_use(messages, find):
    """For a cut: the weight of each line or name that the agent writes after it."""
    found = [
        find(
            own_text(one)
            if one.role == "assistant"
            else "\n".join([one.text, *(r.text for r in one.results)])
        )
        for one in messages
    ]

    def after(cut):
        weights, shown = {}, set()
        for message, pieces in zip(messages[cut:], found[cut:], strict=True):
            if message.role == "assistant":
                weights |= {piece: AGAIN if piece in shown else 1 for piece in pieces - weights.keys()}
            else:
                shown |= pieces
        return weights

    return after


def histories(messages, rng):
    """Each cut's features, and the weights of its later-used lines and names."""
    lines_after, names_after = later_use(messages, mentions.lines), later_use(messages, mentions.names)
    for cut in sorted(cuts(messages, rng)):
        paired = exchanges(messages[:cut])
        if len(paired) >= 4 and sum(len(one.result.text) for one in paired) >= 8000:
            pieces = pieces_of(paired, cut, ())
            yield Features(messages[:cut], pieces, plan.table_of(pieces)), lines_after(cut), names_after(cut)


def line_sample(features, used, rng):
    """One rewritten file has hundreds of used lines, so a history with many gives each less weight."""
    weights = column(used.get(line, 0) for line in features.lines) * features.long_lines
    ids = features.ids
    quoted = features.lasting_lines | group_max(features.in_edit, ids, ids.max() + 1)[ids] & ~features.in_edit
    weights *= min(1, 6 / max(1, len(set(ids[weights > 0])))) ** 0.5 * np.where(quoted, QUOTED, 1)
    return sample(
        features.of_lines, weights > 0, features.long_lines, 150, rng, weights / np.bincount(ids)[ids] ** 0.5
    )


def name_sample(features, used, rng):
    weights = features.words.each(lambda word: used.get(word, 0))
    weights *= min(1, 4 / max(1, np.count_nonzero(weights * features.open_names))) ** 0.5
    return sample(features.of_names(), weights > 0, features.open_names, 60, rng, weights)


def train(samples):
    """Wider or less regularised networks did worse on held-out projects, and more members better."""
    lines, names = ([each[index] for each in samples] for index in (0, 1))
    fit(lines, plan.LINE_WEIGHTS, hidden=24, alpha=2.0, lift=30, epochs=6, members=4)
    shell = [each for each in lines if each[0]["shell_only"].any()]
    fit(shell, plan.SHELL_LINE_WEIGHTS, hidden=8, alpha=12.0, lift=30, epochs=10)
    fit(names, plan.NAME_WEIGHTS, hidden=8, alpha=6.0, lift=15, epochs=12)


def main(sessions, runs=None):
    rng, exam = np.random.default_rng(0), CompactionExam()
    with sandbox() as (jevk, scratch):
        kernel, hosts = jevk.kernel, list(jevk.kernel.plugins.hosts.values())
        real = list(recordings(sessions, hosts))
        folds = folds_of(project for project, _ in real)
        found = [("real sessions", folds[project], recording) for project, recording in real]
        for _, recording in recordings(runs, hosts) if runs else ():
            found.append((recording.host.name + " runs", crc32(recording.name.encode()) % FOLDS, recording))
        samples = [
            (fold, (line_sample(features, lines, rng), name_sample(features, names, rng)))
            for _, fold, recording in found
            for messages in recording.histories()
            for features, lines, names in histories(messages, rng)
        ]
        train([each for _, each in samples])
        for name in ("LINE_WEIGHTS", "SHELL_LINE_WEIGHTS", "NAME_WEIGHTS"):
            setattr(plan, name, scratch / name)
        others = "".join(
            f"  {name}: {{mode: '{Mode.OFF}'}}\n"
            for name, point in kernel.points.items()
            if point.events and name not in POINTS
        )
        (scratch / "config.yaml").write_text("store: {megabytes: 2000}\npoints:\n" + others)
        replay = Replay(kernel.site.env, judges=False, lasting=False)
        tally, account = Tally({name: PointTally("shadow") for name in POINTS}), Account(kernel.points)
        measures = defaultdict(list)
        for held in range(FOLDS):
            train([each for fold, each in samples if fold != held])
            for source, recording in ((source, each) for source, fold, each in found if fold == held):
                for case in map(cut_run, (each for each in recording.histories() if len(each) >= LONG_RUN)):
                    verdict = jevk.decide("context.compaction", messages=case.messages)
                    for name, value in exam.mark(case, verdict).measures.items():
                        measures[source, name].append(value)
                if source == "real sessions":
                    records = replay.run(recording).records
                    tally.add(recording.name, records, {}, 0)
                    account.add(records)
    for (source, name), values in sorted(measures.items()):
        print(f"{source}, {name}: {np.mean(values):.1%} ({len(values)} histories)")
    for name, point in tally.points.items():
        print(f"{name} in replay: acted {point.acted}, confirmed {point.confirmed}, regret {point.regret}")
        print(f"  {point.saved_bytes:,} bytes saved")
    cost = account.total()
    print(f"${cost.dollars:,.0f} in all; simulated net saving {cost.simulated_share:.2%}")
    for name, saving in cost.simulated.items():
        print(f"  {name}: {saving}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
