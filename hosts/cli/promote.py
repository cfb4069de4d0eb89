"""`jevk promote`."""

import math
import os
from typing import Annotated

import typer
from msgspec import Struct

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.ledger import filters
from jevk.hosts.replay import transcripts
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError, nearest
from jevk.kernel.point import PointType
from jevk.kernel.settings import Mode
from jevk.kernel.support.text import plain
from jevk.ledger import promotion
from jevk.ledger.evidence import of_recipe
from jevk.ledger.reader import Ledger
from jevk.ledger.readiness import Readiness, weigh
from jevk.ledger.tally import Tally

Name = Annotated[str, typer.Argument(metavar="POINT", help="A point, or recipe.ID.")]
JudgeName = Annotated[str, typer.Option(metavar="NAME", help="A judge at that point, in place of the point.")]

RECIPES = "judge.recipe"


class Candidate(Struct, frozen=True):
    """A point, a judge at a point, or a recipe with a judge."""

    point: PointType
    title: str
    entry: str = ""  # What stands for it in the point's `promoted` list.


def command(
    name: Name,
    judge: JudgeName = "",
    force: Annotated[bool, typer.Option("--force", help="Without the evidence; recorded as forced.")] = False,
    source: filters.Source = None,
) -> None:
    """Make a point active, end a judge's trial, or let a recipe say `act`, if the ledger supports it.

    The exit status is 1 when the evidence falls short.
    """
    kernel = configured_kernel()
    ledger = filters.open_ledger(kernel, source)
    if recipe := recipe_named(kernel, name):
        readiness = _best_of_recipe(kernel, ledger, recipe, judge, force)
        candidate = recipe_candidate(kernel, recipe, readiness.judge)
        done = candidate.entry in kernel.site.options[RECIPES].promoted
    else:
        candidate = point_candidate(kernel, name, judge)
        if judge:
            done = not on_trial(kernel, candidate.point, judge)
        else:
            done = kernel.site.options[candidate.point.name].mode is Mode.ACTIVE
        readiness = promotion.readiness_of(kernel, candidate.point, judge, ledger)
        if not candidate.point.effects and not force:
            raise InputError(f"{candidate.point.name} only records, so there is nothing to promote.")
    if done:
        say(f"Nothing to do: {candidate.title} is already active.")
        return
    if not readiness.ready and not force:
        say(f"Not promoted: {candidate.title}: {readiness.detail}.")
        say(_next_step(kernel, candidate, readiness))
        raise typer.Exit(1)
    why: promotion.Why = "earned" if readiness.ready else "forced"
    overridden = promotion.change(kernel, candidate.point, candidate.entry, why, readiness)
    say(f"Promoted {candidate.title}{'' if readiness.ready else ', forced'}: {readiness.detail}.")
    say_where(kernel, overridden)


def configured_kernel() -> Kernel:
    """With the modes of the config files, whatever this shell's JEVK_MODE says."""
    return open_kernel(env={name: value for name, value in os.environ.items() if name != "JEVK_MODE"})


def recipe_named(kernel: Kernel, name: str) -> str:
    """The name that a recipe's evidence is kept under; nothing for a point."""
    if not name.strip().lower().startswith("recipe."):
        return ""
    from jevk.recipes.catalogue import Catalogue

    return Catalogue(kernel.site).find(name).evidence


def recipe_candidate(kernel: Kernel, recipe: str, judge: str) -> Candidate:
    title = recipe.rpartition(".")[0] + f" with the {judge} judge" * bool(judge)
    return Candidate(kernel.plugins.points[RECIPES], title, f"{recipe.removeprefix('recipe.')}@{judge}")


def point_candidate(kernel: Kernel, name: str, judge: str) -> Candidate:
    point = kernel.plugins.points.find(name)
    if not point.events:
        raise InputError(f"{point.name} is a tool: it runs when it is called, and has no mode.")
    return Candidate(point, f"the {judge} judge at {point.name}" if judge else point.name, judge)


def say(text: str) -> None:
    print(plain(text))


def say_where(kernel: Kernel, overridden: str) -> None:
    if mode := os.environ.get("JEVK_MODE"):
        overridden += f" JEVK_MODE={mode} overrides the config while it is set."
    say(f"Changed {kernel.site.home.config}. {overridden.strip()}".strip())


def on_trial(kernel: Kernel, point: PointType, judge: str) -> bool:
    tiers, trial = promotion.names_of_judges(kernel, point)
    if judge not in tiers + trial:
        hint = nearest(judge[:60], tiers + trial) if tiers + trial else "Run `jevk setup`."
        raise InputError(f"{point.name} asks no judge named {judge[:60]!r}.", hint)
    return judge in trial


def _best_of_recipe(kernel: Kernel, ledger: Ledger, recipe: str, judge: str, force: bool) -> Readiness:
    limit = kernel.plugins.points[RECIPES].regret_limit
    candidates = of_recipe(ledger.lasting(), recipe, limit)
    candidates = [each for each in candidates if each.judge and judge in ("", each.judge)]
    if force and not judge and len(candidates) != 1:
        raise InputError("A recipe is promoted for one judge.", "Name it with --judge.")
    return max(
        candidates, key=lambda each: (each.ready, each.known), default=weigh(recipe, judge, limit, 0, 0, 0)
    )


def _next_step(kernel: Kernel, candidate: Candidate, readiness: Readiness) -> str:
    name = candidate.point.name
    if name == RECIPES:
        way = "Evidence comes from `jevk eval recipe.ID FILE` and from `jevk ledger label`."
    elif kernel.site.options[name].mode is Mode.OFF:
        way = f"It is off, so it gathers nothing: `jevk demote {name}` puts it in shadow."
    elif readiness.state == "regretted":
        way = f"`jevk ledger tail --point {name} --regrets` lists the regrets."
    elif readiness.state == "gathering" and candidate.point.guard and candidate.entry:
        way = "Evidence comes from your answers to its stops in live sessions."
    elif readiness.state == "gathering" and candidate.point.guard:
        way = "A guard gathers evidence only while it is active, as it is by default."
    elif readiness.state == "gathering" and _replay_would_add(kernel, candidate.point, readiness.judge):
        flags = "--record --judges" if readiness.judge else "--record"
        way = f"Keep working, or gather evidence from past sessions with `jevk replay {flags}`."
    elif readiness.state == "gathering":
        way = "Keep working: evidence comes from your live sessions."
    else:
        way = ""
    return f"{way} --force promotes it anyway.".strip()


def _replay_would_add(kernel: Kernel, point: PointType, judge: str) -> bool:
    """There are transcripts from before the point's live verdicts, and they have not been replayed."""
    groups = Tally(Ledger(kernel.site.home.ledger)).points.get(point.name, [])
    replayed = (group.like for group in groups if group.like.source == "replay")
    if point.needs_disk or any(like.version == point.version and like.judge == judge for like in replayed):
        return False
    live_since = min((group.first for group in groups if group.like.source == "live"), default=math.inf)
    files = transcripts.own(kernel.plugins.hosts.values(), kernel.site.env)
    return any(path.stat().st_mtime < live_since for path in files)
