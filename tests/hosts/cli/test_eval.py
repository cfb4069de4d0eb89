import gzip
import json

import pytest
from typer.testing import CliRunner

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.app import build
from jevk.hosts.replay.evaluation import read_cases
from jevk.hosts.replay.tool_exam import SCORED_AS, ToolExam, bundled_set
from tests.judges.server import Server
from tests.points.tools.samples import CALLS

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


def scores(jevk, *arguments, **options):
    return json.loads(jevk("eval", *arguments, "--json", **options).stdout)["scores"]


def test_every_tool_that_judges_has_a_set_whose_cases_it_accepts():
    kernel = open_kernel()
    for name in CALLS.keys() - {"judge_ledger", "judge_status", "judge_compact"}:
        tool = name.replace("_", ".")
        point = kernel.plugins.points.find(SCORED_AS.get(tool, tool))
        assert len(read_cases(kernel, point.exam() or ToolExam(point), [bundled_set(tool)])) > 5


@pytest.mark.parametrize(("p", "expected"), [(0.9, [0.5, 1, 0.5]), (0.55, [0.5, 0, 0])])
def test_a_tool_is_scored_on_being_right_and_on_being_sure(jevk, tmp_path, p, expected):
    given = {"state": {"a": "b"}, "questions": {"q": {"instructions": "Is it so?"}}}
    rows = [{"input": given, "expect": {"answers.q.noul": truth}} for truth in (True, False)]
    (tmp_path / "cases.json").write_text(json.dumps(rows))
    with Server(p) as server:
        found = scores(jevk, "judge.ask", tmp_path / "cases.json", env={"SYSTEM_ONE_URL": server.url})
    measures = found["system-one"]["measures"]
    assert [measures[name]["mean"] for name in ("right", "sure", "sure and wrong")] == expected
    assert found["rules"]["measures"]["right"]["mean"] == 0


def test_a_tool_uses_its_own_set_and_a_misspelt_field_is_named(jevk, tmp_path):
    assert scores(jevk, "judge.attempts")["rules"]["measures"]["right"]["cases"] == 16
    row = {"input": {"passage_a": "a", "passage_b": "b"}, "expect": {"relaton": "contradicts"}}
    (tmp_path / "cases.jsonl").write_text(json.dumps(row))
    assert "relation" in jevk("eval", "judge.compare", tmp_path / "cases.jsonl").stderr
