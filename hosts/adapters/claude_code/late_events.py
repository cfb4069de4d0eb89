"""What Claude Code's hooks leave out: a slash command's body, and the history of a forked session."""

import re
from collections.abc import Sequence

from jevk.hosts.adapters._shared.rows import wait_for_rows
from jevk.hosts.adapters.claude_code import transcript, wording
from jevk.kernel.events import Acted, Event, Prompt, SessionStart, ToolResult, TurnEnd
from jevk.kernel.host import Row

_WAIT_SECONDS = 0.5  # Only a model that answers at once is ahead of the transcript.


def late_events(path: object, known: Sequence[Event]) -> list[Event]:
    """Read them from the transcript, at the first step after a prompt."""
    prompt = next((event for event in reversed(known) if not isinstance(event, Acted)), None)
    if not isinstance(prompt, Prompt):
        return []
    first = known[0]
    forked = isinstance(first, SessionStart) and first.source == "fork"
    forked = forked and not any(isinstance(event, TurnEnd | ToolResult) for event in known)
    if not (forked or wording.is_slash_command(prompt.text)):
        return []
    events: list[Event] = []

    def has_prompt(rows: list[Row]) -> bool:
        events[:] = transcript.events(rows)
        while events and not isinstance(events[-1], Prompt):
            events.pop()
        return bool(events) and _opening(getattr(events[-1], "text", "")) == _opening(prompt.text)

    if not has_prompt(wait_for_rows(path, has_prompt, _WAIT_SECONDS)):
        return []
    return events if forked else [it for it in events[-1:] if getattr(it, "text", "") != prompt.text]


def _opening(prompt: str) -> list[str]:
    """The words of the first paragraph. A plugin's command may be typed without the plugin's name."""
    return re.sub(r"\A/[\w.-]+:", "/", prompt.partition("\n\n")[0]).split()
