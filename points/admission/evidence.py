"""The lines that stay whatever they cost: failures, diagnostics, the ending, and what was asked for."""

import re

import numpy as np

from jevk.points._shared.omission.columns import Column, highest, numbered, ordinals, since, top
from jevk.points.admission.layout import UNIT_LINES, Layout

_WHOLE_REPORTS = 5
_LEAD_LINES, _PREAMBLE_LINES = 3, 12
_DIAGNOSTICS, _PROBES = 60, 40
_PARTICULARS = re.compile(r"""(?<!\S)[^\s/]*+/\S*|'[^']*'|"[^"]*"|`[^`]*`|‘[^’]*’|\b[^\W_]*+[_.]\w+""")


def failures(layout: Layout) -> Column:
    """The name and message of every failure, and the whole of the first few."""
    head, heads = layout.head, layout.having("failure", "crash")
    inside = heads[head] & ~layout.blank
    messages = inside & layout.having("message", "error")
    worded = layout.by_template(any(map(str.isalnum, each)) for each in layout.templates) > 0
    lead = np.where(layout.blocks_with(messages), messages, inside & worded)
    lead &= ordinals(lead, head) < _LEAD_LINES
    short = heads & (layout.block_lines > 1) & (layout.block_lines <= UNIT_LINES)
    whole = short & (np.cumsum(short) <= _WHOLE_REPORTS)
    # Failures that share their traceback still have messages of their own.
    own = whole[head] | _preambles(layout) | lead & messages
    required: Column = (heads | lead) & layout.fresh[head] | own & layout.fresh
    return required


def _preambles(layout: Layout) -> Column:
    """Some runners, such as `go test -v`, print what went wrong between a test's start and its verdict."""
    rows = layout.sheet.rows
    start = since(layout.roles["passed"])
    bare = (
        layout.roles["failure"] & (layout.block_lines <= 2) & (start >= 0) & (rows - start <= _PREAMBLE_LINES)
    )
    ends = highest(rows * bare, start + 1, len(rows) + 1)[start + 1]
    preambles: Column = (start < rows) & (rows < ends)
    return preambles


def diagnostics(layout: Layout, failed: bool, asked: bool) -> Column:
    """Every error, unless the task singles lines out. Past that, one of each kind comes before a second."""
    errors, warnings = (layout.roles[role] & layout.fresh for role in ("error", "warning"))
    kinds = np.zeros(len(layout.templates), np.int64)
    used = np.unique(layout.template[errors | warnings])
    kinds[used] = numbered([_PARTICULARS.sub("", layout.templates[index]) for index in used])[1]
    turn = ordinals(errors | warnings, kinds[layout.template])
    causes = errors
    if not failed or warnings[layout.head].mean() > 0.2:
        linted = failed and not errors.any()  # Then the warnings are why it failed.
        causes = errors | warnings & (linted | (turn == 0))
    chosen = top(causes * (1 + errors) / (1.0 + turn), _DIAGNOSTICS) | (errors & (not asked))
    required: Column = chosen | (chosen & (turn < 2) & (layout.block_lines <= UNIT_LINES))[layout.head]
    return required


def ending(layout: Layout) -> Column:
    lateness = layout.sheet.rows + 1
    last = top(~layout.blank * lateness, 3) & (layout.sheet.bytes < 1000)
    summaries, exits = top(layout.roles["summary"] * lateness, 6), top(layout.roles["exit"] * lateness, 3)
    required: Column = last | summaries | exits
    return required


def probes(layout: Layout) -> Column:
    """A few debug lines are probably the agent's own, and the reason for the run. Many are a log level."""
    required: Column = layout.roles["probe"] & (layout.roles["probe"].sum() <= _PROBES)
    return required


def records(layout: Layout, asked: Column, listing: bool) -> Column:
    """The rows that the task points at, with those that belong to them."""
    rows = layout.sheet.rows
    blocks = layout.blocks_with(asked) & (rows - layout.head < UNIT_LINES)
    required: Column = asked | blocks | asked[layout.parent] & (rows - layout.parent < UNIT_LINES)
    if listing:  # Its records have no known form, and its first lines may name the columns.
        required |= (layout.sheet.around(asked, 4, 7) > 0) | (rows < 3)
    return required
