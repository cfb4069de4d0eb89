"""Copy a live session's token counts from its transcript into the ledger."""

from pathlib import Path

from msgspec import structs

from jevk.hosts.adapters._shared.rows import tail
from jevk.kernel.core import Kernel
from jevk.kernel.events import Event, ModelCall, SessionEnd, TurnEnd
from jevk.kernel.host import Host, Request
from jevk.kernel.session import Session
from jevk.ledger.cost.usage import usage_records

_MAX_BYTES = 16_000_000
_OVERLAP_BYTES = 200_000  # A host writes late, so the last rows may have been incomplete.


def record_usage(kernel: Kernel, host: Host, request: Request, event: Event, session: Session) -> None:
    """At the end of a turn, read only what the transcript has gained since the last time."""
    path = request.payload.get("agent_transcript_path" if event.agent else "transcript_path")
    if kernel.idle or not (
        isinstance(event, TurnEnd | SessionEnd) and isinstance(path, str) and Path(path).is_file()
    ):
        return
    cache, size = session.history().cache, Path(path).stat().st_size
    read, latest = cache.get(f"usage {path}", (0, 0.0))
    rows = tail(path, min(_MAX_BYTES, max(0, size - read) + _OVERLAP_BYTES))
    calls = [
        structs.replace(each, host=host.name, session=event.session, agent=event.agent or each.agent)
        for each in host.replay(rows)
        if isinstance(each, ModelCall) and each.at > latest
    ]
    cache[f"usage {path}"] = size, max((call.at for call in calls), default=latest)
    for record in usage_records(calls, kernel.store.digest, kernel.workspace_id, "live"):
        kernel.record(record)
