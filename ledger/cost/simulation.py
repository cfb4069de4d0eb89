"""Price one conversation's verdicts against its requests to the model.

A token that a verdict removed is saved in every later request: at the price of a cache read where the
request hit the cache, and of a cache write where it did not. Against that stand the cache that a rewrite
breaks, and an extra request for each regret. The agent is assumed to do the same work either way.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from jevk.ledger.cost.prices import Prices

_SHRUNK = 0.7  # A prompt that falls below this share of the one before has been summarised.
_SUMMARY_OUTPUT = 4000  # Tokens that a host's summariser writes.
_AFTER_SUMMARY = 25_000  # Tokens that a context holds after a summary, beyond those of its first request.
_SUMMARY_AT = 167_000  # Where Claude Code summarises a window of 200,000 tokens.
_RECALL_BYTES, _RECALL_OUTPUT = 4000, 150  # For a regret whose size is not known; and tokens for its call.
_STILL_THERE = 0.35  # The share of a thinned output that a compaction would have left anyway.


class Request(Struct, frozen=True):
    at: float
    input: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    output: int
    prices: Prices

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def uncached_price(self) -> float:
        """What this request pays for a token that it does not find in the cache."""
        if self.cache_write_1h:
            return self.prices.cache_write_1h
        return self.prices.cache_write if self.cache_write else self.prices.input


class Payer(NamedTuple):
    """Whose saving it is."""

    point: str
    applied: bool
    for_summary: bool = False  # The point's history stood in for a summary by the host.


class Change(Struct, frozen=True):
    """A verdict that removed `saved` bytes, or a regret that put `-saved` bytes back."""

    at: float
    payer: Payer
    action: str  # "replace", "rewrite" or "regret".
    saved: int


class Entry(NamedTuple):
    request: Request
    payer: Payer
    part: str  # "tokens", "cache" or "recalls".
    dollars: float  # Saved, or spent if negative.


def missed_tokens(before: Request, request: Request) -> int:
    """Tokens that were in the last prompt, and had to be paid for again in this one."""
    return max(0, before.prompt - request.cache_read) if request.prompt >= _SHRUNK * before.prompt else 0


class Simulation:
    def __init__(self, requests: Sequence[Request]) -> None:
        self._requests = requests
        # The system prompt and the tools stay cached when a history is rewritten.
        self._prefix = min((each.cache_read for each in requests if each.cache_read), default=0)
        self._bytes_per_token = requests[0].prices.bytes_per_token
        self._limit = max(_SUMMARY_AT, *(each.prompt for each in requests))
        # Tokens that are now out of the context.
        self._removed: defaultdict[Payer, float] = defaultdict(float)

    def entries(self, changes: Sequence[Change]) -> Iterator[Entry]:
        waiting = sorted(changes, key=lambda change: -change.at)
        for before, request in zip(self._requests, self._requests[1:], strict=False):
            due = []
            while waiting and waiting[-1].at < request.at:
                due.append(waiting.pop())
            if due or self._removed:
                for payer, part, dollars in self._step(before, request, due):
                    yield Entry(request, payer, part, dollars)

    def _step(
        self, before: Request, request: Request, due: list[Change]
    ) -> Iterator[tuple[Payer, str, float]]:
        read, write, removed = request.prices.cache_read, request.uncached_price, self._removed
        missed = min(1, missed_tokens(before, request) / max(1, before.prompt - self._prefix))
        rewrites = [change for change in due if change.action == "rewrite"]
        summary = next((change for change in rewrites if change.payer.for_summary), None)
        shrank = request.prompt < _SHRUNK * before.prompt
        if summary and (shrank or summary.payer.applied):
            yield summary.payer, "tokens", self._replace_summary(summary, before, request)
            missed, due = 1, []
        elif any(change.payer.applied for change in rewrites):
            lifetime = 3600 if before.cache_write_1h else 300 if before.cache_write else 86_400
            missed = float(request.at - before.at >= lifetime)
        elif shrank:
            removed.clear()
            return
        for change in due:
            if change.action == "rewrite" and not change.payer.for_summary:
                yield change.payer, "cache", -self._rewrite(change, before) * (1 - missed) * (write - read)
        for payer, tokens in removed.items():
            yield payer, "tokens", tokens * (missed * write + (1 - missed) * read)
        for change in due:
            if change.action == "replace":
                removed[change.payer] += change.saved / self._bytes_per_token
                yield change.payer, "tokens", change.saved / self._bytes_per_token * write
            elif change.action == "regret":
                tokens = (-change.saved or _RECALL_BYTES) / self._bytes_per_token
                removed[change.payer] -= tokens
                extra = request.prompt * read + tokens * write + _RECALL_OUTPUT * request.prices.output
                yield change.payer, "recalls", -extra
        yield from self._at_the_limit(request)

    def _pretended(self) -> float:
        """Tokens that the real prompts still hold, because their verdicts were not applied."""
        return sum(tokens for payer, tokens in self._removed.items() if not payer.applied)

    def _rewrite(self, change: Change, before: Request) -> float:
        """Returns the tokens that must be cached again."""
        for payer in self._removed:
            if not payer.applied and payer.point != change.payer.point:
                self._removed[payer] *= _STILL_THERE  # Or both points would be credited with the same text.
        tokens = change.saved / self._bytes_per_token
        self._removed[change.payer] += tokens
        return max(0, before.prompt - self._prefix - self._pretended() - tokens * change.payer.applied)

    def _replace_summary(self, change: Change, before: Request, request: Request) -> float:
        """A verbatim history is larger than a summary from then on. Returns what the summariser costs."""
        if change.payer.applied:
            extra: float = request.prompt - self._requests[0].prompt - _AFTER_SUMMARY
        else:
            extra = before.prompt - self._pretended() - change.saved / self._bytes_per_token - request.prompt
        self._removed.clear()
        self._removed[change.payer] = -max(0, extra)
        return _summariser(before)

    def _at_the_limit(self, request: Request) -> Iterator[tuple[Payer, str, float]]:
        """The other course of events, with jevk or without it, would have been summarised by now."""
        removed = self._removed
        if request.prompt - self._pretended() > self._limit:
            yield from ((payer, "tokens", -_summariser(request)) for payer in removed if payer.for_summary)
            removed.clear()
        elif request.prompt + sum(removed.values()) - self._pretended() > self._limit:
            removed.clear()


def _summariser(request: Request) -> float:
    return request.prompt * request.prices.cache_read + _SUMMARY_OUTPUT * request.prices.output
