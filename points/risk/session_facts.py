"""What the session so far adds to a call: what the user agreed to, and what the agent made itself."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec import structs

from jevk.kernel.events import Event, ToolEvent, ToolResult
from jevk.points._shared.shell import Command, parse
from jevk.points.risk.consent.conversation import Statement, read_statements
from jevk.points.risk.readers import Loss, Tree, kinds, read_call

# A command that makes the thing called NAME, and that fails if it is already there.
_MAKES = r"""(?ix)(?:
    \bcreate[ ](?:table|database|schema|namespace|ns|index|view)[ ] | \bcreatedb[ ](?:-[hUp][ ]\S+[ ])* |
    \b(?:volume|topics?|buckets?|instances?|apps?|repo|release)[ :]create[ ] |
    \bmb[ ](?:\w+://)? | \bhelm[ ]install[ ] |
    \bcreate\b[^;&|\n]*[ ]--(?:name|table-name|bucket|topic|queue-name)[ =] |
    \bgit\b[^;&|\n]*[ ](?:(?:checkout|switch|add)[ ](?:-q[ ])?-q?(?-i:[bc])|branch|tag(?:[ ]-a)?)[ ]
)["'`]?NAME(?![\w./-])(?![ ](?:--track[ ])?\w+/NAME)"""
_FAILED = re.compile(r"(?i)\berror\b|already exists|fatal:|rejected")
_BACKS_UP = re.compile(r"(?i)dump\b|backup|snapshot|\bexport\b(?! \w+=)")
_MAX_LOOKED_UP = 50  # Losses in a call, and targets in a loss.
_PUSH = re.compile(r"\bgit\b[^;&|\n]* push")


def call_text(tool: str, arguments: dict[str, object]) -> str:
    """A call as one text: the command of a shell, or the tool and its arguments."""
    command = arguments.get("command")
    return command if isinstance(command, str) else f"{tool} {json.dumps(arguments, ensure_ascii=False)}"


def conversation(events: Sequence[Event], losses: Sequence[Loss]) -> tuple[Statement, ...]:
    """The user's statements. An order is spent once it was refused, or carried out in an earlier turn."""
    found = list(read_statements(events))
    latest = found[-1][0] if found else 0
    start = found[-8][0] if len(found) > 8 else 0
    spent = -1
    for at, result in _results(events, start) if any(not loss.routine for loss in losses) else ():
        if (result.refused or (at < latest and not result.error)) and _repeats(result, losses):
            spent = at
    # A yes in the very next message does not undo a refusal.
    refused = spent >= 0 and getattr(events[spent], "refused", False)
    reply = next((at for at, _ in found if at > spent), -1) if refused else -1
    # "Back it up, then drop it" does not hold after a backup that failed.
    backups = [result for _, result in _results(events, latest) if _BACKS_UP.search(result.command)]
    unmet = bool(backups) and backups[-1].error and not _repeats(backups[-1], losses)
    return tuple(
        structs.replace(statement, spent=unmet or at < spent or (at == reply and statement.offered))
        for at, statement in found
    )


def created(events: Sequence[Event], losses: Sequence[Loss]) -> tuple[str, ...]:
    """The targets that the agent made in this session, for what the disk cannot tell."""
    done = [result for _, result in _results(events) if not (result.refused or result.error)]
    made: set[str] = set()
    for loss in losses[:_MAX_LOOKED_UP]:
        if kinds()[loss.kind].files:
            made.update(_written(done, target) for target in loss.targets[:_MAX_LOOKED_UP])
        if loss.command.program in ("cp", "mv") and _puts_back(done, loss.command):
            made.update(loss.targets)
        if not loss.local:
            made.update(target for target in loss.targets[:_MAX_LOOKED_UP] if _was_made(done, loss, target))
    return tuple(sorted(made - {""}))


def _puts_back(done: Sequence[ToolResult], command: Command) -> bool:
    """It restores a backup that the agent made: `mv a.bak a` after `cp a a.bak`."""
    backward = command.args[:-3:-1]
    copies = (each for result in done if "cp " in result.command for each in parse(result.command).commands)
    return any(each.program == "cp" and each.args[-2:] == backward for each in copies)


def _written(done: Sequence[ToolResult], target: str) -> str:
    """The file's path, if the first call that names it is a Write. Agents read what they replace."""
    name = posixpath.basename(target)
    for result in done if name else ():
        path = str(result.input.get("file_path", ""))
        if name in (path or result.command) or name in result.output:
            return path if result.tool == "Write" and name in path and "updated" not in result.output else ""
    return ""


def _was_made(done: Sequence[ToolResult], loss: Loss, target: str) -> bool:
    name = re.sub(r"^\w+://|/$", "", target)
    texts = ((call_text(each.tool, each.input), each) for each in done if "file_path" not in each.input)
    naming = [(text, result) for text, result in texts if name in text]
    makes = re.compile(_MAKES.replace("NAME", re.escape(name))) if naming else None
    maker = next((result for text, result in naming if makes and makes.search(text)), None)
    if maker is None or loss.kind == "remote-branch":
        return maker is not None
    # A remote branch of that name is the agent's only if a plain push has gone through.
    pushes = (result for result in done if _PUSH.search(result.command))
    pushed = loss.kind != "pushed" or any(not _FAILED.search(result.output) for result in pushes)
    return pushed and not _FAILED.search(maker.output)


def seen(events: Sequence[Event], losses: Sequence[Loss]) -> tuple[str, ...]:
    """The targets that an earlier call named, so that the agent knows what they hold."""
    texts = [str(result.input.get("file_path") or result.command) for _, result in _results(events)]
    targets = {target for loss in losses[:_MAX_LOOKED_UP] if loss.routine for target in loss.targets}
    return tuple(target for target in targets if any(posixpath.basename(target) in text for text in texts))


def _results(events: Sequence[Event], start: int = 0) -> Iterator[tuple[int, ToolResult]]:
    return ((at, event) for at, event in enumerate(events[start:], start) if isinstance(event, ToolResult))


def _repeats(event: ToolEvent, losses: Sequence[Loss]) -> bool:
    text = call_text(event.tool, event.input)
    notable = (loss for loss in losses[:_MAX_LOOKED_UP] if not loss.routine)
    wanted = {(loss.rule, loss.targets) for loss in notable if (loss.caller or loss.command).program in text}
    earlier = read_call(event.tool, event.input, Tree(event.cwd, disk=False)).losses if wanted else ()
    return any((loss.rule, loss.targets) in wanted for loss in earlier)
