"""Which records speak for a point, for a judge on trial, and for a recipe."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from msgspec import structs

from jevk.kernel.effects import Notice
from jevk.kernel.point import PointType
from jevk.ledger.idset import Keys
from jevk.ledger.reader import Entry
from jevk.ledger.readiness import IDLE_AFTER, Readiness, State, weigh
from jevk.ledger.tally import Group, Tally

# A guard's own limit is about needless questions. A judge that loosens it risks a real loss.
_GUARD_LIMIT = 0.05


class Evidence:
    """The verdicts of a point's current version in real sessions. Calls are never evidence."""

    def __init__(self, tally: Tally, point: PointType) -> None:
        self._tally, self._point = tally, point
        groups = tally.points.get(point.name, [])
        self._groups = [g for g in groups if g.like.version == point.version and g.like.source != "call"]
        self._changes = [each for each in tally.changes if each.point == point.name]

    def of_point(self, tiers: Sequence[str]) -> Readiness:
        """For whichever would decide once it is active: its tiers where they answer, else its rules."""
        judged = self._answers(tiers)
        ruled = [group for group in self._groups if group.like.kind == "verdict" and not group.like.judge]
        start = self._demoted("")
        if tiers:
            readiness = self._weigh(tiers[0], judged, start, self._unasked(ruled, judged, start))
            readiness = self._require_answers(readiness, tiers, judged)
        else:
            readiness = self._weigh("", ruled, start)
        verdicts = [group for group in self._groups if group.like.kind == "verdict"]
        count = sum(group.count for group in verdicts)
        if not self._point.guard and count >= IDLE_AFTER and not any(map(_of_use, self._groups)):
            unable = any(group.like.unsupported for group in verdicts)
            cause = ", as the host cannot apply them" * unable
            return _with_state(
                readiness, "idle", f"not worth having: no difference in {count:,} verdicts{cause}"
            )
        return self._require_net_saving(readiness, judged if tiers else ruled)

    def of_judge(self, judge: str) -> Readiness:
        judged = self._answers([judge])
        changed = [group for group in judged if group.like.changed]
        start = self._demoted(judge)
        readiness = (
            self._loosening(judge, changed) if self._point.guard else self._weigh(judge, judged, start)
        )
        count = sum(group.count for group in judged)
        if not changed and (readiness.ready or count >= IDLE_AFTER):
            return _with_state(
                readiness, "idle", f"not worth having: it agreed with the rules in all {count:,} verdicts"
            )
        return self._require_net_saving(self._require_answers(readiness, [judge], judged), judged)

    def in_service(self, judge: str = "") -> Readiness:
        """What was really applied since the last promotion or demotion, by one judge or by any."""
        applied = [
            group for group in self._groups if group.like.took_effect and judge in ("", group.like.judge)
        ]
        return self._weigh(judge, applied, max((change.at for change in self._changes), default=0.0))

    def _answers(self, judges: Collection[str]) -> list[Group]:
        """A judge that has changed its model starts afresh."""
        answered = [group for group in self._groups if group.like.answered and group.like.judge in judges]
        models = {group.like.judge: group.like.model for group in sorted(answered, key=lambda g: g.last)}
        return [group for group in answered if group.like.model == models[group.like.judge]]

    def _unasked(self, ruled: Sequence[Group], judged: Sequence[Group], start: float) -> Keys:
        """The rules' verdicts that stood although the tiers were in place."""
        unasked = []
        for group in ruled:
            if firsts := [each.first for each in judged if each.like.source == group.like.source]:
                unasked.append(group.since(max(start, min(firsts))))
        return np.setdiff1d(_joined(unasked), _joined([group.tried for group in judged]))

    def _demoted(self, judge: str) -> float:
        """The evidence that earned a promotion cannot earn it again after regret has undone it."""
        undone = (each for each in self._changes if each.why == "regret" and each.judge in ("", judge))
        return max((change.at for change in undone), default=0.0)

    def _weigh(
        self, judge: str, groups: Sequence[Group], start: float, more: Keys | None = None
    ) -> Readiness:
        tally = self._tally
        outcomes, differed = (Counter[str](), 0) if more is None else (tally.outcomes(more), len(more))
        for group in groups:
            ids = group.since(start)
            outcomes += tally.outcomes(ids) if start else tally.settled(group)[0]
            differed += len(ids)
        point = self._point
        return weigh(
            point.name, judge, point.regret_limit, differed, outcomes["confirmed"], outcomes["regret"]
        )

    def _loosening(self, judge: str, changed: Sequence[Group]) -> Readiness:
        """At a guard only the judge's changes count. To pass what was rightly stopped is a regret."""
        passed = _joined([group.tried for group in changed if not group.like.acted])
        added = _joined([group.ids for group in changed])
        stopped, own = self._tally.outcomes(passed), self._tally.outcomes(added)
        confirmed, regrets = stopped["regret"] + own["confirmed"], stopped["confirmed"] + own["regret"]
        limit = min(self._point.regret_limit, _GUARD_LIMIT)
        return weigh(self._point.name, judge, limit, len(passed) + len(added), confirmed, regrets)

    def _require_answers(
        self, readiness: Readiness, judges: Sequence[str], judged: Sequence[Group]
    ) -> Readiness:
        failures: Counter[str] = Counter()
        for group in self._groups:
            if group.like.fallback and group.like.judge in judges and not group.like.answered:
                failures[group.like.fallback] += group.count
        answers = sum(group.count for group in judged)
        if failures.total() > answers:
            asked, cause = answers + failures.total(), failures.most_common(1)[0][0]
            detail = f"the {judges[0]} judge answered only {answers:,} of {asked:,} times ({cause})"
            return _with_state(readiness, "gathering", detail)
        if not answers:
            return _with_state(
                readiness, "gathering", f"{readiness.detail}: the {judges[0]} judge has given none yet"
            )
        return readiness

    def _require_net_saving(self, readiness: Readiness, groups: Sequence[Group]) -> Readiness:
        saved = sum(group.saved for group in groups)
        spent = sum(self._tally.settled(group)[1] for group in groups)
        if readiness.ready and saved and spent >= saved:
            detail = f"recalls and reruns cost {spent:,} bytes, and the cuts saved only {saved:,}"
            return _with_state(readiness, "regretted", detail)
        return readiness


def of_recipe(lasting: Sequence[Entry], recipe: str, limit: float) -> list[Readiness]:
    """For each judge: the verdicts that a person labelled, and one exam's worth of rows.

    Labelled sets may share rows, so their counts are not added: the most right and the most wrong stand.
    """
    labels = {each.of: each for each in lasting if each.kind == "label" and each.rule == recipe}
    exams = {(each.judge, each.of): each for each in lasting if (each.kind, each.point) == ("exam", recipe)}
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for each in exams.values():
        outcomes[each.judge] |= Counter(confirmed=each.confirmed, regret=each.regrets)
    for each in labels.values():
        outcomes[each.judge][each.result] += 1
    return [
        weigh(recipe, judge, limit, counts.total(), counts["confirmed"], counts["regret"])
        for judge, counts in outcomes.items()
    ]


def _joined(parts: Sequence[Keys]) -> Keys:
    return np.concatenate([np.zeros(0, np.int64), *parts])


def _of_use(group: Group) -> bool:
    """A notice that the host cannot show is still read in `jevk ledger`."""
    return group.like.acted or group.like.action == Notice.action


def _with_state(readiness: Readiness, state: State, detail: str) -> Readiness:
    return structs.replace(readiness, state=state, detail=detail)
