"""What turn.completion learns from the project: real changes, and whether its work is normally checked."""

from collections.abc import Iterable

from jevk.kernel.events import Call
from jevk.kernel.workspace import Kind, Workspace
from jevk.points._shared.turn.edits import Edit, kind_of, project_path
from jevk.points._shared.turn.work import Step, Work, checks_in, edits_in

_MAX_FILES = 200  # In one turn. Of any more, only the names are used.
_TEST_FILES = (
    "test_*",
    "*_test.*",
    "*.test.*",
    "*.spec.*",
    "*_spec.rb",
    "*Test.*",
    "*Tests.*",
    "tests/**",
    "test/**",
)


def real_changes(workspace: Workspace, calls: Iterable[Call], cwd: str) -> dict[str, list[Edit]]:
    """What these calls changed on disk, by call id, where the workspace service saw it."""
    found: dict[str, list[Edit]] = {}
    budget = _MAX_FILES
    for call in reversed(list(calls)) if workspace.on_disk else ():
        changes = workspace.changes(call.id)
        from_git = "git " in str(call.input.get("command"))
        for change in changes.files if changes else ():
            path = project_path(change.path, cwd)
            if change.kind is Kind.BUILD or kind_of(path) == "none":
                continue
            budget -= 1
            versions = (change.before, change.after) if budget > 0 else ()
            texts = [text for text in map(workspace.text, versions) if text is not None]
            old, new = texts if len(texts) == 2 else ("", "")
            edit = Edit(
                path,
                old,
                new,
                whole=bool(new),
                removed=change.after is None,
                restored=change.committed and from_git,
            )
            found.setdefault(call.id, []).append(edit)
    return found


def is_normally_checked(work: Work, workspace: Workspace) -> bool:
    """By the session's earlier turns that changed code; without any, by whether the project has tests."""
    if _has_checks(work.turn):
        return True
    earlier = [_has_checks(turn) for turn in work.turns[:-1] if edits_in(turn, "code")]
    if earlier:
        return 2 * sum(earlier) >= len(earlier)
    return _has_checks(work.steps) or workspace.find(_TEST_FILES) != ()


def _has_checks(steps: list[Step]) -> bool:
    return any(check.kind != "hook" for check in checks_in(steps))
