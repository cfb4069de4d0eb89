"""`jevk ledger`: one screen."""

from typing import TYPE_CHECKING

import typer

from jevk.hosts.cli.ledger import filters
from jevk.hosts.cli.ledger.verdicts import described, print_pairs
from jevk.hosts.cli.terminal import console, one_line, plain, print_json, table
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError
from jevk.ledger import wording
from jevk.ledger.reader import EVERYTHING
from jevk.ledger.summary import Figures, Summary, summarise

if TYPE_CHECKING:
    from rich.console import Console

_HEADINGS = ("Verdicts", "Differed", "Unknown", "Regret (95%)", "Net saved", "Median")
_WIDE = 100  # On a narrower screen the last column makes the others wrap.


def overview(
    context: typer.Context,
    since: filters.Since = "",
    until: filters.Until = "",
    point: filters.PointName = "",
    host: filters.HostName = "",
    workspace: filters.Workspace = None,
    as_json: filters.AsJson = False,
) -> None:
    """Is jevk helping, and what should you do next? With --point, each version and judge has a row."""
    if context.invoked_subcommand:
        if any((since, until, point, host, workspace, as_json)):
            raise InputError(f"Options go after `{context.invoked_subcommand}`.")
        return
    kernel = filters.reading_kernel()
    chosen = filters.choose(kernel, since, until, point, host, workspace)
    summary = summarise(kernel, chosen)
    if as_json:
        print_json(summary)
        return
    out = console()
    if summary.points:
        _figures(out, summary, detailed=bool(point))
        _steps(out, kernel, summary)
    elif chosen != EVERYTHING:
        out.print("No verdict matches.")
    else:
        out.print("The ledger is empty. `jevk replay --record` fills it from your past sessions,")
        out.print("and `jevk install claude-code` from new ones.")
    if summary.changes:
        out.print("\nChanges", style="bold")
        print_pairs([(f"  {when}", what) for when, what in wording.changes(summary)], out.width)
    if skipped := wording.skipped(summary.damaged, summary.newer):
        out.print(f"\n{skipped}", style="yellow")


def _figures(out: "Console", summary: Summary, detailed: bool) -> None:
    out.print(wording.period(summary), style="bold")
    for line in wording.headlines(summary):
        out.print(line)
    wide = out.width >= _WIDE
    rows = table("Point", "Mode", *_HEADINGS[: None if wide else -1], left=2)
    rows.padding = rows.padding if wide else (0, 1, 0, 0)
    for name, point in sorted(summary.points.items(), key=lambda item: (-item[1].differed, item[0])):
        rows.add_row(
            plain(name), point.mode or "call", *_cells(point, wide), style=None if point.differed else "dim"
        )
        for each in point.evidence if detailed else ():
            rows.add_row(plain(f"  v{each.version} {each.judge or 'rules'}"), "", *_cells(each, wide))
    out.print("", rows)
    if any(point.would_save for point in summary.points.values()):
        out.print("(In brackets: would have been saved, by verdicts that were not applied.)", style="dim")
    for name, point in summary.points.items():
        if expense := wording.expense(point):
            out.print(plain(f"{name}: {expense}"), style="dim")


def _cells(figures: Figures, wide: bool) -> list[str]:
    return [
        f"{figures.verdicts:,}",
        f"{figures.differed:,}",
        f"{figures.unknown:,}" if figures.differed else "",
        wording.regret(figures),
        (" " if wide else "\n").join(wording.savings(figures)),
        *[wording.duration(figures.median_ms)] * wide,
    ]


def _steps(out: "Console", kernel: Kernel, summary: Summary) -> None:
    if summary.followups:
        out.print("\nSessions that needed you", style="bold")
    for each in summary.followups:
        start = f"  {wording.moment(each.at)}  {plain(each.id)}  "
        out.print(start + one_line(described(kernel, each.subject), max(20, out.width - len(start))))
    if summary.next:
        out.print("\nNext", style="bold")
        steps = []
        for step in summary.next:
            steps += [(f"  {step.point}", step.text), *[("", f"$ {step.command}")] * bool(step.command)]
        print_pairs(steps, out.width)
