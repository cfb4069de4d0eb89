"""Figures in words, the same in the terminal and in the report."""

import time
from collections.abc import Iterator, Sequence

from jevk.kernel.support.text import counted
from jevk.ledger.advice import Advice
from jevk.ledger.readiness import MIN_KNOWN, percent
from jevk.ledger.summary import Figures, PointSummary, Summary


def size(count: float) -> str:
    from rich.filesize import decimal

    return "-" * (count < 0) + decimal(abs(round(count)))


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at)) if at else "undated".ljust(16)


def duration(ms: float) -> str:
    if ms >= 1000:
        return f"{ms / 1000:.1f} s"
    return f"{ms:.0f} ms" if ms >= 10 else f"{ms:.2g} ms"


def period(summary: Summary) -> str:
    first, last = (moment(at or 0)[:10].strip() for at in (summary.first, summary.last))
    count = sum(point.verdicts for point in summary.points.values())
    return f"{counted(count, 'verdict')}, " + (f"{first} to {last}" if first != last else last)


def headline(summary: Summary, applied: bool) -> str:
    """The line above what jevk did, or above what it only would have done."""
    net = sum(point.saved if applied else point.would_save for point in summary.points.values())
    if not applied:
        return f"What it would have done, in shadow and in replays{_kept(net)}"
    if any(deed.applied for deed in summary.actions):
        return f"What jevk did{_kept(net)}"
    return "jevk has not had to act in a live session."


def next_steps(summary: Summary) -> list[Advice]:
    """The one or two things to do now."""
    return [step for step in summary.next if step.command][:2]


def busy_and_idle(summary: Summary, keep_all: bool = False) -> tuple[list[tuple[str, PointSummary]], str]:
    """The points that get a row, and one line for all the others."""
    points = sorted(summary.points.items(), key=lambda item: (-item[1].differed, item[0]))
    busy = [(name, point) for name, point in points if keep_all or point.differed or point.calls]
    return busy, never_acted([name for name, point in points if (name, point) not in busy])


def never_acted(names: Sequence[str]) -> str:
    return f"Never had to step in: {', '.join(names)}." if names else ""


def changes(summary: Summary) -> Iterator[tuple[str, str]]:
    """When, and what."""
    for each in summary.changes:
        who = f"{each.judge} at {each.point}" if each.judge else each.point
        counts = f", at {each.regrets:,} regrets in {each.regrets + each.confirmed:,}" * (each.why != "asked")
        yield moment(each.at), f"{who} {each.action}d ({each.why}){counts}"


def regret(figures: Figures) -> str:
    """A handful of outcomes is given as a count: as a rate, one regret would read as 100%."""
    known = figures.regrets + figures.confirmed
    if known < MIN_KNOWN:
        return f"{figures.regrets} of {known}" if known else ""
    low, high = figures.interval
    return f"{percent(figures.regrets / known)} ({low * 100:.0f}-{high:.0%})"


def savings(figures: Figures) -> Iterator[str]:
    if figures.saved:
        yield size(figures.saved)
    if figures.would_save:
        yield f"({size(figures.would_save)})"


def expense(figures: Figures) -> str:
    causes = ", ".join(f"{cause} {count:,}" for cause, count in figures.fallbacks.items())
    parts = (
        figures.changed and f"a judge changed {figures.changed:,}",
        figures.tokens and f"{figures.tokens:,} tokens",
        figures.cost and f"${figures.cost:,.4f}",
        causes and f"fell back on the rules ({causes})",
        figures.unsupported and f"{figures.unsupported:,} that the host cannot apply",
    )
    return "; ".join(part for part in parts if part)


def skipped(damaged: int, newer: int) -> str:
    parts = (damaged and f"{damaged:,} torn line(s)", newer and f"{newer:,} record(s) from a newer jevk")
    return f"Skipped {' and '.join(part for part in parts if part)}." if damaged or newer else ""


def _kept(net: int) -> str:
    if net < 0:
        return f" (a net {size(-net)} added to the context)"
    return f" (a net {size(net)} kept out of the context)" if net else ""
