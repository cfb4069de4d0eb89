"""`jevk replay` against a bare `json.loads` pass over the same files, on one core.

python -m tests.benchmarks.replay FOLDER
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def bare(files):
    for path in files:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for text in data.splitlines() if ".jsonl" in path.suffixes else [data]:
            json.loads(text or "0")


def replay(folder):
    with tempfile.TemporaryDirectory() as home:
        command = [Path(sys.executable).with_name("jevk"), "replay", folder, "--json"]
        subprocess.run(
            command, env={"HOME": home, "PATH": os.environ["PATH"]}, check=True, capture_output=True
        )


def timed(work, *arguments):
    start, before = time.perf_counter(), sum(os.times()[:4])
    work(*arguments)
    return time.perf_counter() - start, sum(os.times()[:4]) - before


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    files = [path for path in folder.rglob("*.json*") if path.parent != folder]
    baseline = min(timed(bare, files)[0] for _ in range(3))
    wall, cpu = timed(replay, folder)
    print(f"{len(files)} files: json.loads {baseline:.2f} s; replay {wall:.1f} s, with {cpu:.1f} s of CPU")
    print(f"{wall / baseline:.1f}x on {os.cpu_count()} cores, {cpu / baseline:.1f}x in CPU time")
