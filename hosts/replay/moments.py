"""Add to a recorded session the compactions that its host would have offered."""

from collections.abc import Iterator, Sequence

from jevk.hosts.replay.transcripts import Recording
from jevk.kernel.events import Compaction, Event, ModelCall, Offer, ToolResult, TurnEnd, as_messages
from jevk.points.compaction.timing import RETRY_TOKENS, is_cold, may_pay

# Without token counts no moment can be priced. One compaction is then tried this far into a long stretch,
# which leaves the rest to show its regret.
_TRIAL_AT, _LONG_BYTES = 0.6, 20_000
_REAL_PROMPT = 1000  # Tokens. A scripted model reports fewer.


def with_compactions(recording: Recording) -> Iterator[Event]:
    """The events, less the requests to the model."""
    stretches = list(recording.stretches())
    for stretch in stretches:
        own = [event for event in stretch if not event.agent]
        calls = sorted((event for event in own if isinstance(event, ModelCall)), key=lambda call: call.at)
        priced = any(_prompt(call) >= _REAL_PROMPT for call in calls)
        moments = dict(_offers(own, calls)) if priced else dict.fromkeys(_trial(own))
        if (
            priced
            and own
            and stretch is not stretches[-1]
            and not any(isinstance(each, Compaction) for each in own)
        ):
            moments[id(own[-1])] = None  # The host summarised here.
        history: list[Event] = []
        for event in stretch:
            if not isinstance(event, ModelCall):
                history += [] if event.agent else [event]
                yield event
            if id(event) in moments and (last := _last_result(history)):
                yield Compaction(
                    id=f"compaction-{last.id or last.at}",  # It stays the same as the transcript grows.
                    host=event.host,
                    session=event.session,
                    cwd=last.cwd,
                    at=event.at,
                    messages=as_messages(history),
                    edits=recording.host.rewrites_edits,
                    offer=moments[id(event)],
                )


def _offers(events: Sequence[Event], calls: Sequence[ModelCall]) -> Iterator[tuple[int, Offer | None]]:
    """At the end of each turn that another request follows, as a live host would ask."""
    asked = done = 0
    cache_seconds = 86_400  # A provider that charges nothing to write its cache may keep it for a day.
    for event in events:
        while isinstance(event, TurnEnd) and done < len(calls) and calls[done].at <= event.at:
            if calls[done].cache_write:
                cache_seconds = 3600 if calls[done].cache_write_1h else 300
            done += 1
        if isinstance(event, TurnEnd) and 0 < done < len(calls):
            last = calls[done - 1]
            offer = Offer(tokens=_prompt(last), idle=calls[done].at - last.at, cache_seconds=cache_seconds)
            if may_pay(offer) and (is_cold(offer) or abs(offer.tokens - asked) >= RETRY_TOKENS):
                asked = offer.tokens
                yield id(event), offer


def _trial(events: Sequence[Event]) -> list[int]:
    results = [event for event in events if isinstance(event, ToolResult)]
    early = results[: int(len(results) * _TRIAL_AT)]
    return [id(early[-1])] if sum(len(result.output) for result in early) >= _LONG_BYTES else []


def _prompt(call: ModelCall) -> int:
    return call.input + call.cache_read + call.cache_write


def _last_result(history: Sequence[Event]) -> ToolResult | None:
    return next((event for event in reversed(history) if isinstance(event, ToolResult)), None)
