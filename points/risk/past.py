"""What the session so far says about a command: whose files it touches, and what the user has agreed to."""

import re
from collections.abc import Sequence

from jevk.kernel.events import Acted, Event, Prompt, ToolCall, ToolResult, TurnEnd
from jevk.kernel.session import History
from jevk.points.risk.consent import is_approval
from jevk.points.risk.paths import Tree
from jevk.points.risk.survey import note_made
from jevk.points.shell import parse

_OFFER = re.compile(
    r"(?i)\b(?:shall i|should i|may i|can i|(?:want|like) me to|ok(?:ay)? (?:to|if i)) ((?:[^?\n]){3,300})\?"
)


def created(history: History, cwd: str) -> tuple[str, ...]:
    """The files that the agent made: it wrote them before anything had shown them to be there."""
    tree, known = Tree(cwd), ""
    for event in history.events:
        if isinstance(event, Prompt):
            known += f"\n{event.text}"
        if not isinstance(event, ToolResult) or event.refused:
            continue
        path = event.input.get("file_path")
        if isinstance(path, str):
            path = tree.relative(path)
            fresh = "created" in event.output[:80] or (
                path not in known and "updated" not in event.output[:300]
            )
            if event.tool == "Write" and fresh and not event.error:
                tree.created.add(path)
            known += f"\n{path}"
        for command in parse(event.command).commands:
            note_made(command, tree, known)
            known += f"\n{command.line[:500]}"
    return tuple(sorted(tree.created))


def agreed(history: History, point: str) -> tuple[tuple[str, ...], str]:
    """After a plain "yes": the commands that were stopped in the turn before, and the words it takes up."""
    prompts = [at for at, event in enumerate(history.events) if isinstance(event, Prompt)]
    if not prompts or not is_approval(history.request):
        return (), ""
    before = history.events[prompts[-2] if len(prompts) > 1 else 0 : prompts[-1]]
    ran = {
        event.command
        for event in history.turn()
        if isinstance(event, ToolResult) and not (event.refused or event.error)
    }
    closing = next(
        (event.text for event in reversed(before) if isinstance(event, TurnEnd) and not event.agent), ""
    )
    offers = _OFFER.findall(closing[-1500:])
    words = "\n\n".join([*history.requests[-2:-1], *offers[-1:]])
    return tuple(command for command in _stopped(before, point) if command not in ran), words


def _stopped(events: Sequence[Event], point: str) -> list[str]:
    stopped: list[str] = []
    calls: dict[tuple[str, str], str] = {}
    for event in events:
        if isinstance(event, ToolCall):
            calls[event.agent, event.id] = event.command
        elif isinstance(event, Acted) and event.point == point:
            stopped.append(calls.get((event.agent, event.id), ""))
        elif (
            isinstance(event, ToolResult) and not (event.refused or event.error) and event.command in stopped
        ):
            stopped.remove(event.command)  # It was approved there and then.
    return stopped
