"""Is jevk helping, and what should be done next? `jevk ledger` and the report show this."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import Struct, field

from jevk.kernel.core import Kernel
from jevk.kernel.effects import Save
from jevk.kernel.records import FORMAT
from jevk.kernel.settings import Mode
from jevk.ledger.advice import Advice, advise, often_approved
from jevk.ledger.answers import Deed, merged
from jevk.ledger.cost.account import Cost, cost_of
from jevk.ledger.evidence import Evidence
from jevk.ledger.interval import wilson
from jevk.ledger.promotion import names_of_judges
from jevk.ledger.reader import EVERYTHING, Entry, Filter, Ledger
from jevk.ledger.readiness import Readiness
from jevk.ledger.tally import LATEST, Group, Tally, superseded

_FOLLOWUP = "session.followup"
_TIMED = 50_000
_MAX_COSTED = 500_000  # Records. The simulation takes several times as long as all the rest.


class Figures(Struct, frozen=True, kw_only=True):
    verdicts: int
    calls: int  # Of the verdicts: those asked for outside a session, which are never evidence.
    differed: int  # Those that acted, or would have. Silent saves are not among them.
    changed: int  # By a judge, from what the rules would do.
    applied: int
    unsupported: int  # The host could not have applied these, so they count as neither difference nor saving.
    confirmed: int
    regrets: int
    unknown: int
    regret: float | None  # As a share of the known outcomes.
    interval: tuple[float, float]
    fallbacks: dict[str, int]
    late: int
    median_ms: float
    p95_ms: float
    tokens: int
    cost: float
    saved: int  # Bytes really kept out of the context, less what recalls and reruns put back.
    would_save: int  # The same for verdicts in shadow, on trial or replayed.
    spent: int  # What was subtracted from those two.


class JudgeFigures(Figures, frozen=True, kw_only=True):
    version: int
    judge: str  # Empty for the rules.


class PointSummary(Figures, frozen=True, kw_only=True):
    mode: Mode | None  # None for a tool, or for a point that is no longer installed.
    readiness: Readiness | None = field(name="standing")
    trials: list[Readiness]
    evidence: list[JudgeFigures]


class Followup(Struct, frozen=True):
    id: str
    at: float
    subject: str  # The store's id for what it said.


class Summary(Struct, frozen=True, kw_only=True):
    v: int = FORMAT
    records: int
    damaged: int
    newer: int
    first: float | None
    last: float | None
    actions: list[Deed]
    points: dict[str, PointSummary]
    next: list[Advice]  # Only of the whole ledger, as that is what `jevk promote` weighs.
    followups: list[Followup]
    changes: list[Entry]  # The latest promotions and demotions.
    cost: Cost | None = None  # None: the ledger has no token counts.
    cost_skipped: bool = False


def summarise(
    kernel: Kernel, chosen: Filter = EVERYTHING, ledger: Ledger | None = None, cost: bool = False
) -> Summary:
    return summary_of(kernel, Tally(ledger or Ledger(kernel.site.home.ledger), chosen), cost)


def summary_of(kernel: Kernel, tally: Tally, cost: bool = False) -> Summary:
    """With `cost`, the cost is simulated however large the ledger is."""
    cost_skipped = tally.has_usage and tally.records > _MAX_COSTED and not cost
    whole = tally.chosen == Filter(point=tally.chosen.point)
    points = {name: _point(kernel, tally, name) for name in sorted(tally.points)}
    groups = [group for members in tally.points.values() for group in members]
    told = [row for g in tally.points.get(_FOLLOWUP, ()) if g.like.kind == "verdict" for row in g.latest]
    return Summary(
        records=tally.records,
        damaged=tally.ledger.damaged,
        newer=tally.ledger.newer,
        first=min((group.first for group in groups if group.first), default=None),
        last=max((group.last for group in groups if group.last), default=None),
        cost_skipped=cost_skipped,
        actions=merged(_deeds(kernel, tally)),
        points=points,
        next=_advice(kernel, tally, points) if whole else [],
        changes=[each for each in tally.changes if tally.chosen.admits(each)][-LATEST:],
        cost=cost_of(tally.ledger, tally.chosen, kernel.points)
        if tally.has_usage and not cost_skipped
        else None,
        followups=[Followup(r.id, r.at, r.subject) for r in sorted(told, key=lambda r: -r.at)[:LATEST]],
    )


def _point(kernel: Kernel, tally: Tally, name: str) -> PointSummary:
    point, groups = kernel.plugins.points.get(name), tally.points[name]
    readiness, trials = None, []
    if point and point.effects and point.events:
        evidence = Evidence(tally, point)
        tiers, on_trial = names_of_judges(kernel, point)
        readiness, trials = evidence.of_point(tiers), [evidence.of_judge(judge) for judge in on_trial]
    by_judge = defaultdict(list)
    for group in groups:
        by_judge[group.like.version, group.like.judge].append(group)
    counted = [group for group in groups if not superseded(group.like, kernel.plugins.points)]
    return PointSummary(
        **_figures(tally, [group for group in counted if group.like.kind == "verdict"]) | _expense(counted),
        mode=kernel.site.options[name].mode if point and point.events else None,
        readiness=readiness,
        trials=trials,
        evidence=[
            JudgeFigures(**_figures(tally, members) | _expense(members), version=version, judge=judge)
            for (version, judge), members in sorted(by_judge.items())
        ],
    )


def _figures(tally: Tally, groups: Sequence[Group]) -> dict[str, Any]:
    outcomes: Counter[str] = Counter()
    net, spent = {True: 0, False: 0}, 0
    for group in groups:
        results, put_back = tally.settled(group)
        outcomes += results
        if group.saved:
            net[group.like.took_effect] += group.saved - put_back
            spent += put_back
    differed, known = sum(len(group.ids) for group in groups), outcomes["regret"] + outcomes["confirmed"]
    median, slow = _quantiles(groups, 0.5, 0.95)
    return {
        "verdicts": sum(group.count for group in groups),
        "calls": sum(group.count for group in groups if group.like.source == "call"),
        "differed": differed,
        "changed": sum(group.count for group in groups if group.like.changed),
        "applied": sum(group.count for group in groups if group.like.took_effect),
        "unsupported": sum(group.count for group in groups if group.like.unsupported),
        "confirmed": outcomes["confirmed"],
        "regrets": outcomes["regret"],
        "unknown": differed - known,
        "regret": round(outcomes["regret"] / known, 4) if known else None,
        "interval": tuple(round(end, 4) for end in wilson(outcomes["regret"], known)),
        "median_ms": median,
        "p95_ms": slow,
        "saved": net[True],
        "would_save": net[False],
        "spent": spent,
    }


def _expense(groups: Sequence[Group]) -> dict[str, Any]:
    """What judges cost and how they failed. A trial is paid for too."""
    fallbacks: Counter[str] = Counter()
    for group in groups:
        if group.like.fallback:
            fallbacks[group.like.fallback] += group.count
    return {
        "fallbacks": dict(fallbacks.most_common()),
        "late": fallbacks["timeout"],
        "tokens": sum(group.tokens for group in groups),
        "cost": round(sum(group.cost for group in groups), 6),
    }


def _quantiles(groups: Sequence[Group], *shares: float) -> list[float]:
    """Of the verdicts' times, in milliseconds. Of very many, an even sample is taken."""
    step = sum(group.count for group in groups) // _TIMED + 1
    times = np.array([ms for group in groups for ms in group.ms[::step]] or [0.0])
    return [round(float(ms), 2) for ms in np.quantile(times, shares, method="inverted_cdf")]


