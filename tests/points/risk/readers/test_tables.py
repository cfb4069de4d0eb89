import pytest

from jevk.points.risk.readers.actions import actions
from jevk.points.risk.readers.analyze import analyze
from jevk.points.risk.readers.loss import kinds
from jevk.points.risk.readers.paths import Tree
from jevk.points.risk.readers.sql import statements

ROWS = [*actions(), *statements().sql, *statements().code]


def rules(command, request=""):
    return [loss.rule for loss in analyze(command, Tree("/home/user/project", request))]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.id)
def test_each_row_stops_its_examples_and_passes_their_lookalikes(row):
    assert row.examples if row.kind else row.harmless
    assert not row.kind or row.kind in kinds()
    assert {command: rules(command, getattr(row, "request", "")) for command in row.examples} == {
        command: [row.id] for command in row.examples
    }
    assert [command for command in row.harmless if rules(command)] == []
