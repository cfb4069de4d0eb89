"""`jevk demote`."""

from typing import Annotated

import typer

from jevk.hosts.cli import promote
from jevk.kernel.core import Kernel
from jevk.kernel.effects import Save
from jevk.kernel.errors import InputError
from jevk.kernel.settings import Mode
from jevk.ledger import promotion


def command(
    name: promote.Name,
    judge: promote.JudgeName = "",
    off: Annotated[
        bool, typer.Option("--off", help="Switch the point off: it then records nothing.")
    ] = False,
) -> None:
    """Put a point back in shadow, a judge back on trial, or the cap back on a recipe."""
    kernel = promote.configured_kernel()
    recipe = promote.recipe_named(kernel, name)
    if off and (judge or recipe):
        raise InputError("--off is for a point.", "To drop a judge, set the point's `judges` in config.yaml.")
    mode = Mode.OFF if off else Mode.SHADOW
    if recipe:
        candidates, now = _promoted(kernel, recipe, judge), "capped at verify"
    else:
        candidate = promote.point_candidate(kernel, name, judge)
        if not judge and candidate.point.name in kernel.site.pinned:
            raise InputError(
                f"Your organisation's policy keeps {candidate.point.name} active.", "`jevk policy` shows it."
            )
        if judge:
            done = promote.on_trial(kernel, candidate.point, judge)
        else:
            done = kernel.site.options[candidate.point.name].mode is mode
        candidates, now = [] if done else [candidate], "on trial" if judge else "off" if off else "in shadow"
    if not candidates:
        promote.say(f"Nothing to do: it is already {now}.")
    for candidate in candidates:
        overridden = promotion.change(kernel, candidate.point, candidate.entry, "asked", lowered=mode)
        promote.say(f"Now {now}: {candidate.title}.")
        if Save in candidate.point.effects and not judge:
            promote.say("It saves no more files, so `jevk undo` cannot put back what later calls destroy.")
        promote.say_where(kernel, overridden)


def _promoted(kernel: Kernel, recipe: str, judge: str) -> list[promote.Candidate]:
    listed = kernel.site.options[promote.RECIPES].promoted
    judges = [judge] if judge else sorted({entry.partition("@")[2] for entry in listed})
    candidates = [promote.recipe_candidate(kernel, recipe, name) for name in judges]
    return [candidate for candidate in candidates if candidate.entry in listed]
