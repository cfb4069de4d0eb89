"""The manual's SQL, run by the real engines."""

import json

import pytest

from tests.docs.pages import blocks
from tests.tools import ROOT

DUCKDB, CLICKHOUSE, OTEL_TABLE = (
    text for language, _, text in blocks(ROOT / "docs/ledger.md") if language == "sql"
)
EXPECTED = [("test.thin", "test", "confirmed", 3), ("test.thin", "test", "regret", 1)]


@pytest.fixture(autouse=True)
def records(cli, history, home, monkeypatch):
    history(3, "confirmed")
    history(1, "regret")
    cli("promote", "thin", "--force")
    monkeypatch.chdir(home)


def clickhouse(*queries):
    from chdb.session import Session

    with Session() as session:
        results = [session.query(query, "JSONCompactEachRow") for query in queries]
        return [(*row[:-1], int(row[-1])) for row in map(json.loads, str(results[-1]).splitlines())]


def test_duckdb():
    import duckdb

    assert duckdb.sql(DUCKDB).fetchall() == EXPECTED


def test_clickhouse_on_the_files_with_a_copy_and_a_torn_line(ledger_file):
    ledger_file().with_name("copy.ndjson").write_bytes(b'{"kind":"ver\n' + ledger_file().read_bytes())
    assert clickhouse(CLICKHOUSE) == EXPECTED


def test_clickhouse_on_exported_logs(ledger_file):
    lines = map(json.loads, ledger_file().read_text().splitlines())
    rows = [{"LogAttributes": {f"jevk.{key}": str(value) for key, value in line.items()}} for line in lines]
    table = "CREATE TABLE otel_logs (LogAttributes Map(LowCardinality(String), String)) ENGINE = Memory"
    insert = "INSERT INTO otel_logs FORMAT JSONEachRow " + "\n".join(map(json.dumps, rows * 2))
    assert clickhouse(table, insert, OTEL_TABLE) == [
        ("test.thin", "confirmed", 3),
        ("test.thin", "regret", 1),
    ]
