"""judge.items: one call against serial batches on a slow server, and the embedded judge's figures.

    python -m tests.benchmarks.items [LISTS.jsonl]

With a file of labelled lists it also asks the embedded judge, through a real MCP client.
"""

import json
import os
import resource
import sys
import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import anyio
import msgspec
from mcp import Client, StdioServerParameters

from jevk.hosts.api import Jevk
from jevk.points.items import JudgeItems, Sorted
from tests.judges.server import Server

JEVK = str(Path(sys.executable).with_name("jevk"))


def seconds_for(batches, url):
    with TemporaryDirectory() as home:
        jevk = Jevk(env={"JEVK_HOME": home, "SYSTEM_ONE_URL": url})
        started = time.perf_counter()
        for batch in batches:
            assert not jevk.decide("judge.items", question="Is this a fix?", items=batch).unanswered
        return time.perf_counter() - started


def against_a_slow_server():
    items = [f"commit number {n}" for n in range(400)]
    with Server(0.9, delay=0.5) as server:
        serial = seconds_for([items[start : start + 20] for start in range(0, 400, 20)], server.url)
        together = seconds_for([items], server.url)
    print(
        f"400 items: {serial:.1f} s in serial batches, {together:.1f} s in one call, {serial / together:.1f}x"
    )


async def embedded(path):
    exam = JudgeItems.exam()
    cases = [case for line in path.read_text().splitlines() for case in exam.cases(json.loads(line))]
    marks, seconds, answers = [], [], {"yes": [], "unsure": [], "no": []}
    async with Client(StdioServerParameters(command=JEVK, args=["mcp"], env=dict(os.environ))) as client:
        for case in cases:
            started = time.perf_counter()
            result = await client.call_tool("judge_items", msgspec.to_builtins(exam.subject(case)))
            seconds.append((time.perf_counter() - started) / len(case.items))
            verdict = msgspec.json.decode(result.content[0].text, type=Sorted)
            marks.append(exam.mark(case, verdict).measures["AUC"])
            for index, item in enumerate(verdict.items):
                answers[item.answer].append(index in case.yes)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    print(f"mean AUC {mean(marks):.3f}, {mean(seconds[1:]) * 1000:.1f} ms an item, peak {peak:.0f} MB")
    for answer, truths in answers.items():
        print(f"{answer}: {len(truths)} items, {sum(truths)} of them true")


if __name__ == "__main__":
    against_a_slow_server()
    for name in sys.argv[1:]:
        anyio.run(embedded, Path(name))
