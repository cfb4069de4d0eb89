"""What to do next about a point."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct, structs

from jevk.kernel.allowing import SUGGEST_AFTER, approved_questions
from jevk.kernel.core import Kernel
from jevk.kernel.effects import Save
from jevk.kernel.errors import NotStored
from jevk.kernel.point import PointType
from jevk.kernel.settings import Mode
from jevk.kernel.support.text import one_line
from jevk.ledger.evidence import Evidence
from jevk.ledger.readiness import Readiness
from jevk.ledger.tally import Tally

_MIN_REGRETS = 10  # With fewer, "mostly regretted" could be bad luck.


class Advice(Struct, frozen=True):
    point: str
    text: str
    command: str = ""
    urgency: int = 9  # Lower comes first.


def mostly_regretted(point: str, confirmed: int, regrets: int) -> Advice | None:
    if regrets < _MIN_REGRETS or regrets <= confirmed:
        return None
    text = f"it was wrong in {regrets:,} of {regrets + confirmed:,} known outcomes; turn it off"
    return Advice(point, text, f"jevk demote {point} --off", 2)


def often_approved(kernel: Kernel) -> Iterator[Advice]:
    for question in sorted(approved_questions(kernel.store), key=lambda each: -each.times):
        if question.times >= SUGGEST_AFTER:
            what = "the same question"
            with suppress(NotStored):
                what = f"`{one_line(kernel.store.recall(question.rules[0]), 80)}`"
            text = f"you approved {what} {question.times:,} times; end it in that workspace"
            yield Advice(question.point, text, f"jevk allow {question.verdict}", 0)


def advise(
    tally: Tally, point: PointType, mode: Mode | None, readiness: Readiness, trials: Sequence[Readiness]
) -> Iterator[Advice]:
    name, shadow = point.name, mode is Mode.SHADOW
    source = f" --from {shlex.quote(str(tally.ledger.folder))}" if tally.ledger.pooled else ""
    if mode is Mode.OFF:
        return
    live = Evidence(tally, point).in_service()
    # What an active point really did says more than a replay.
    evidence = live if live.known and not shadow else readiness
    if point.guard and live.past_limit:
        text = f"{live.regrets:,} of {live.known:,} stops were needless; `jevk allow ID` ends each kind"
        yield Advice(name, text, f"jevk ledger tail --point {name} --regrets", 1)
    if turn_off := mostly_regretted(name, evidence.confirmed, evidence.regrets):
        cost = ", which also ends the saves behind `jevk undo`" * (Save in point.effects)
        yield structs.replace(turn_off, text=turn_off.text + cost)
    elif readiness.state == "idle":
        yield Advice(name, readiness.detail, f"jevk demote {name} --off", 4)
    elif shadow and readiness.ready:
        yield Advice(name, f"ready: {readiness.detail}", f"jevk promote {name}{source}", 3)
    elif shadow and (readiness.differed or readiness.judge):
        yield Advice(name, f"with the {readiness.judge} judge, " * bool(readiness.judge) + readiness.detail)
    elif not shadow and not point.guard and live.past_limit:
        yield Advice(name, live.detail, f"jevk demote {name}", 2)
    for trial in trials:
        if trial.ready:
            text = f"the {trial.judge} judge is ready: {trial.detail}"
            yield Advice(name, text, f"jevk promote {name} --judge {trial.judge}{source}", 3)
        elif trial.differed or trial.state == "idle":
            yield Advice(name, f"the {trial.judge} judge, on trial: {trial.detail}")
