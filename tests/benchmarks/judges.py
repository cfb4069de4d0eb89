"""What the layers around a judge cost and gain: `python -m tests.benchmarks.judges`."""

import json
import tempfile
import time

import httpx

from jevk.hosts.bootstrap import open_kernel
from tests.judges.asking import ask, one
from tests.judges.server import Server


def seconds(work, times=1, clock=time.perf_counter):
    started = clock()
    for n in range(times):
        work(n)
    return (clock() - started) / times


def post(client, server, items):
    questions = {str(n): {"type": "noul", "instructions": f"Is item {n} a fix?"} for n in range(len(items))}
    body = json.dumps({"model": "jev-latest", "state": items, "questions": questions})
    client.post(f"{server.url}/v1/systemone", content=body).raise_for_status()


def judges(home):
    items = [f"commit number {n}" for n in range(400)]
    with Server(delay=0.5) as server, httpx.Client(trust_env=False) as client:
        kernel = open_kernel(env={"HOME": home, "JEVK_HOME": home, "SYSTEM_ONE_URL": server.url})
        serial = seconds(lambda _: [post(client, server, items[n : n + 20]) for n in range(0, 400, 20)])
        ours = seconds(lambda _: kernel.call("judge.items", {"question": "Is this a fix?", "items": items}))
        assert len(server.requests) == 40
        print(f"400 items: serial {serial:.2f} s, jevk {ours:.2f} s, {serial / ours:.1f}x")
        server.delay = 0
        for name, work, times in (
            ("bare httpx request", lambda n: post(client, server, [str(n)]), 500),
            ("request through every layer", lambda n: ask(one(str(n)), kernel=kernel), 500),
            ("cached request", lambda n: ask(one(str(n)), kernel=kernel), 500),
            ("a hook's tiers", lambda _: kernel.registry(None, False), 5000),
        ):
            print(f"{name}: {seconds(work, times, time.process_time) * 1e6:.0f} µs of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        judges(home)
