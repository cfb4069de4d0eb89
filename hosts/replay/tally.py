"""What a replay found, per point."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from jevk.kernel.effects import Save
from jevk.kernel.records import OutcomeRecord, Record, TrialRecord, UsageRecord, VerdictRecord
from jevk.ledger.answers import Deed, merged
from jevk.ledger.cost.account import Cost


def has_acted(verdict: VerdictRecord) -> bool:
    """It had an effect, other than a silent save."""
    return verdict.action not in ("pass", Save.action) and not verdict.unsupported


class Example(Struct):
    session: str
    action: str
    rule: str
    saved: int
    text: str


class PointTally(Struct):
    mode: str
    verdicts: int = 0
    acted: int = 0  # Verdicts with an effect. Silent saves are not among them.
    saves: int = 0  # Calls that were let through after a save.
    saved_bytes: int = 0  # Less markers, and what recalls and reruns would have put back.
    regret: int = 0
    confirmed: int = 0
    judge_differed: int = 0
    examples: list[Example] = []


class Tally(Struct):
    points: dict[str, PointTally]
    actions: list[Deed] = []
    sessions: int = 0
    sample: bool = False
    broken_lines: int = 0
    skipped: list[str] = []
    faults: list[str] = []
    recorded: int = 0
    cost: Cost | None = None  # Its savings are a simulation.

    def add(
        self, session: str, records: Iterable[Record], descriptions: Mapping[str, str], examples: int
    ) -> None:
        deeds: dict[str, Deed] = {}  # By verdict id.
        for record in records:
            if isinstance(record, UsageRecord):
                continue
            point = self.points[record.point]
            if isinstance(record, VerdictRecord):
                if record.action != "pass" and not record.unsupported:
                    deeds[record.id] = Deed(point=record.point, action=record.action, applied=False, count=1)
                point.verdicts += 1
                if record.action == Save.action:
                    point.saves += 1
                elif has_acted(record):
                    point.acted += 1
                    point.saved_bytes += record.saved
                    text = descriptions.get(record.subject, "")
                    point.examples.append(Example(session, record.action, record.rule, record.saved, text))
            elif isinstance(record, TrialRecord):
                point.judge_differed += record.changed
            elif isinstance(record, OutcomeRecord) and record.of in deeds:
                deeds[record.of].regrets = int(record.result == "regret")
                deeds[record.of].confirmed = int(record.result == "confirmed")
                point.regret += record.result == "regret"
                point.confirmed += record.result == "confirmed"
                point.saved_bytes -= record.spent
        self.actions = merged([*self.actions, *deeds.values()])
        for point in self.points.values():
            distinct = {example.text: example for example in point.examples}
            point.examples = sorted(distinct.values(), key=lambda example: -example.saved)[:examples]
