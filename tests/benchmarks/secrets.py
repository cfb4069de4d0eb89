"""What tool.secrets masks in real sessions and in installed packages, and its CPU time.

    python -m tests.benchmarks.secrets [--sessions FOLDER] [--packages FOLDER...]

Each masked value is printed with the text before it, so that it can be read. Use data without live secrets.
"""

import argparse
import time
from pathlib import Path
from random import Random

from jevk.hosts.api import Jevk
from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.replay import transcripts
from jevk.kernel.errors import InputError
from jevk.kernel.events import ToolResult
from jevk.points.secrets.source import source_of
from tests.points.secrets.cases import cases

SUFFIXES = (".py", ".js", ".mjs", ".ts", ".json", ".md", ".yml", ".yaml", ".toml", ".sh")
LARGEST = 300_000


def session_results(folder):
    for path in transcripts.under([folder]):
        try:
            recordings = list(transcripts.Transcript(path, installed_plugins().hosts.values()).recordings())
        except InputError:
            continue
        for event in (event for recording in recordings for event in recording.events):
            if isinstance(event, ToolResult) and event.output:
                yield {
                    "tool": event.tool,
                    "command": source_of(event),
                    "output": event.output,
                    "cwd": event.cwd,
                }


def package_files(folders):
    """Each file is read as if it were the project's own, since a path under site-packages is trusted more."""
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.suffix in SUFFIXES and path.is_file() and path.stat().st_size < LARGEST:
                name = str(path).rpartition("-packages/")[2].rpartition("node_modules/")[2]
                yield {"tool": "Read", "command": name, "output": path.read_text("utf-8", "replace")}


def changed(jevk, title, subjects):
    total = count = 0
    for subject in subjects:
        verdict = jevk.decide("tool.secrets", **subject)
        total, count = total + 1, count + bool(verdict.hidden)
        for hidden in verdict.hidden[:2]:
            line = subject["output"].split("\n")[hidden.line - 1].strip()
            print(f"  {subject['command'][-60:]!r} {hidden.kind} {hidden.name}: {line[:120]}")
    print(f"{title}: {count} of {total:,} changed")


def speed(jevk):
    texts = {
        "source code": "".join(
            path.read_text() for path in sorted(Path(argparse.__file__).parent.glob("[h-p]*.py"))
        ),
        "one secret in every 80 characters": "".join(
            case.output for seed in range(150) for case in cases("hidden.txt", Random(seed))
        ),
    }
    for unit in (
        "key",
        "password=",
        '"token", "',
        "://a:",
        "curl -u a",
        "-----BEGIN PRIVATE KEY-----",
        "aB3",
    ):
        texts[f"{unit!r} repeated"] = unit * 400_000
    for name, text in texts.items():
        times = []
        for size in (100_000, 100_000, 1_000_000):  # The first run compiles the patterns.
            started = time.process_time()
            jevk.decide("tool.secrets", command="cat log", output=text[:size])
            times.append((time.process_time() - started) * 1000)
        print(f"{name}: 100 KB {times[1]:.1f} ms, 1 MB {times[2]:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=Path)
    parser.add_argument("--packages", type=Path, nargs="*")
    given, jevk = parser.parse_args(), Jevk()
    if given.sessions:
        changed(jevk, "session results", session_results(given.sessions))
    if given.packages:
        changed(jevk, "package files", package_files(given.packages))
    speed(jevk)
