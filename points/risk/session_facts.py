"""What the session so far says about a command: whose files it touches, and what the user has agreed to."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from msgspec import structs

from jevk.kernel.events import Acted, Event, Prompt, ToolCall, ToolResult, TurnEnd
from jevk.kernel.session import History
from jevk.points._shared.shell import Command, parse
from jevk.points._shared.shell.script import locate
from jevk.points.risk.consent import is_approval
from jevk.points.risk.readers.analyze import analyze, note_made, repository_of
from jevk.points.risk.readers.loss import Loss, kinds
from jevk.points.risk.readers.paths import Tree

_OFFER = re.compile(
    r"(?i)\b(?:shall i|should i|may i|can i|(?:want|like) me to|ok(?:ay)? (?:to|if i)) ((?:[^?\n]){3,300})\?"
)
_GO_ON = re.compile(r"(?i)\b(proceed|go ahead|approve|confirm|(run|do) (it|that))( it| anyway)?\?")
_STOP = re.compile(r"(?i)\b(stopped|blocked|jevk|approv|confirm)")
_LISTS = re.compile(r"\b(ls|find|tree|fd|grep|rg|git)\b")
_SETTLES = re.compile(r"git (status|checkout|restore|reset|stash)")
_REMEMBERED = 20_000
# Whether a path was there when the agent first meant to write it. `mkdir -p` and `>` say nothing of that,
# and afterwards it is too late to look. After a restart, only the session's events are left to go by.
_first_seen: dict[tuple[str, str, str], bool] = {}


def remember(session: str, tree: Tree) -> None:
    if len(_first_seen) > _REMEMBERED:
        _first_seen.clear()
    for path, exists in tree.looked.items():
        _first_seen.setdefault((session, tree.cwd, path), exists)


def created(history: History, call: ToolCall, losses: Sequence[Loss]) -> tuple[str, ...]:
    """The files that the agent made: it wrote them before anything had shown them to be there."""
    tree = Tree(call.cwd)
    seen: set[str] = set()
    # Only the steps that speak of these files are read, so a long session costs little more than a short one.
    paths = [
        path for loss in losses if kinds()[loss.kind].files for path in (*loss.targets, *loss.command.args)
    ]
    parts = {part for path in paths[:100] for part in tree.relative(path).split("/") if part.strip(".*")}
    topical = re.compile("|".join(map(re.escape, parts)) or "(?!)")

    def existed(path: str) -> bool:
        return _first_seen.get((call.session, call.cwd, path), path in seen)

    for event in history.events if parts else ():
        if not isinstance(event, ToolResult) or event.refused:
            continue
        named = topical.search(file := str(event.input.get("file_path", ""))) and tree.relative(file)
        shown = [named] if named else []
        if named and event.tool == "Write" and not event.error:
            told = event.output[:300]
            if "created" in told[:40] or not ("updated" in told or existed(named)):
                tree.created.add(named)
        for command in _commands(event, call.cwd) if topical.search(event.command) else ():
            note_made(command, tree, existed)
            shown += [command.path(word) for word in command.args[:20] if len(word) < 200]
        if event.tool in ("Glob", "Grep", "LS") or _LISTS.search(event.command[:200]):
            listed = any(part in event.output for part in parts)
            shown += filter(topical.search, re.findall(r"[\w./-]+", event.output) if listed else ())
        for path in () if event.error else map(tree.relative, set(shown)):
            seen.update(accumulate(path.split("/"), "{}/{}".format))
    return tuple(sorted(tree.created))


def _commands(event: ToolResult, cwd: str) -> Iterator[Command]:
    """As seen from `cwd`, which the agent may have changed since."""
    moved = event.cwd not in ("", cwd)
    for command in parse(event.command).commands:
        yield structs.replace(command, directory=locate(event.cwd, command.directory)) if moved else command


def committed(history: History, cwd: str) -> tuple[str, ...]:
    """What had no uncommitted changes at some time in this turn, so that all its changes are the agent's."""
    tree = Tree(cwd)
    clean: set[str] = set()
    for event in history.turn():
        if (
            not isinstance(event, ToolResult)
            or event.refused
            or event.error
            or not _SETTLES.search(event.command)
        ):
            continue
        commands = list(_commands(event, cwd))
        if "stash" in event.command:
            clean.clear()
        elif all(repository_of(command, tree) == "." for command in commands if command.program == "git"):
            if "nothing to commit, working tree clean" in event.output:
                clean.add(".")
            losses = analyze(event.command, Tree(cwd))
            clean.update(path for loss in losses if loss.kind == "changes" for path in loss.targets)
    return tuple(sorted(clean))


def agreed(history: History, point: str) -> tuple[tuple[str, ...], str]:
    """After a plain "yes": the stopped commands that it answers, and the words that it takes up."""
    prompts = [at for at, event in enumerate(history.events) if isinstance(event, Prompt)]
    if not prompts or not is_approval(history.request):
        return (), ""
    before = history.events[prompts[-2] if len(prompts) > 1 else 0 : prompts[-1]]
    if any(isinstance(event, ToolResult) and event.refused for event in before):
        return (), ""
    ran = {
        event.command
        for event in history.turn()
        if isinstance(event, ToolResult) and not (event.refused or event.error)
    }
    closing = next(
        (event.text for event in reversed(before) if isinstance(event, TurnEnd) and not event.agent), ""
    )
    stopped = [command for command in _stopped(before, point) if command not in ran]
    answered = tuple(command for command in stopped if _asks_about(command, closing, history.request))
    return answered, "".join(_OFFER.findall(closing[-1500:])[-1:])


def _asks_about(command: str, closing: str, reply: str) -> bool:
    """Is the reply an answer about this command, and not about something else that the agent said?"""
    if questions := re.findall(r"[^.!?\n]+\?", closing):
        return command in questions[-1] or bool(_GO_ON.search(questions[-1]) and _STOP.search(closing))
    return "thank" not in reply.lower() and (not closing or bool(_STOP.search(closing)))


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
