"""Figures in words, the same in the terminal and in the report."""

import time
from collections.abc import Iterator

from jevk.ledger.readiness import MIN_KNOWN, percent
from jevk.ledger.summary import Figures, Summary


def size(count: float) -> str:
    from rich.filesize import decimal

    return "-" * (count < 0) + decimal(abs(round(count)))


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def duration(ms: float) -> str:
    if ms >= 1000:
        return f"{ms / 1000:.1f} s"
    return f"{ms:.0f} ms" if ms >= 10 else f"{ms:.2g} ms"


def period(summary: Summary) -> str:
    first, last = (moment(at or 0)[:10] for at in (summary.first, summary.last))
    count = sum(point.verdicts for point in summary.points.values())
    return f"{count:,} verdict{'s' * (count != 1)}, " + (f"{first} to {last}" if first != last else last)


def headlines(summary: Summary) -> Iterator[str]:
    """Bytes are given as bytes: what they are worth in a session's cost, nobody has measured."""
    points = summary.points.values()
    applied = sum(point.applied for point in points)
    held = sum(point.differed for point in points) - applied
    saved, would_save = sum(point.saved for point in points), sum(point.would_save for point in points)
    yield (
        f"jevk acted {_times(applied)}{_kept(saved)}." if applied else "jevk has not acted in a live session."
    )
    if held:
        yield f"In shadow and in replays it would have acted {_times(held)}{_kept(would_save)}."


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


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _kept(net: int) -> str:
    if net < 0:
        return f", and added a net {size(-net)} to the context"
    return f", and kept a net {size(net)} out of the context" if net else ""
