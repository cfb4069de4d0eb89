"""Show where the tokens went, and what the points saved of their cost."""

from typing import TYPE_CHECKING

from jevk.hosts.cli.terminal import table
from jevk.kernel.support.text import one_line
from jevk.ledger.cost.account import Cost, Saving, Spent

if TYPE_CHECKING:
    from rich.console import Console

_KINDS = {
    "cache_read": "Cache reads",
    "cache_write": "Cache writes",
    "output": "Output",
    "input": "Other input",
}
_LEAST_SHARE = 0.00005  # Less would be shown as 0.00%.


def show_cost(out: "Console", cost: Cost | None) -> None:
    if cost and cost.dollars:
        out.print(
            f"\nCost: {_dollars(cost.dollars)} at list prices, in {cost.requests:,} requests", style="bold"
        )
        rows = table("Tokens", "Count", "Cost", "Share", left=1)
        for kind, title in _KINDS.items():
            rows.add_row(title, *_spent(cost.spent[kind], cost.dollars))
        out.print(rows)
        share = cost.cache_lost.dollars / cost.dollars
        out.print(f"{share:.0%} of the cost went on sending a context again after its cache was lost.")
        _show_savings(out, "Saved (estimate)", cost.saved, cost.dollars)
        _show_savings(out, "Would save (simulation)", cost.simulated, cost.dollars)
    if cost and cost.unpriced:
        models = one_line(", ".join(name or "unnamed" for name in cost.unpriced), 60)
        out.print(f"No price is known for {sum(cost.unpriced.values()):,} request(s): {models}", style="dim")


def _show_savings(out: "Console", title: str, savings: dict[str, Saving], total: float) -> None:
    shown = {name: each for name, each in sorted(savings.items()) if abs(each.net) >= _LEAST_SHARE * total}
    if not shown:
        return
    rows = table(title, "Fewer\ntokens", "Broken\ncache", "Recalls", "No\nsummary", "Net", "Share")
    for name, each in shown.items():
        parts = (each.tokens, each.cache, each.recalls, each.summaries, each.net)
        rows.add_row(one_line(name), *(_dollars(part) if part else "" for part in parts), f"{each.share:.2%}")
    if len(shown) > 1:
        net, share = (sum(getattr(each, part) for each in shown.values()) for part in ("net", "share"))
        rows.add_row("Together", "", "", "", "", _dollars(net), f"{share:.2%}", style="bold")
    out.print("", rows)
    out.print("This assumes that the agent does the same work with less in its context.", style="dim")
    for name, each in shown.items():
        if -each.summaries >= _LEAST_SHARE * total:
            out.print(
                f"Keeping exact text in place of summaries costs {-each.summaries / total:.1%}. To let the "
                f"host summarise, set `avoid_summary: false` under {one_line(name)} in config.yaml."
            )


def _spent(spent: Spent, total: float) -> list[str]:
    return [f"{spent.tokens:,}", _dollars(spent.dollars), f"{spent.dollars / total:.0%}"]


def _dollars(amount: float) -> str:
    return f"{'-' * (amount < 0)}${abs(amount):,.{2 if abs(amount) < 100 else 0}f}"
