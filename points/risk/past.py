"""What the session so far says about a command: whose files it touches, and what the user has agreed to."""

import re
from collections.abc import Sequence

from jevk.kernel.events import Acted, Event, Prompt, ToolCall, ToolResult, TurnEnd
from jevk.kernel.session import History
from jevk.points.risk.consent import is_approval
from jevk.points.risk.paths import Tree
from jevk.points.risk.survey import note_made, survey
from jevk.points.shell import parse

_OFFER = re.compile(
    r"(?i)\b(?:shall i|should i|may i|can i|(?:want|like) me to|ok(?:ay)? (?:to|if i)) ((?:[^?\n]){3,300})\?"
)


def created(history: History, cwd: str) -> tuple[str, ...]:
    """The files that the agent made: it wrote them before anything had shown them to be there."""
    tree = Tree(cwd)
    seen: list[str] = []

    def existed(path: str) -> bool:
        return any(path in text for text in seen)

    for event in history.events:
        if isinstance(event, ToolResult) and not event.refused:
            path = event.input.get("file_path")
            if isinstance(path, str):
                path, told = tree.relative(path), event.output[:300]
                fresh = "created" in told[:40] or not ("updated" in told or existed(path))
                if event.tool == "Write" and fresh and not event.error:
                    tree.created.add(path)
                seen.append(path)
            for command in parse(event.command).commands:
                note_made(command, tree, existed)
            seen += [event.command[:200], event.output]
    return tuple(sorted(tree.created))


def committed(history: History, cwd: str) -> tuple[str, ...]:
    """What had no uncommitted changes at some time in this turn, so that all its changes are the agent's."""
    tree, clean = Tree(cwd), set()
    for event in history.turn():
        if isinstance(event, ToolResult) and not (event.refused or event.error) and "git " in event.command:
            if "nothing to commit, working tree clean" in event.output and "stash" not in event.command:
                clean.add(".")
            for loss in survey(event.command, Tree(cwd)):
                if loss.kind == "changes":
                    clean.update(map(tree.relative, loss.targets or "."))
            if re.search(r"\bstash (pop|apply)", event.command):
                clean.clear()
    return tuple(sorted(clean))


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
