"""The rule for promotion and demotion: how a point, a judge or a recipe stands against its limit."""

from math import ceil
from typing import Literal

from msgspec import Struct

from jevk.ledger.interval import count_needed, wilson

# A generous limit alone would be met by a handful of verdicts from one afternoon.
MIN_KNOWN = 20
# With most outcomes unknown, the known ones are no fair sample of the rest.
MIN_KNOWN_SHARE = 0.5
# The test for demotion is repeated at every regret, so two or three unlucky ones must not be enough.
MIN_REGRETS = 5
# With no difference in 100, the interval for how often there is one ends below 4%.
IDLE_AFTER = 100

State = Literal["ready", "gathering", "regretted", "idle"]


class Readiness(Struct, frozen=True, kw_only=True):
    point: str
    judge: str = ""  # Whose verdicts these are. Empty: those of the rules.
    state: State
    detail: str  # What is missing, or what the evidence is.
    limit: float
    differed: int
    confirmed: int
    regrets: int
    interval: tuple[float, float]
    needed: int | None = None  # Further verdicts that differ from doing nothing, at the rates so far.

    @property
    def known(self) -> int:
        return self.confirmed + self.regrets

    @property
    def ready(self) -> bool:
        return self.state == "ready"

    @property
    def past_limit(self) -> bool:
        return _past(self.regrets, self.interval, self.limit)


def percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%") if share < 0.1 else f"{share:.0%}"


def weigh(point: str, judge: str, limit: float, differed: int, confirmed: int, regrets: int) -> Readiness:
    """Ready when the interval lies under the limit.

    Asking again after every verdict does not wear this down: a point at twice its limit ever passes in
    about one history in a thousand, which tests/ledger/test_readiness.py works out exactly.
    """
    known = confirmed + regrets
    share = regrets / known if known else 0.0
    interval = wilson(regrets, known)
    regret = f"regret is {percent(share)} ({regrets:,} of {known:,})"
    state: State = "gathering"
    needed = None
    enough = count_needed(share, limit)
    if enough is None and known < MIN_KNOWN and not _past(regrets, interval, limit):
        detail = f"needs more verdicts: {regrets} of {known} regretted so far, which is too few to tell"
    elif enough is None:
        state, detail = "regretted", f"{regret}, the limit is {percent(limit)}"
    elif (short := max(enough, MIN_KNOWN) - known) > 0:
        needed = _about(short / max(known / differed if known else 1.0, MIN_KNOWN_SHARE))
        detail = f"needs about {needed:,} more verdict{'s' * (needed > 1)}"
        if known:
            detail += f": {regret} but could be {percent(interval[1])}, the limit is {percent(limit)}"
        else:
            detail += (
                f": no outcome is known of {differed:,} so far" if differed else " that make a difference"
            )
    elif known < MIN_KNOWN_SHARE * differed:
        detail = f"only {known:,} of {differed:,} outcomes are known, and half must be"
    else:
        state, detail = "ready", f"{regret} and at most {percent(interval[1])}, the limit is {percent(limit)}"
    return Readiness(
        point=point,
        judge=judge,
        state=state,
        detail=detail,
        limit=limit,
        differed=differed,
        confirmed=confirmed,
        regrets=regrets,
        interval=(round(interval[0], 4), round(interval[1], 4)),
        needed=needed,
    )


def _past(regrets: int, interval: tuple[float, float], limit: float) -> bool:
    """The whole interval lies above the limit."""
    return regrets >= MIN_REGRETS and interval[0] > limit


def _about(count: float) -> int:
    step = 1 if count < 20 else 5 if count < 200 else 50
    return ceil(count / step) * step
