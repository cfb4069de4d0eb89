"""The Python end of `module.js`, which reaches what settings hooks cannot: history and failed calls."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from jevk.hosts.adapters._shared.history import shortened_edits
from jevk.hosts.adapters._shared.rows import tail
from jevk.hosts.adapters.claude_code import transcript
from jevk.kernel.effects import Effect, Honours, Replace, Rewrite
from jevk.kernel.events import Compaction, Event, Message, SessionStart, as_messages
from jevk.kernel.host import Row

FAILED: Final = "jevk.failed"
COMPACT: Final = "jevk.compact"
PRESSURE: Final = "jevk.pressure"
HONOURS: dict[object, Honours] = {FAILED: (Replace,), COMPACT: (Rewrite,)}


def source(hook: Sequence[str]) -> str:
    """The native plugin's module, made to run this command."""
    shipped = (Path(__file__).parents[2] / "native/hooks/module.js").read_text("utf-8")
    return re.sub(r"(?m)^const HOOK = .*", lambda _: f"const HOOK = {json.dumps(hook)};", shipped)


def transcript_messages(path: object) -> tuple[Message, ...]:
    """The history since the last compaction, for a checkpoint where the module could not replace it."""
    events: list[Event] = []
    for event in transcript.events(tail(path, 16_000_000)):
        if isinstance(event, SessionStart):
            events.clear()
        elif not event.agent:
            events.append(event)
    return as_messages(events)


def reply(event: Event, effects: Sequence[Effect]) -> Row | None:
    for effect in effects:
        if isinstance(effect, Replace):
            return {"text": effect.text}
        if isinstance(effect, Rewrite) and isinstance(event, Compaction):
            return {"results": effect.changed(event.messages), "edits": shortened_edits(effect, event)}
    return None
