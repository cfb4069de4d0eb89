"""After `jevk install`: offer the promotions that the user's own sessions support."""

import typer

from jevk.hosts.cli import promote, replay
from jevk.hosts.replay import transcripts
from jevk.ledger.promotion import points_in_shadow
from jevk.ledger.reader import Ledger


def offer_promotions(ask: bool) -> None:
    """Without `ask` it only prints: agreeing to an install is not agreeing to a promotion."""
    kernel = promote.configured_kernel()
    if kernel.site.errors:
        return
    ledger = Ledger(kernel.site.home.ledger)
    if not ledger.files() and (past := transcripts.own(kernel.plugins.hosts.values(), kernel.site.env)):
        if not ask:
            promote.say("To see what your past sessions support, run: jevk replay --record")
        elif typer.confirm(f"\nCheck what jevk would have done in your {len(past):,} past session(s)?", True):
            replay.command(record=True)
    # A point that the user or its regret has sent back to shadow is not offered again.
    demoted = {change.point for change in ledger.changes() if change.action == "demote" and not change.judge}
    for readiness in points_in_shadow(kernel):
        if readiness.ready and readiness.point not in demoted:
            promote.say(f"\n{readiness.point}: {kernel.points[readiness.point].summary()}")
            promote.say(f"Your own sessions support it: {readiness.detail}.")
            if not ask:
                promote.say(f"To make it active, run: jevk promote {readiness.point}")
            elif typer.confirm(f"Make {readiness.point} active?"):
                promote.command(readiness.point)
