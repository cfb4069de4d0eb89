"""How often commit.gate would stop published code: each source file under the folders, added as a new file.

python -m tests.benchmarks.commit_gate FOLDER...
"""

import sys
import time
from collections import Counter
from pathlib import Path

from jevk.points._shared.diff import Change
from jevk.points.commit_gate.faults import faults_in

SUFFIXES = (".py", ".js", ".ts", ".json", ".md", ".yml", ".yaml", ".toml", ".sh")
LARGEST = 300_000

if __name__ == "__main__":
    files, size, stopped = 0, 0, Counter()
    for folder in map(Path, sys.argv[1:]):
        for path in sorted(folder.rglob("*")):
            if path.suffix in SUFFIXES and path.is_file() and path.stat().st_size < LARGEST:
                text = path.read_text("utf-8", "replace")
                files, size = files + 1, size + len(text)
                change = Change(str(path.relative_to(folder)), list(enumerate(text.split("\n"), 1)))
                if fault := next(faults_in(change), None):
                    stopped[fault.rule] += 1
                    print(f"{fault.path}:{fault.line}: {fault.text}")
    print(f"{stopped.total()} of {files:,} files stopped: {dict(stopped)}")
    print(f"{size / 1e6 / time.process_time():.1f} MB a second of CPU")
