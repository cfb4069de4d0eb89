"""CPU time of tool.risk's rules on every shell command in some transcripts, with nothing cached.

python -m tests.benchmarks.risk TRANSCRIPTS...
"""

import statistics
import sys
import time
from pathlib import Path

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.replay.transcripts import Transcript, under
from jevk.kernel.events import ToolCall
from jevk.points.risk.point import Risk
from jevk.points.risk.proposal import Proposal

if __name__ == "__main__":
    kernel = open_kernel()
    commands = {
        event.command
        for path in under(map(Path, sys.argv[1:]))
        for recording in Transcript(path, kernel.plugins.hosts.values()).recordings()
        for event in recording.events
        if isinstance(event, ToolCall) and event.command
    }
    times = []
    for command in sorted(commands):
        started = time.thread_time()
        Risk(kernel, kernel.store).rules(Proposal(request="Fix the bug.", command=command, cwd="/project"))
        times.append((time.thread_time() - started) * 1000)
    cuts = statistics.quantiles(times, n=100)
    print(
        f"{len(times):,} distinct commands, ms: median {cuts[49]:.2f}, p90 {cuts[89]:.2f}, p99 {cuts[98]:.2f}"
    )
