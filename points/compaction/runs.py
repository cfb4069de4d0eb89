"""What the latest runs of programs show, read as `tool.admission` reads them."""

from collections.abc import Sequence

import numpy as np

from jevk.points._shared.omission.columns import Column
from jevk.points._shared.omission.layout import Layout
from jevk.points._shared.omission.line_table import LineTable
from jevk.points.compaction.exchanges import Exchange

_RUNS, _BYTES = 40, 1_000_000  # It bounds the time. Older runs are left to the scorers.
_FAILURES, _LINES = 2, 8


def read_runs(exchanges: Sequence[Exchange], dead: Sequence[bool], table: LineTable) -> tuple[Column, Column]:
    """The rows that say why the latest failed runs failed, and those that only say that a test passed."""
    causes, routine = np.zeros((2, len(table.rows)), bool)
    live = [number for number, one in enumerate(exchanges) if one.runs_a_program and not dead[number]]
    room, failures = _BYTES, _FAILURES
    for number in reversed(live[-_RUNS:]):
        result, start = exchanges[number].result, table.starts[number]
        if len(result.text) > room:
            continue
        room -= len(result.text)
        layout = Layout(result.text)
        routine[start + np.flatnonzero(layout.with_role("passed", "progress"))] = True
        if failures and result.error:
            failures -= 1
            informative = np.flatnonzero(
                layout.with_role("failure", "message", "error", "crash") & layout.first_copy
            )
            causes[start + informative[:_LINES]] = True
    return causes, routine
