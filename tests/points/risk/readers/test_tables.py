import json

import pytest

from jevk.points.risk.readers import kinds
from jevk.points.risk.readers.access import readers
from jevk.points.risk.readers.actions import actions
from jevk.points.risk.readers.mcp import tools
from jevk.points.risk.readers.sql import statements
from tests.points.risk.readers.calls import losses, read

ROWS = [*actions(), *statements().sql, *statements().code]


def rules(command, **context):
    return [rule for rule, *_ in losses(command, **context)]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.id)
def test_each_row_stops_its_examples_and_passes_their_lookalikes(row):
    assert row.examples if row.kind else row.harmless
    assert not row.kind or row.kind in kinds()
    tool = "PowerShell" if row.id.startswith("cmdlet") else "Bash"
    found = {each: rules(each, tool=tool, request=getattr(row, "request", "")) for each in row.examples}
    assert found == {command: [row.id] for command in row.examples}
    assert [command for command in row.harmless if rules(command, tool=tool)] == []


@pytest.mark.parametrize("row", readers().reader, ids=lambda row: row.programs.split()[0])
def test_only_reading_commands_skip_the_save(row):
    assert [command for command in row.examples if read(command).access != "reads"] == []
    assert [command for command in row.writing if read(command).access == "reads"] == []


@pytest.mark.parametrize("row", tools().tool, ids=lambda row: row.id)
def test_each_mcp_row_decides_its_examples(row):
    for example in row.examples:
        name, _, arguments = example.partition(" ")
        assert rules(json.loads(arguments), tool=f"mcp__{name}") == [row.id] * bool(row.kind), example
