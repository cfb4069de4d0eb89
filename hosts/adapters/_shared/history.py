"""What the hosts that can replace their history have in common."""

from jevk.hosts.adapters._shared.rows import text
from jevk.kernel.effects import Rewrite
from jevk.kernel.events import Compaction, Message, Offer
from jevk.kernel.host import Row
from jevk.kernel.point import Services
from jevk.kernel.settings import Mode
from jevk.kernel.support.validation import convert
from jevk.points.compaction import timing
from jevk.points.compaction.edits import SHORTENED
from jevk.points.compaction.point import CompactionOptions


def messages(data: object) -> tuple[Message, ...]:
    """A history that a bundle has sent in the shape of `jevk call`."""
    return convert(data, tuple[Message, ...], "messages")


def offer(payload: Row) -> Offer | None:
    """None when the host itself is about to shorten its history."""
    return None if payload.get("offer") is None else convert(payload["offer"], Offer, "offer")


def compaction(origin: Row, payload: Row, history: tuple[Message, ...]) -> Compaction:
    focus, edits = text(payload.get("focus")), payload.get("edits") is True
    return Compaction(**origin, messages=history, focus=focus, edits=edits, offer=offer(payload))


def shortened_edits(effect: Rewrite, event: Compaction) -> dict[str, str]:
    """By call id, the text that replaces all of an edit's input but its path."""
    return {call: given[SHORTENED] for call, given in effect.changed_calls(event.messages).items()}


def compaction_due(kernel: Services, payload: Row) -> bool:
    """Is it worth sending the history? In shadow too, because that is how the point earns evidence."""
    options = kernel.site.options.get("context.compaction")
    if not isinstance(options, CompactionOptions) or options.mode is Mode.OFF:
        return False
    if given := offer(payload):
        return options.must_make_room(given) or timing.may_pay(given)
    # A bundle that 0.1.0 installed sends only a percentage, and makes Claude Code compact on any yes.
    percent = payload.get("percent")
    full = isinstance(percent, int | float) and options.must_make_room(Offer(percent=percent))
    return options.mode is Mode.ACTIVE and full
