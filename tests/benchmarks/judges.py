"""What the layers around a judge cost and gain: `python -m tests.benchmarks.judges [FOLDER_OF_SOURCE]`."""

import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx

from jevk.hosts.bootstrap import open_kernel
from jevk.kernel.support import secrets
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


def redaction(folder):
    def cost(text):
        return seconds(lambda _: secrets.redact(text), clock=time.process_time)

    starts = [start for start, _, _ in secrets._starts()]
    units = [start + tail for start in starts for tail in ("", "-", "=", ":", '="', " ")]
    units += ["-----BEGIN PRIVATE KEY-----", "://a:", "mysql -", "curl -u a"]
    texts = {repr(unit): lambda size, unit=unit: unit * (size // len(unit)) for unit in units}
    for start in starts:
        texts[f"{start!r} and a run"] = lambda size, start=start: start + "=" + "aB" * (size // 2) + "!"
    secrets.redact(" ".join(starts))
    for name in sorted(texts, key=lambda name: cost(texts[name](5_000)))[-3:]:
        print(f"{name}: 100 KB {cost(texts[name](100_000)):.3f} s, 1 MB {cost(texts[name](1_000_000)):.2f} s")
    if folder:
        files = [path.read_text(errors="replace") for path in sorted(Path(folder).rglob("*.py"))]
        megabytes, started = sum(map(len, files)) / 1e6, time.process_time()
        hits = Counter(secret.certain for text in files for secret in secrets.find_secrets(text))
        each = (time.process_time() - started) / megabytes * 1000
        print(f"{megabytes:.0f} MB: {each:.0f} ms/MB, {hits[True]} certain, {hits[False]} guesses")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        judges(home)
    redaction(sys.argv[1] if sys.argv[1:] else "")
