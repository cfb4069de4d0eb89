"""What the latest runs of programs show."""

from collections.abc import Sequence
from itertools import compress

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
    lines = "\n".join(one.body for one in pieces).split("\n")
    roles = np.full(len(lines), "", "U8")
    roles[runs] = role_names(list(compress(lines, runs)))
    failed = [index for index in np.unique(table.text[runs]).tolist() if pieces[index].exchange.result.error]
    causes = np.isin(table.text, failed[-_FAILURES:]) & np.isin(
        roles, ["failure", "message", "error", "crash"]
    )
    causes &= rank_in_group(causes, table.text) < _LINES
    summaries = np.isin(roles, ["summary", "exit"])
    summaries &= rank_in_group(summaries[::-1], table.text[::-1])[::-1] < 2
    return causes | summaries, np.isin(roles, ["passed", "progress"])
