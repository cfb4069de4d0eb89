"""Every point and tool through each interface: cold and warm, at the usual size and ten times that.

    python -m tests.benchmarks.suite [NAME...]

A cell is `cold / warm ms, peak MB`. Cold includes starting the process. Points run on their rules, and tools
against a scripted judge that answers at once. Each input is new, so no cache answers.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.resident import launcher
from tests.benchmarks import inputs
from tests.benchmarks.hook import JEVK, megabytes_of, resident
from tests.benchmarks.load import send
from tests.benchmarks.tools import fresh
from tests.hooks import encoded, fire
from tests.judges.server import Server

WARM = 5
PYTHON = """
import json, sys
from jevk.hosts.api import Jevk
jevk = Jevk()
for line in sys.stdin:
    print(jevk.call(sys.argv[1], json.loads(line)).id, flush=True)
"""
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
_serial = count()


def cell(times, pid):
    return (
        f"{times[0] * 1000:.0f} / {statistics.median(times[1:]) * 1000:.1f}, {megabytes_of(pid)['VmHWM']:.0f}"
    )


def lines(command, requests, opening=()):
    """Time a process that answers each line with a line."""
    requests, times = [encoded(request) + b"\n" for request in requests], []
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def exchange(request):
            process.stdin.write(request)
            process.stdin.flush()
            reply = process.stdout.readline()
            assert reply and b'"error":{' not in reply[:60] and b'"isError":true' not in reply, reply[:300]

        for request in opening:
            exchange(request)
        for request in requests:
            exchange(request)
            times.append(time.perf_counter() - started)
            started = time.perf_counter()
        return cell(times, process.pid)


def calls(name, subject):
    def subjects():
        return [fresh(subject) for _ in range(WARM + 1)]

    return [lines([sys.executable, "-c", PYTHON, name], subjects()), lines([JEVK, "call", name], subjects())]


def mcp(name, subject):
    def request(method, params):
        return {"jsonrpc": "2.0", "id": next(_serial), "method": method, "params": params}

    hello = (
        encoded(request("initialize", HELLO)) + b'\n{"jsonrpc":"2.0","method":"notifications/initialized"}\n'
    )
    requests = [request("tools/call", {"name": name, "arguments": fresh(subject)}) for _ in range(WARM + 1)]
    return lines([JEVK, "mcp", "--tools", "all"], requests, [hello])


def hook(name, payloads, home):
    """The registered hook; and the socket alone, which is what a bundle pays. Only this point is on."""
    if not payloads:
        return ["", ""]
    (home / "config.yaml").write_text(f"mode: off\npoints: {{{name}: active}}")

    def timed(route, cold=False):
        session = {"session_id": str(next(_serial))}
        *before, last = (encoded(fresh(payload) | session) for payload in payloads)
        fire(session | {"hook_event_name": "SessionStart"})
        for payload in before:
            send(payload)
        if cold:
            launcher.stop(str(home / "run"))
        started = time.perf_counter()
        route(last)
        return time.perf_counter() - started

    hooked = cell([timed(fire, cold=True), *(timed(fire) for _ in range(WARM))], resident(home))
    direct = statistics.median(timed(send) for _ in range(WARM))
    launcher.stop(str(home / "run"))
    (home / "config.yaml").unlink()
    return [hooked, f"{direct * 1000:.1f}"]


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main(*wanted):
    def chosen(name):
        return name in wanted or not wanted

    declared = installed_plugins().points
    assert inputs.points(1).keys() == {name for name, point in declared.items() if point.events}
    with tempfile.TemporaryDirectory() as folder, Server() as judge:
        os.environ.update(dict.fromkeys(("HOME", "JEVK_HOME", "XDG_CACHE_HOME", "HF_HOME"), folder))
        row("Point", "kB", "Python", "`jevk call`", "Hook", "Bundle's socket, warm")
        row("---", *["--:"] * 5)
        for name in filter(chosen, inputs.points(1)):
            for scale in (1, 10):
                subject, payloads = inputs.points(scale)[name]
                row(
                    f"`{name}`",
                    len(encoded(subject)) // 1000,
                    *calls(name, subject),
                    *hook(name, payloads, Path(folder)),
                )
        os.environ["SYSTEM_ONE_URL"] = judge.url
        print()
        row("Tool", "kB", "Python", "`jevk call`", "MCP")
        row("---", *["--:"] * 4)
        for name in filter(chosen, inputs.tools(1)):
            for scale in (1, 10) if inputs.tools(1)[name] != inputs.tools(10)[name] else (1,):
                subject = inputs.tools(scale)[name]
                row(f"`{name}`", len(encoded(subject)) // 1000, *calls(name, subject), mcp(name, subject))


if __name__ == "__main__":
    main(*sys.argv[1:])
