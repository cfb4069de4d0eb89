"""Add up the cost of many conversations, and each point's share of it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec import Struct, field

from jevk.kernel.point import Points
from jevk.ledger.cost.prices import prices
from jevk.ledger.cost.simulation import Change, Payer, Request, Simulation, missed_tokens
from jevk.ledger.cost.usage import read_lines
from jevk.ledger.reader import Filter, Ledger

_KINDS = ("input", "cache_read", "cache_write", "output")
_INSTEAD_OF_SUMMARY = "compacted"  # The rule of a rewrite that took the place of the host's summary.


class Spent(Struct):
    tokens: int = 0
    dollars: float = 0.0


class Saving(Struct):
    """In dollars. Markers are already taken off `tokens`, and costs are negative."""

    tokens: float = 0.0  # What later requests did not have to hold.
    cache: float = 0.0  # Caching a rewritten history again.
    recalls: float = 0.0  # An extra request for each regret.
    summaries: float = 0.0  # Keeping a verbatim history where the host would have summarised.
    net: float = 0.0
    share: float = 0.0  # Of what the requests would have cost without jevk.


class Cost(Struct):
    """At list prices. Savings are estimates: the agent is assumed to do the same work either way."""

    requests: int = 0
    dollars: float = 0.0
    spent: dict[str, Spent] = field(default_factory=lambda: {kind: Spent() for kind in _KINDS})
    cache_lost: Spent = field(default_factory=Spent)  # The part that paid again for a prompt already sent.
    models: dict[str, float] = {}  # Dollars.
    unpriced: dict[str, int] = {}  # Requests to models with no known price. They are in no other figure.
    saved: dict[str, Saving] = {}  # By point, from verdicts that were applied.
    simulated: dict[str, Saving] = {}  # By point, from verdicts in shadow or in a replay.
    saved_share: float = 0.0
    simulated_share: float = 0.0


class Account:
    def __init__(self, points: Points) -> None:
        # What an older version of a point would have done is left out.
        self._versions = {name: point.version for name, point in points.items()}
        self._cost = Cost()
        self._counted: set[tuple[float, ...]] = set()

    def add(self, records: Iterable[Any]) -> None:
        """Records, or lines of the ledger. All those of one conversation must come together."""
        calls: defaultdict[tuple[str, str], dict[float, tuple[str, tuple[Any, ...]]]] = defaultdict(dict)
        changes: defaultdict[tuple[str, str], list[Change]] = defaultdict(list)
        verdicts, regrets = {}, {}
        for record in records:
            kind = getattr(record, "kind", None) or record.__struct_config__.tag
            if kind == "usage":
                calls[record.session, record.agent] |= {
                    call[0]: (record.model, call) for call in record.calls
                }
            elif kind == "verdict" and record.saved and record.source != "call":
                verdicts[record.id] = record
            elif kind == "outcome" and record.result == "regret":
                regrets[record.of] = record
        for verdict in verdicts.values():
            applied = verdict.applied and verdict.source == "live"
            if applied or verdict.version == self._versions.get(verdict.point):
                payer = Payer(verdict.point, applied, verdict.rule == _INSTEAD_OF_SUMMARY)
                own = changes[verdict.session, verdict.agent]
                own.append(Change(verdict.at, payer, verdict.action, verdict.saved))
                if regret := regrets.get(verdict.id):
                    own.append(Change(regret.at, Payer(verdict.point, applied), "regret", -regret.spent))
        for conversation, by_time in calls.items():
            self._add_conversation([by_time[at] for at in sorted(by_time)], changes[conversation])

    def total(self) -> Cost | None:
        """None if no usage was seen."""
        cost = self._cost
        cost.dollars = sum(each.dollars for each in cost.spent.values())
        without = cost.dollars + sum(each.net for each in cost.saved.values())
        for saving in (*cost.saved.values(), *cost.simulated.values()):
            saving.share = round(saving.net / without, 5) if without > 0 else 0.0
        cost.saved_share = round(sum(each.share for each in cost.saved.values()), 5)
        cost.simulated_share = round(sum(each.share for each in cost.simulated.values()), 5)
        return cost if cost.requests or cost.unpriced else None

    def _add_conversation(self, calls: list[tuple[str, tuple[Any, ...]]], changes: list[Change]) -> None:
        cost = self._cost
        requests: list[Request] = []
        new = set()
        for model, call in calls:
            # A fork repeats its parent's requests, with their times. They were paid for once.
            is_new = call not in self._counted
            self._counted.add(call)
            if listed := prices(model, sum(call[1:4])):
                request = Request(*call, listed)  # type: ignore[call-arg]
                if is_new:
                    new.add(request.at)
                    self._spend(model, request, requests[-1] if requests else None)
                requests.append(request)
            elif is_new:
                cost.unpriced[model] = cost.unpriced.get(model, 0) + 1
        for request, payer, part, dollars in Simulation(requests).entries(changes) if requests else ():
            if request.at in new:
                saving = (cost.saved if payer.applied else cost.simulated).setdefault(payer.point, Saving())
                name = "summaries" if payer.for_summary else part
                setattr(saving, name, getattr(saving, name) + dollars)
                saving.net += dollars

    def _spend(self, model: str, request: Request, before: Request | None) -> None:
        cost, listed = self._cost, request.prices
        longer = request.cache_write_1h * (listed.cache_write_1h - listed.cache_write)
        cost.requests += 1
        for kind in _KINDS:
            tokens = getattr(request, kind)
            dollars = tokens * getattr(listed, kind) + (longer if kind == "cache_write" else 0)
            cost.spent[kind].tokens += tokens
            cost.spent[kind].dollars += dollars
            cost.models[model] = cost.models.get(model, 0.0) + dollars
        if before:
            cost.cache_lost.tokens += (missed := missed_tokens(before, request))
            cost.cache_lost.dollars += missed * request.uncached_price


def cost_of(ledger: Ledger, chosen: Filter, points: Points) -> Cost | None:
    account = Account(points)
    account.add(read_lines(ledger, chosen))
    return account.total()
