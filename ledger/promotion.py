"""Promote and demote: weigh the evidence, edit the user's config, and record that it was done."""

from collections.abc import Sequence
from typing import Any, Literal

from jevk.kernel.config.layers import load_site
from jevk.kernel.config.site import Home, Site, project_config
from jevk.kernel.core import Kernel
from jevk.kernel.point import PointType
from jevk.kernel.records import ChangeRecord, ExamRecord, LabelRecord
from jevk.kernel.settings import Mode
from jevk.ledger.evidence import Evidence
from jevk.ledger.reader import Entry, Filter, Ledger
from jevk.ledger.readiness import Readiness, percent
from jevk.ledger.tally import Tally
from jevk.ledger.writer import append_lasting, stamp

# About 50,000 records: days of heavy use, and a tenth of a second to read.
_DEMOTION_WINDOW = 16_000_000

Why = Literal["earned", "forced", "asked", "regret"]


def names_of_judges(kernel: Kernel, point: PointType) -> tuple[list[str], list[str]]:
    """A point's tiers, and its judges on trial."""
    tiers, trial = kernel.judges(point)
    return [judge.traits.name for judge in tiers], [judge.traits.name for judge in trial]


def readiness_of(
    kernel: Kernel, point: PointType, judge: str = "", ledger: Ledger | None = None
) -> Readiness:
    evidence = Evidence(Tally(ledger or Ledger(kernel.site.home.ledger)), point)
    return evidence.of_judge(judge) if judge else evidence.of_point(names_of_judges(kernel, point)[0])


def points_in_shadow(kernel: Kernel) -> list[Readiness]:
    """Each point in shadow that has verdicts, the ready ones first. `detail` says what one lacks."""
    tally = Tally(Ledger(kernel.site.home.ledger))
    candidates = [
        Evidence(tally, point).of_point(names_of_judges(kernel, point)[0])
        for name, point in kernel.plugins.points.items()
        if point.effects and name in tally.points and kernel.site.options[name].mode is Mode.SHADOW
    ]
    return sorted(candidates, key=lambda readiness: (not readiness.ready, -readiness.differed))


def change(
    kernel: Kernel,
    point: PointType,
    judge: str,
    why: Why,
    readiness: Readiness | None = None,
    lowered: Mode = Mode.SHADOW,
) -> str:
    """Promote or demote the point, or a judge there. The text says what overrides the user's file."""
    promoting = why in ("earned", "forced")
    mode = Mode.ACTIVE if promoting else lowered
    if judge:
        _enlist(kernel, point, "promoted", judge, promoting)
        # A name in `promoted` wins over `trial`, where a judge that is no tier must stay to be asked.
        if not promoting and point.events:
            _enlist(kernel, point, "trial", judge, True)
    else:
        _set(kernel, point, "mode", mode)
    record = ChangeRecord(
        **stamp(),
        point=point.name,
        version=point.version,
        action="promote" if promoting else "demote",
        why=why,
        judge=judge,
        confirmed=readiness.confirmed if readiness else 0,
        regrets=readiness.regrets if readiness else 0,
    )
    append_lasting(kernel.site.home.ledger, record)
    site = _reloaded(kernel)
    if judge or (actual := site.options[point.name].mode) is mode:
        return ""
    cause = "JEVK_MODE" if site.env.get("JEVK_MODE") else project_config(site.workspace)
    return f"Here {cause} still makes it {actual}."


def demote_if_regretted(kernel: Kernel, name: str) -> str | None:
    """After a regret. A promoted judge that is to blame goes back on trial; else the point to shadow."""
    point, options = kernel.plugins.points.get(name), kernel.site.options.get(name)
    if not point or not options or point.guard or options.mode is not Mode.ACTIVE:
        return None
    if name in kernel.site.pinned:
        return None
    evidence = Evidence(Tally(Ledger(kernel.site.home.ledger, _DEMOTION_WINDOW), Filter(point=name)), point)
    for judge in (*options.promoted, ""):
        if (readiness := evidence.in_service(judge)).past_limit:
            overridden = change(kernel, point, judge, "regret", readiness)
            done = f"the {judge} judge back on trial at {name}" if judge else f"{name} back in shadow"
            return (
                f"jevk put {done}: {readiness.regrets} of its last {readiness.known} verdicts were "
                f"regretted, and the limit is {percent(readiness.limit)}. See `jevk ledger`. {overridden}"
            ).strip()
    return None


def label(home: Home, verdict: Entry, result: Literal["regret", "confirmed", "unknown"]) -> None:
    record = LabelRecord(
        **stamp(), point=verdict.point, of=verdict.id, result=result, judge=verdict.judge, rule=verdict.rule
    )
    append_lasting(home.ledger, record)


def record_eval(home: Home, recipe: str, judge: str, right: int, wrong: int, digest: str) -> None:
    """A recipe's result on a labelled set. It replaces an earlier one with the same judge and digest."""
    record = ExamRecord(**stamp(), point=recipe, of=digest, judge=judge, confirmed=right, regrets=wrong)
    append_lasting(home.ledger, record)


def _enlist(kernel: Kernel, point: PointType, key: str, judge: str, member: bool) -> None:
    listed: Sequence[str] = getattr(_reloaded(kernel).options[point.name], key)
    if (judge in listed) != member:
        _set(kernel, point, key, [*listed, judge] if member else [name for name in listed if name != judge])


def _set(kernel: Kernel, point: PointType, key: str, value: Any) -> None:
    from jevk.kernel.config.edit import set_option

    set_option(kernel.site.home.config, ("points", point.name, key), value, kernel.plugins.points)


def _reloaded(kernel: Kernel) -> Site:
    site = kernel.site
    return load_site(kernel.plugins.points, site.home, site.workspace, site.env)
