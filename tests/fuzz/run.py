"""Fuzz one of our readers with atheris (`pip install atheris`), starting from the fixtures.

    python -m tests.fuzz.run shell|payload|transcript [SECONDS]

An input that fails is written to the current folder. Once it is fixed, move it to fixtures/fuzz/TARGET/.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import atheris

from tests.tools import FIXTURES

SHELL = [
    "cd src && sudo rm -rf {a,b}/* | tee out.txt; echo $? > $HOME/x",
    "docker compose exec -T db psql -c \"DROP TABLE users\" <<'END'\nDELETE FROM t;\nEND",
    "for f in $(git ls-files); do sed -i 's/a/b/' \"$f\" || true; done; uv run pytest -q 2>&1 | tail -5",
    "find . -name '*.py' -print0 | xargs -0 -I{} bash -c 'python -c \"import shutil; shutil.rmtree(1)\"'",
    "X=1 git -C repo push --force origin +main :old; kubectl delete pvc --all; aws s3 rm s3://b",
]


def seeds(name):
    if name == "shell":
        return [command.encode() for command in SHELL]
    lines = [path.read_bytes().split(b"\n") for path in FIXTURES.rglob("*.jsonl") if "risk" not in path.parts]
    if name == "payload":
        found = [json.dumps(json.loads(path.read_text())).encode() for path in FIXTURES.rglob("*.json")]
        found += [line for each in lines for line in each[:12]]
    else:
        found = [
            b"\n".join(each[:2] + each[start : start + 8]) for each in lines for start in range(2, 60, 8)
        ]
    return [seed + b"\0" + b"\xff" * 120 for seed in found if len(seed) < 12_000]


def main(name, seconds="60"):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["JEVK_HOME"] = os.environ["HOME"] = folder
        with atheris.instrument_imports(include=["jevk"]):
            from tests.fuzz.targets import TARGETS, rig

            rig()
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(seeds(name)):
            (corpus / str(number)).write_bytes(seed)
        atheris.Setup([name, str(corpus), f"-max_total_time={seconds}", "-timeout=10"], TARGETS[name])
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
