"""`jevk ledger`: one screen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from jevk.hosts.cli.cost import show_cost
from jevk.hosts.cli.ledger import filters
from jevk.hosts.cli.ledger.verdicts import described
from jevk.hosts.cli.terminal import console, print_json, print_pairs, table
from jevk.hosts.replay import transcripts
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError
from jevk.kernel.support.text import one_line, plain
from jevk.ledger import answers, wording
from jevk.ledger.advice import Advice
from jevk.ledger.reader import EVERYTHING
from jevk.ledger.summary import Figures, Summary, summarise

if TYPE_CHECKING:
    from rich.console import Console

_HEADINGS = ("Verdicts", "Acted", "Unknown", "Regret (95%)", "Net saved", "Median")
_WIDE = 100  # On a narrower screen the last column makes the others wrap.


def overview(
    context: typer.Context,
    since: filters.Since = "",
    until: filters.Until = "",
    point: filters.PointName = "",
    host: filters.HostName = "",
    workspace: filters.Workspace = None,
    source: filters.Source = None,
    cost: Annotated[bool, typer.Option("--cost", help="Count the cost even of a very large ledger.")] = False,
    as_json: filters.AsJson = False,
) -> None:
    """What did jevk do for you, and what should you do next? With --point, each judge has a row."""
    if context.invoked_subcommand:
        if any((since, until, point, host, workspace, as_json)):
            raise InputError(f"Options go after `{context.invoked_subcommand}`.")
        if source and context.invoked_subcommand not in ("report", "export", "tail", "show"):
            raise InputError(
                f"`{context.invoked_subcommand}` works on your own ledger, so it takes no --from."
            )
        context.default_map = {context.invoked_subcommand: {"source": source}} if source else None
        return
    kernel = filters.reading_kernel()
    chosen = filters.choose(kernel, since, until, point, host, workspace)
    summary = summarise(kernel, chosen, filters.open_ledger(kernel, source), cost)
    if as_json:
        print_json(summary)
        return
    out = console()
    if summary.points:
        _answers(out, summary)
        print_steps(out, "Next", wording.next_steps(summary))
        _followups(out, kernel, summary)
        _figures(out, summary, detailed=bool(point))
        show_cost(out, summary.cost)
        if summary.cost_skipped:
            out.print("Add --cost to count the cost of a ledger this large.", style="dim")
        print_steps(out, "Also", [step for step in summary.next if step not in wording.next_steps(summary)])
    elif chosen != EVERYTHING or source:
        out.print("No verdict matches.")
    else:
        out.print("The ledger is empty. After `jevk install`, your agents' sessions fill it.")
        if transcripts.own(kernel.plugins.hosts.values(), kernel.site.env):
            out.print("`jevk replay --record` adds your past sessions.")
    if summary.changes:
        out.print("\nChanges", style="bold")
        print_pairs([(f"  {when}", what) for when, what in wording.changes(summary)], out.width)
    if skipped := wording.skipped(summary.damaged, summary.newer):
        out.print(f"\n{skipped}", style="yellow")


def print_steps(out: "Console", title: str, steps: Sequence[Advice]) -> None:
    if steps:
        out.print(f"\n{title}", style="bold")
        pairs = []
        for step in steps:
            pairs += [(f"  {step.point}", step.text), *[("", f"$ {step.command}")] * bool(step.command)]
        print_pairs(pairs, out.width)


def _answers(out: "Console", summary: Summary) -> None:
    out.print(wording.period(summary), style="dim")
    for applied in (True, False):
        lines = [(f"  {verb}", rest) for verb, rest in answers.lines(summary.actions, applied)]
        if lines or applied:
            out.print(f"\n{wording.headline(summary, applied)}", style="bold")
        if lines:
            print_pairs(lines, out.width)


def _figures(out: "Console", summary: Summary, detailed: bool) -> None:
    wide = out.width >= _WIDE
    rows = table("Point", "Mode", *_HEADINGS[: None if wide else -1], left=2)
    rows.padding = rows.padding if wide else (0, 1, 0, 0)
    busy, idle = wording.busy_and_idle(summary, keep_all=detailed)
    for name, point in busy:
        rows.add_row(plain(name), point.mode or "call", *_cells(point, wide))
        for each in point.evidence if detailed else ():
            rows.add_row(plain(f"  v{each.version} {each.judge or 'rules'}"), "", *_cells(each, wide))
    out.print("", *[rows] * bool(busy))
    if idle:
        out.print(plain(idle), style="dim")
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


def _followups(out: "Console", kernel: Kernel, summary: Summary) -> None:
    if summary.followups:
        out.print("\nSessions that needed you", style="bold")
    for each in summary.followups:
        start = f"  {wording.moment(each.at)}  {plain(each.id)}  "
        out.print(start + one_line(described(kernel, each.subject), max(20, out.width - len(start))))