def _deeds(kernel: Kernel, tally: Tally) -> Iterator[Deed]:
    for group in (group for groups in tally.points.values() for group in groups):
        like = group.like
        if like.kind != "verdict" or like.source == "call" or superseded(like, kernel.plugins.points):
            continue
        if like.acted or like.action == Save.action:
            outcomes = tally.settled(group)[0]  # None for a save: an undo is counted by itself.
            yield Deed(
                point=like.point,
                action=like.action,
                applied=like.took_effect,
                count=group.count,
                confirmed=outcomes["confirmed"],
                regrets=outcomes["regret"],
            )
            yield Deed(point=like.point, action="undo", applied=True, count=tally.undone(group))


def _advice(kernel: Kernel, tally: Tally, points: dict[str, PointSummary]) -> list[Advice]:
    advice = [
        each
        for name, point in points.items()
        if point.readiness
        for each in advise(tally, kernel.plugins.points[name], point.mode, point.readiness, point.trials)
    ]
    # An organisation's policy keeps these points active, so `jevk demote` would refuse.
    refused = {(name, f"jevk demote {name}") for name in kernel.site.pinned}
    advice = [each for each in advice if (each.point, each.command.removesuffix(" --off")) not in refused]
    if not tally.ledger.pooled:
        advice += [each for each in often_approved(kernel) if each.point in points]
    return sorted(advice, key=lambda each: each.urgency)
