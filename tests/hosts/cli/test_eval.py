import gzip
import json

import pytest
from typer.testing import CliRunner

from jevk.hosts.cli.app import build
from tests.judges.server import Server

CASES = [
    {"question": "Is this a fix?", "items": ["fix é", "docs"], "yes": [0]},
    {"question": "Is this a fix?", "items": ["news", "fix b"], "yes": [1]},
]
LINES = "\n".join(json.dumps(case, ensure_ascii=False) for case in CASES)


@pytest.fixture
def evaluate(monkeypatch, tmp_path):
    def run(data, name="cases.json"):
        (tmp_path / name).write_bytes(data)
        return CliRunner().invoke(build("eval"), ["eval", "judge.items", str(tmp_path / name), "--json"])

    with Server(lambda asked: 0.9 if "fix" in asked.item else 0.1) as server:
        monkeypatch.setenv("SYSTEM_ONE_URL", server.url)
        yield run


@pytest.mark.parametrize("name", ["cases.json", "cases.jsonl.gz"])
@pytest.mark.parametrize(
    "text", [json.dumps(CASES), "\ufeff" + json.dumps(CASES, indent=2), f"# Mine\r\n{LINES}\r\n\r\n"]
)
def test_a_labelled_file_reads_the_same_however_it_was_saved(evaluate, text, name):
    data = gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
    report = json.loads(evaluate(data, name).stdout)
    assert (report["cases"], report["scores"]["system-one"]["measures"]["AUC"]["mean"]) == (2, 1)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (LINES.encode("cp1252"), "line 1 is not UTF-8"),
        (f"{LINES}\n{{oops".encode(), "line 3: Not JSON"),
        (json.dumps([*CASES, 5]).encode(), "case 3: not a JSON object"),
    ],
)
def test_a_labelled_file_that_cannot_be_read_says_where(evaluate, data, message):
    assert message in str(evaluate(data).exception)
