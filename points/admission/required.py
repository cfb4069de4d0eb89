"""The lines that stay whatever they cost: failures, diagnostics, the ending, and what was asked for."""

import re

import numpy as np

from jevk.points._shared.omission.columns import Column, group_max, last_flagged, numbered, rank_in_group, top
from jevk.points._shared.omission.layout import UNIT_LINES, Layout

_WHOLE_REPORTS = 5
_LEAD_LINES, _PREAMBLE_LINES = 3, 12
_DIAGNOSTICS, _DEBUG_LINES = 60, 40
_VARIABLE_PARTS = re.compile(r"""(?<!\S)[^\s/]*+/\S*|'[^']*'|"[^"]*"|`[^`]*`|‘[^’]*’|\b[^\W_]*+[_.]\w+""")


def failures(layout: Layout) -> Column:
    """The name and message of every failure, and the whole of the first few."""
    head, heads = layout.head, layout.with_role("failure", "crash")
    inside = heads[head] & ~layout.blank
    messages = inside & layout.with_role("message", "error")
    worded = layout.by_template(any(map(str.isalnum, each)) for each in layout.templates) > 0
    lead = np.where(layout.blocks_with(messages), messages, inside & worded)
    lead &= rank_in_group(lead, head) < _LEAD_LINES
    short = heads & (layout.block_lines > 1) & (layout.block_lines <= UNIT_LINES)
    whole = short & (np.cumsum(short) <= _WHOLE_REPORTS)
    # Failures that share their traceback still have messages of their own.
    own = whole[head] | _preambles(layout) | lead & messages
    keep: Column = (heads | lead) & layout.first_copy[head] | own & layout.first_copy
    return keep


def _preambles(layout: Layout) -> Column:
    """Some runners, such as `go test -v`, print what went wrong between a test's start and its verdict."""
    rows = layout.table.rows
    start = last_flagged(layout.roles["passed"])
    bare = (
        layout.roles["failure"] & (layout.block_lines <= 2) & (start >= 0) & (rows - start <= _PREAMBLE_LINES)
    )
    ends = group_max(rows * bare, start + 1, len(rows) + 1)[start + 1]
    preambles: Column = (start < rows) & (rows < ends)
    return preambles


def diagnostics(layout: Layout, failed: bool, asked: bool) -> Column:
    """Every error, unless the task names some. Then a limited number, of as many kinds as possible."""
    errors, warnings = (layout.roles[role] & layout.first_copy for role in ("error", "warning"))
    kinds = np.zeros(len(layout.templates), np.int64)
    used = np.unique(layout.template[errors | warnings])
    kinds[used] = numbered([_VARIABLE_PARTS.sub("", layout.templates[index]) for index in used])[1]
    turn = rank_in_group(errors | warnings, kinds[layout.template])
    causes = errors
    if not failed or warnings[layout.head].mean() > 0.2:
        linted = failed and not errors.any()  # Then the warnings are why it failed.
        causes = errors | warnings & (linted | (turn == 0))
    chosen = top(causes * (1 + errors) / (1.0 + turn), _DIAGNOSTICS) | (errors & (not asked))
    keep: Column = chosen | (chosen & (turn < 2) & (layout.block_lines <= UNIT_LINES))[layout.head]
    return keep


def ending(layout: Layout) -> Column:
    lateness = layout.table.rows + 1
    last = top(~layout.blank * lateness, 3) & (layout.table.bytes < 1000)
    summaries, exits = top(layout.roles["summary"] * lateness, 6), top(layout.roles["exit"] * lateness, 3)
    keep: Column = last | summaries | exits
    return keep


def debug_lines(layout: Layout) -> Column:
    """A few debug lines are probably the agent's own, and the reason for the run. Many are a log level."""
    keep: Column = layout.roles["probe"] & (layout.roles["probe"].sum() <= _DEBUG_LINES)
    return keep


def records(layout: Layout, asked: Column, listing: bool) -> Column:
    """The rows that match the task's keywords, and the rest of the records that they are in."""
    rows = layout.table.rows
    blocks = layout.blocks_with(asked) & (rows - layout.head < UNIT_LINES)
    keep: Column = asked | blocks | asked[layout.parent] & (rows - layout.parent < UNIT_LINES)
    if listing:  # Its records have no known form, and its first lines may name the columns.
        keep |= (layout.table.around(asked, 4, 7) > 0) | (rows < 3)
    return keep
