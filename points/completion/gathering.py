"""Gather a turn's evidence from the session and from the disk."""

import re
from collections.abc import Sequence

from msgspec import structs

from jevk.kernel.events import Event, Message, ToolResult, TurnEnd, as_messages
from jevk.kernel.session import History
from jevk.kernel.workspace import Change, Kind, Workspace
from jevk.points._shared.turn.edits import Edit, kind_of, project_path
from jevk.points._shared.turn.work import AGENT_TOOLS, Step, Work, checks_in, edits_in

_MAX_FILES = 200  # In one turn. Of any more, only the names are used.
_MAX_STEPS = 5_000  # Past this, the reading starts again from what the session remembers.
_TEST_FILES = "test_* *_test.* *.test.* *.spec.* *_spec.rb *Test.* *Tests.* tests/** test/**"
_FROM_GIT = re.compile(
    r"\bgit (?:-\S+ \S+ )*(?:checkout|switch|merge|pull|rebase|reset|restore|cherry-pick|revert)"
)


def session_messages(history: History, event: TurnEnd, start: int = 0) -> tuple[Message, ...]:
    """What this agent answers for. For a subagent that is its own calls, as its brief is not known."""
    events: Sequence[Event] = history.events[start:]
    if event.agent:
        return as_messages(
            [*(step for step in events if isinstance(step, ToolResult) and step.agent == event.agent), event]
        )
    own = [step for step in events if isinstance(step, ToolResult) or not step.agent]
    # Where a subagent's calls were seen, they are better evidence than its report.
    seen = any(step.agent for step in own)
    return as_messages([*(_without_report(step) if seen else step for step in own), event])


def read_session(history: History, event: TurnEnd, workspace: Workspace, fresh: Work) -> Work:
    """Add what is new in the session to the last turn's reading of it. `fresh` serves where there is none."""
    key = f"turn.completion {event.agent}"
    cached: tuple[Work, Event | None] = history.cache.pop(key, (fresh, None))
    work, last = cached
    start = next((index + 1 for index, step in enumerate(history.events) if step is last), 0)
    if not start or len(work.steps) > _MAX_STEPS or work.required != fresh.required:
        work, start = fresh, 0
    add_messages(work, session_messages(history, event, start), workspace)
    if history.events and not event.agent:
        history.cache[key] = work, history.events[-1]
    return work


def add_messages(work: Work, messages: Sequence[Message], workspace: Workspace) -> None:
    """With what each call changed on disk, where the workspace service saw that."""
    real: dict[str, list[Edit]] = {}
    budget = _MAX_FILES
    for call in (
        (call for message in reversed(messages) for call in message.calls) if workspace.on_disk else ()
    ):
        command = str(call.input.get("command", ""))
        # A stash only puts the change aside and brings it back.
        changes = None if "git stash" in command else workspace.changes(call.id)
        for change in changes.files if changes else ():
            if change.kind is not Kind.BUILD and kind_of(project_path(change.path, work.root)) != "none":
                budget -= 1
                edit = _as_edit(change, workspace, bool(_FROM_GIT.search(command)), with_text=budget > 0)
                real.setdefault(call.id, []).append(edit)
    work.extend(messages, real)


def is_normally_checked(work: Work, workspace: Workspace) -> bool:
    """By the session's earlier turns that changed code; without any, by whether the project has tests."""
    if _has_checks(work.turn):
        return True
    earlier = [
        _has_checks(turn) for turn in (each.steps for each in work.exchanges[:-1]) if edits_in(turn, "code")
    ]
    if earlier:
        return 2 * sum(earlier) >= len(earlier)
    return _has_checks(work.steps) or workspace.find(_TEST_FILES.split()) != ()


def _as_edit(change: Change, workspace: Workspace, from_git: bool, with_text: bool) -> Edit:
    old, new = (workspace.text(change.before), workspace.text(change.after)) if with_text else (None, None)
    if old is None or new is None:
        old = new = ""
    return Edit(change.path, old, new, whole=bool(new), removed=change.after is None, restored=from_git)


def _without_report(event: Event) -> Event:
    is_report = isinstance(event, ToolResult) and event.tool in AGENT_TOOLS
    return structs.replace(event, output="") if is_report else event


def _has_checks(steps: list[Step]) -> bool:
    return any(check.kind != "hook" for check in checks_in(steps))
