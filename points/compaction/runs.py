"""What the latest runs of programs show."""

from collections.abc import Sequence

import numpy as np

from jevk.points._shared.omission.columns import Column, rank_in_group
from jevk.points._shared.omission.layout import role_names
from jevk.points._shared.omission.line_table import LineTable
from jevk.points.compaction.pieces import Piece

_ROWS = 5000  # Of the latest runs. It bounds the time; older ones are left to the scorers.
_FAILURES, _LINES = 2, 8


def read_runs(pieces: Sequence[Piece], live: Column, table: LineTable) -> tuple[Column, Column]:
    """The rows that are evidence, and those that are only routine, such as a test that passed.

    Evidence is each run's last summary, so that a claim about it does not outlive it, and the cause of the
    latest failures.
    """
    runs = np.array([one.exchange.runs_a_program for one in pieces])[table.text] & live
    runs &= np.cumsum(runs[::-1])[::-1] <= _ROWS
    read = np.unique(table.text[runs]).tolist()
    lines = [line for index in read for line in pieces[index].body.split("\n")]
    # Whole pieces were split, and the oldest may be only partly within the limit.
    roles = np.array(role_names(lines[len(lines) - runs.sum() :]), "U8")

    def having(*names: str) -> Column:
        rows: Column = runs.copy()
        rows[runs] = np.isin(roles, names)
        return rows

    failed = [index for index in read if pieces[index].exchange.result.error]
    causes = np.isin(table.text, failed[-_FAILURES:]) & having("failure", "message", "error", "crash")
    causes &= rank_in_group(causes, table.text) < _LINES
    summaries = having("summary", "exit")
    summaries &= rank_in_group(summaries[::-1], table.text[::-1])[::-1] < 2
    return causes | summaries, having("passed", "progress")
