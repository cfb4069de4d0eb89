"""What the readers find in every tool call of some transcripts, and their CPU time.

python -m tests.benchmarks.readers TRANSCRIPTS...
"""

import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.replay.transcripts import Transcript, under
from jevk.kernel.events import ToolCall
from jevk.points.risk.readers import Tree, read_call


def calls(paths):
    hosts = open_kernel().plugins.hosts.values()
    for transcript in (Transcript(path, hosts) for path in under(paths)):
        for recording in transcript.recordings() if transcript.known() else ():
            for at, event in enumerate(recording.events):
                if isinstance(event, ToolCall) and event.tool.startswith(("Bash", "PowerShell", "mcp__")):
                    yield event, recording.events[:at]


if __name__ == "__main__":
    counts, times = Counter(), []
    for call, earlier in calls(map(Path, sys.argv[1:])):
        if call.tool == "BashOutput":
            continue
        started = time.thread_time()
        reading = read_call(call.tool, call.input, Tree(call.cwd, disk=False, events=earlier))
        times.append((time.thread_time() - started) * 1000)
        counts[call.tool.partition("__")[0], reading.access] += 1
        for loss in [loss for loss in reading.losses if not loss.local][:1]:
            print(f"irreversible, {loss.rule}: {loss.command.line[:100]!r}")
    for (tool, access), count in sorted(counts.items()):
        print(f"{tool:12}{access:9}{count:6,}")
    cuts = statistics.quantiles(times, n=100)
    print(f"{len(times):,} calls, ms: median {cuts[49]:.2f}, p99 {cuts[98]:.2f}")
