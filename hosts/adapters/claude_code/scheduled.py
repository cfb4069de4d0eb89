"""Prompts that the model scheduled for itself. They come back looking like the user's own."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from jevk.hosts.adapters._shared.rows import blocks, text
from jevk.hosts.adapters._shared.translation import json_object
from jevk.hosts.adapters.claude_code.wording import user_text
from jevk.kernel.config.site import workspace_of
from jevk.kernel.events import Event, Prompt, ToolEvent, TurnEnd
from jevk.kernel.support.secrets import redact

TOOLS = ("CronCreate", "ScheduleWakeup")
_COMPARED = 500  # Characters. Claude Code lists only the start of a long prompt.


def is_scheduled(prompt: Prompt, earlier: Iterable[Event]) -> bool:
    start = _start(prompt.text)
    return any(_start(each) == start for each in _scheduled(prompt.cwd, earlier))


def _scheduled(cwd: str, earlier: Iterable[Event]) -> Iterator[str]:
    for event in earlier:
        if isinstance(event, TurnEnd):
            yield from event.scheduled
        elif isinstance(event, ToolEvent) and event.tool in TOOLS:  # An interrupted turn has no TurnEnd.
            yield text(event.input.get("prompt"))
    # A durable task may fire in a later session.
    for folder in {Path(cwd), workspace_of(cwd)}:
        with suppress(OSError):
            saved = json_object((folder / ".claude/scheduled_tasks.json").read_bytes())
            yield from (text(task.get("prompt")) for task in blocks(saved.get("tasks")))


def _start(prompt: str) -> str:
    """The session stores text with its secrets masked, so both sides are compared that way."""
    return redact(user_text(prompt[: _COMPARED * 2]))[:_COMPARED]
