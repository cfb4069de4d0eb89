"""Each tool's own overhead through `jevk mcp`, against a scripted judge on loopback that answers at once.

python -m tests.benchmarks.tools [REPEATS]

Each input is new, so the cache never answers. A tool's time is also given as a multiple of a `recall`,
which is the cost of MCP, the config and the ledger alone. CPU time is the server's, read from /proc.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from tests.conftest import JEVK
from tests.judges.server import Server
from tests.points.tools.samples import CALLS, DIFF, FAILED, LOG, history

PROSE = " ".join(f"Order A-{n % 9} was sent to depot {n} on a weekday." for n in range(1_900))
LINES = [f"{n}: the worker retried the upload of part {n}" for n in range(400)]
OUTPUT = LOG * 3 + FAILED
LARGE = {
    "judge_items": {"items": LINES},
    "judge_ask": {"state": PROSE},
    "judge_verify": {"claims": LINES[:64], "evidence": PROSE[:50_000]},
    "judge_fields": {"source_text": PROSE[:50_000], "extraction": dict(enumerate(LINES[:32]))},
    "judge_compare": {"passage_a": PROSE[:40_000], "passage_b": PROSE[40_000:80_000]},
    "judge_extract": {"document": PROSE * 10},
    "judge_screen": {"text": PROSE},
    "judge_find": {"candidates": LINES},
    "judge_rerank": {"candidates": LINES},
    "judge_classify": {"items": LINES},
    "judge_decide": {"evidence": PROSE[:50_000], "candidates": LINES[:20]},
    "judge_review": {"diff": DIFF * 600},
    "judge_gate": {"diff": DIFF * 600},
    "judge_completion": {"requirements": LINES[:40], "implementation": DIFF * 400},
    "judge_failure": {"failure": OUTPUT},
    "judge_attempts": {"previous_attempt": {"failure": OUTPUT}, "current_attempt": {"failure": OUTPUT}},
    "judge_findings": {"findings": LINES[:50]},
    "judge_change": {"diff_summary": DIFF * 600},
    "judge_compact": {"messages": history(120)},
    "judge_reduce": {"text": LOG * 80},
    "judge_recipe": {"input": {"request": PROSE[:11_000]}},
}
_serial = count()


def fresh(value):
    """The same arguments, with a new word in each sentence."""
    if isinstance(value, dict):
        return {key: fresh(part) for key, part in value.items()}
    if isinstance(value, list):
        return [fresh(part) for part in value]
    return f"{value} n{next(_serial)}" if isinstance(value, str) and " " in value else value


def server_cpu():
    """Seconds, of this process's one child."""
    child = "".join(path.read_text() for path in Path("/proc/self/task").glob("*/children")).strip()
    fields = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def call(client, name, arguments):
    started = time.perf_counter()
    result = await client.call_tool(name, arguments)
    assert not {"code", "fallback", "needs"} & json.loads(result.content[0].text).keys(), result
    return (time.perf_counter() - started) * 1000


async def measure(client, name, arguments, repeats):
    await call(client, name, fresh(arguments))
    before = server_cpu()
    wall = statistics.median([await call(client, name, fresh(arguments)) for _ in range(repeats)])
    return wall, (server_cpu() - before) * 1000 / repeats


async def side_by_side(client, judge, calls=8):
    judge.delay = 0.5
    one = await call(client, "judge_verify", fresh(CALLS["judge_verify"]))
    started = time.perf_counter()
    async with anyio.create_task_group() as group:
        for _ in range(calls):
            group.start_soon(call, client, "judge_verify", fresh(CALLS["judge_verify"]))
    ratio = (time.perf_counter() - started) * 1000 / one
    print(f"\n{calls} calls at once, to a judge that takes 0.5 s, take {ratio:.2f} times as long as one.")


async def main(repeats):
    with Server() as judge, tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "JEVK_HOME": home, "SYSTEM_ONE_URL": judge.url}
        command = StdioServerParameters(command=JEVK, args=["mcp", "--tools", "all"], env=env, cwd=home)
        async with Client(command) as client:
            kept = json.loads((await client.call_tool("judge_reduce", {"text": LOG})).content[0].text)
            floor, cpu = await measure(client, "recall", {"id": kept["original"], "range": "1"}, repeats * 5)
            print("| Tool | Small: ms | CPU ms | x recall | Large: kB | ms | CPU ms | x recall |")
            print(f"|---|{'--:|' * 7}\n| `recall` | {floor:.1f} | {cpu:.1f} | 1.0 | | | | |")
            for name, small in CALLS.items():
                wall, cpu = await measure(client, name, small, repeats)
                row = f"| `{name}` | {wall:.1f} | {cpu:.1f} | {wall / floor:.1f} |"
                if name in LARGE:
                    large = json.loads(json.dumps(small | LARGE[name]))
                    wall, cpu = await measure(client, name, large, max(1, repeats // 5))
                    size = len(json.dumps(large)) / 1000
                    row += f" {size:.0f} | {wall:.0f} | {cpu:.0f} | {wall / floor:.0f} |"
                print(row if name in LARGE else row + " |" * 4, flush=True)
            await side_by_side(client, judge)


if __name__ == "__main__":
    anyio.run(main, int(sys.argv[1]) if sys.argv[1:] else 20)
