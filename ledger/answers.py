"""What did jevk do for me? The plain answers that open `jevk ledger`, `jevk replay` and the report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from jevk.kernel.support.text import counted
from jevk.ledger.readiness import MIN_KNOWN, percent

# By point and action; "*" is any other point. `{}` is the count with its noun.
_WORDS = {
    ("tool.risk", "ask"): ("Stopped", "{} to ask you", "call"),
    ("tool.risk", "deny"): ("Refused", "{}", "call"),
    ("*", "save"): ("Saved", "your files before {}", "call"),
    ("*", "undo"): ("Undone", "{}, with `jevk undo`", "call"),
    ("tool.loss", "alert"): ("Reported", "{} of your work", "loss"),
    ("tool.secrets", "replace"): ("Masked", "secrets in {}", "result"),
    ("tool.secrets", "ask"): ("Stopped", "{} of a credentials file", "read"),
    ("tool.secrets", "deny"): ("Refused", "{} that would have exposed or overwritten a secret", "call"),
    ("tool.secrets", "alert"): ("Reported", "{} that this host could not mask", "secret"),
    ("turn.completion", "continue"): ("Sent back", "{} with an unsupported claim", "turn"),
    ("turn.completion", "notice"): ("Reported", "{} that the agent repeated", "unsupported claim"),
    ("commit.gate", "deny"): ("Stopped", "{}", "commit"),
    ("tool.injection", "note"): ("Warned", "of planted orders in {}", "result"),
    ("tool.admission", "replace"): ("Thinned", "{}", "long result"),
    ("*", "rewrite"): ("Compacted", "a history {}", "time"),
    ("*", "ask"): ("Stopped", "{} to ask you ({point})", "call"),
    ("*", "deny"): ("Refused", "{} ({point})", "call"),
    ("*", "continue"): ("Sent back", "{} ({point})", "turn"),
    ("*", "replace"): ("Changed", "{} ({point})", "result"),
    ("*", "checkpoint"): ("Kept", "{} before a summary", "checkpoint"),
    ("*", "note"): ("Added", "{} for the agent ({point})", "note"),
    ("*", "notice"): ("Showed", "you {} ({point})", "notice"),
    ("*", "*"): ("Acted", "on {} ({point})", "event"),
}


class Deed(Struct, kw_only=True):
    """How often a point took one action, and how often that proved right."""

    point: str
    action: str  # An effect's action, or "undo".
    applied: bool  # False: in shadow or in a replay, so it only would have.
    count: int = 0
    confirmed: int = 0
    regrets: int = 0


def merged(deeds: Iterable[Deed]) -> list[Deed]:
    """One for each point, action and `applied`, the most important first."""
    alike = defaultdict(list)
    for deed in deeds:
        alike[deed.point, deed.action, deed.applied].append(deed)
    totals = [
        Deed(
            point=point,
            action=action,
            applied=applied,
            count=sum(each.count for each in parts),
            confirmed=sum(each.confirmed for each in parts),
            regrets=sum(each.regrets for each in parts),
        )
        for (point, action, applied), parts in alike.items()
    ]
    return sorted(
        filter(lambda each: each.count, totals), key=lambda each: (rank(each.point, each.action), each.point)
    )


def lines(deeds: Iterable[Deed], applied: bool) -> Iterator[tuple[str, str]]:
    """A verb, and the rest of its sentence."""
    for deed in deeds:
        if deed.applied == applied:
            verb, rest, noun = _WORDS[_key(deed.point, deed.action)]
            yield verb, rest.format(counted(deed.count, noun), point=deed.point) + _how_right(deed)


def verb(point: str, action: str) -> str:
    return _WORDS[_key(point, action)][0]


def rank(point: str, action: str) -> int:
    """Lower is more important."""
    return list(_WORDS).index(_key(point, action))


def _key(point: str, action: str) -> tuple[str, str]:
    return next(key for key in ((point, action), ("*", action), ("*", "*")) if key in _WORDS)


def _how_right(deed: Deed) -> str:
    if not (known := deed.confirmed + deed.regrets):
        return ""
    share = f" ({percent(deed.confirmed / known)})" if known >= MIN_KNOWN else ""
    return f"; right in {deed.confirmed:,} of {known:,}{' known' * (known < deed.count)}{share}"
