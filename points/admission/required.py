"""The lines that stay whatever they cost: failures, diagnostics, the ending, and what was asked for."""

import re

import numpy as np

from jevk.points._shared.omission.columns import Column, group_max, last_flagged, numbered, rank_in_group, top
from jevk.points._shared.omission.layout import UNIT_LINES, Layout

_WHOLE_REPORTS, _LATE_LINES = 5, 30
_LEAD_LINES, _PREAMBLE_LINES = 3, 12
_DIAGNOSTICS, _DIAGNOSTICS_OF_A_PASS, _DEBUG_LINES = 60, 3, 40
_TROUBLE = re.compile(
    r"\b[1-9]\d* (?i:fail|error|problem)|(?i:fail(?:ed|ures?)?|errors):? +[1-9]\d*\b(?! ?[a-z])|\bFAIL"
)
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


def diagnostics(layout: Layout, kind: str, asked: bool) -> Column:
    """Every error, unless the task names some. Then a limited number, of as many kinds as possible."""
    errors, warnings = (layout.roles[role] & layout.first_copy for role in ("error", "warning"))
    kinds = np.zeros(len(layout.templates), np.int64)
    used = np.unique(layout.template[errors | warnings])
    kinds[used] = numbered([_VARIABLE_PARTS.sub("", layout.templates[index]) for index in used])[1]
    turn = rank_in_group(errors | warnings, kinds[layout.template])
    causes, failed = errors, kind == "failure"
    if not failed or warnings[layout.head].mean() > 0.2:
        linted = failed and not errors.any()  # Then the warnings are why it failed.
        causes = errors | warnings & (linted | (turn == 0))
    if kind == "passed":  # Its errors are those that its tests provoke on purpose.
        return top(causes * (turn == 0) * (1.0 + errors), _DIAGNOSTICS_OF_A_PASS)
    chosen = top(causes * (1 + errors) / (1.0 + turn), _DIAGNOSTICS) | (errors & (not asked))
    keep: Column = chosen | (chosen & (turn < 2) & (layout.block_lines <= UNIT_LINES))[layout.head]
    return keep


def summaries(layout: Layout) -> Column:
    """The summaries near the end, which speak of the whole run."""
    rows = layout.table.rows
    late: Column = layout.roles["summary"] & (len(rows) - rows <= max(_LATE_LINES, len(rows) / 5))
    return late


def reports_trouble(layout: Layout) -> bool:
    """Does a late summary count a failure? A pipe or a wrapper may have hidden the exit status."""
    return any(_TROUBLE.search(layout.plain[row]) for row in np.flatnonzero(summaries(layout)).tolist())


def ending(layout: Layout, passed: bool) -> Column:
    lateness = layout.table.rows + 1
    if passed:
        worded = layout.by_template(any(map(str.isalpha, each)) for each in layout.templates) > 0
        closing: Column = top(summaries(layout) * lateness, 4) | top(worded * lateness, 2) & (
            layout.table.bytes < 300
        )
        return closing
    last = top(~layout.blank * lateness, 3) & (layout.table.bytes < 1000)
    keep: Column = last | top(layout.roles["summary"] * lateness, 6) | top(layout.roles["exit"] * lateness, 3)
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
