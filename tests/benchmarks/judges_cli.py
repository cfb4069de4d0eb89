"""What a signed-in agent costs as a judge, on a scripted model: `python -m tests.benchmarks.judges_cli`."""

import statistics
import tempfile
import time
from pathlib import Path

from jevk.hosts.bootstrap import open_kernel
from tests.judges.server import Server
from tests.real.test_cli_judges import Claude, CodexAgent

ROUNDS, ITEMS, MODEL_SECONDS = 5, 120, 2.0


def seconds(kernel, items):
    started = time.perf_counter()
    assert not kernel.call("judge.items", {"question": "Is this a fix?", "items": items}).failure
    return time.perf_counter() - started


def measure(kind, folder):
    (folder / "user").mkdir()
    with Server() as model:
        agent = kind(folder, model)
        agent.env["JEVK_HOME"] = str(folder)
        (folder / "config.yaml").write_text(f"judges: {{mine: {{kind: {agent.name}-cli}}}}")
        kernel = open_kernel(str(folder), agent.env)
        one = statistics.median(seconds(kernel, [f"item {n}"]) for n in range(ROUNDS))
        size = len(agent.requests[-1].body)
        model.delay = MODEL_SECONDS
        many = seconds(kernel, [f"line {n}" for n in range(ITEMS)])
    print(f"{agent.name}: one item {one:.2f} s, in a request of {size:,} bytes", end="; ")
    print(f"{ITEMS} items {many:.1f} s, when the model takes {MODEL_SECONDS:g} s a request")


if __name__ == "__main__":
    for each in (Claude, CodexAgent):
        with tempfile.TemporaryDirectory() as made:
            measure(each, Path(made))
