"""Daily limits for each judge, shared by all processes, and the cost of each request."""

import math
from datetime import date

import msgspec
from msgspec import Struct, structs

from jevk.judges.middleware.database import database
from jevk.judges.middleware.wrapper import JudgeWrapper
from jevk.kernel.config.site import Home
from jevk.kernel.errors import OverBudget
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.questions import Ask, Reply, Usage
from jevk.kernel.settings import JudgeSettings

# Far above a busy day of hooks. At hosted Jev's list price, 50 MB of text costs about $0.60.
_REMOTE_REQUESTS, _REMOTE_MEGABYTES = 5_000, 50.0

_RESERVE = """
insert into spent select ?1, ?2, 1, ?3 where 1 <= ?4 and ?3 <= ?5
on conflict (day, judge) do update set requests = requests + 1, bytes = bytes + ?3
where requests < ?4 and bytes + ?3 <= ?5
"""


class Budget(Struct, frozen=True):
    """One destination's daily limits. None means no limit."""

    home: Home
    destination: str
    requests: int | None
    megabytes: float | None

    @classmethod
    def of(cls, settings: JudgeSettings, home: Home, destination: str, remote: bool) -> "Budget":
        requests, megabytes = settings.daily_requests, settings.daily_megabytes
        if remote:
            requests = _REMOTE_REQUESTS if requests is None else requests
            megabytes = _REMOTE_MEGABYTES if megabytes is None else megabytes
        return cls(home, destination, requests, megabytes)

    def left(self) -> tuple[int | None, float | None]:
        """The requests and megabytes that are left today."""
        if self.requests is None and self.megabytes is None:
            return None, None
        rows = database(self.home).run(
            "select requests, bytes from spent where day = ? and judge = ?",
            str(date.today()),
            self.destination,
        )
        requests, size = rows[0] if rows else (0, 0)
        return (
            None if self.requests is None else max(0, self.requests - requests),
            None if self.megabytes is None else max(0.0, round(self.megabytes - size / 1e6, 3)),
        )

    def reserve(self, size: int) -> bool:
        """Count one request. False if it is over the limit, or if it cannot be counted."""
        if self.requests is None and self.megabytes is None:
            return True
        requests = math.inf if self.requests is None else float(self.requests)
        room = math.inf if self.megabytes is None else self.megabytes * 1e6
        run, today = database(self.home).run, str(date.today())
        run("delete from spent where day < ?", today)
        return run(_RESERVE, today, self.destination, size, requests, room) == [(1,)]


class Budgeted(JudgeWrapper):
    def __init__(self, inner: Judge, budget: Budget, price: float | None) -> None:
        super().__init__(inner)
        self._budget, self._price = budget, price

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        if not self._budget.reserve(len(msgspec.json.encode(ask))):
            raise OverBudget(
                f"The {self.traits.name} judge has reached its daily limit.",
                "Wait for midnight, or raise its daily_requests or daily_megabytes.",
            )
        reply = self.inner.ask(ask, deadline)
        cost = reply.usage.cost if self._price is None else reply.usage.tokens * self._price / 1e6
        # A reply with no requests is one from the cache, so a plugin that counts none gets one.
        return structs.replace(reply, usage=Usage(reply.usage.requests or 1, reply.usage.tokens, cost))
