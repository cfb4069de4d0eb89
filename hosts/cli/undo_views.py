"""What `jevk undo` prints: lists of calls, plans and diffs."""

import difflib
import os
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jevk.kernel.support.text import counted, one_line
from jevk.kernel.workspace import Change, RefChange
from jevk.ledger.workspace.contents import as_text
from jevk.ledger.workspace.history import Past
from jevk.ledger.workspace.paths import git_owner, read_file, within
from jevk.ledger.workspace.records import Record, is_folder_change
from jevk.ledger.workspace.restore_refs import short
from jevk.ledger.workspace.undo import Plan, Undo, Undone

_IN_LIST, _IN_PLAN = 3, 20  # How many files of one kind are named.


class View:
    """One call, with paths relative to the folder that the user is in."""

    def __init__(self, record: Record, cwd: str) -> None:
        self._record, self._cwd = record, cwd
        self._folders = {each.path for each in record.changes if is_folder_change(each)}

    def heading(self) -> str:
        call = self._record.call
        title = call.label if call.tool in ("Bash", "undo") else f"{call.tool} {self._name(call.label)}"
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(call.at / 1e9))
        return f"{call.id}  {when}  {one_line(_text(title.strip() or call.tool), 70)}"

    def listed(self, undone: bool) -> Iterator[str]:
        record = self._record
        lost = any(each.lost for each in record.all_changes)
        marks = {"your work": lost, "undone": undone, "no result": not record.finished}
        yield self.heading() + "".join(f"  [{mark}]" for mark, applies in marks.items() if applies)
        groups = {
            action: [each for each in record.changes if _action(each) == action]
            for action in ("deleted", "overwritten", "created")
        } | {"staged content replaced": [*record.staged], "changed while it waited or ran": [*record.interim]}
        for title, changes in groups.items():
            if names := self._few(changes):
                yield f"    {title}: {names}"
        for ref in record.refs:
            yield f"    {'made' if not ref.before else 'moved' if ref.after else 'dropped'}: {_ref(ref)}"

    def planned(self, plan: Plan) -> Iterator[str]:
        if not self._record.finished:
            yield "No result came for this call, so some of these changes may not be its own."
        newer = set(self._names(plan.newer))
        for verb, paths in (("restore", plan.restore), ("remove", plan.remove), ("no copy", plan.unsaved)):
            names = sorted(self._names(paths), key=lambda name: name not in newer)
            for name in names[:_IN_PLAN]:
                warned = name in newer and paths is not plan.unsaved
                yield f"  {verb:8} {name}{'  (changed since; saved first)' if warned else ''}"
            if len(names) > _IN_PLAN:
                yield f"  {verb:8} and {len(names) - _IN_PLAN:,} more"
        for ref in plan.refs:
            yield f"  {'restore' if ref.before else 'remove':8} {_ref(ref)}"
        for name in self._names(each.path for each in plan.staged)[:_IN_PLAN]:
            yield f"  {'restore':8} {name}  (what was staged; see git diff --cached)"
        again = f"jevk undo {self._record.call.id}"
        if left := self._few(plan.unstaged):
            yield f"Git's index held other content for {left}. To stage it again: {again} --staged"
        if left := self._few(plan.interim):
            yield f"Changed while the call waited or ran: {left}. If the edits were yours: {again} --interim"

    def finished(self, plan: Plan, done: Undone) -> Iterator[str]:
        for name, why in list(done.failed.items())[:_IN_PLAN]:
            yield f"Not restored: {self._name(name)}: {why}."
        for ref in done.refs:
            if all(ref.name != each.name for each in plan.refs):
                yield f"The branch has moved on or is in use, so its old commits are on {short(ref.name)}."
        paths = (*plan.restore, *plan.remove, *(each.path for each in done.staged))
        files = counted(len(self._names(path for path in paths if path not in done.failed)), "file")
        refs = f" and {counted(len(done.refs), 'ref')}" if done.refs else ""
        yield f"Restored {files}{refs}." + (f" To take this back: jevk undo {done.id}" if done.id else "")
        if created := len(self._names(plan.kept)):
            command = f"jevk undo {self._record.call.id} --remove-created"
            yield f"Kept {counted(created, 'file')} that the call created. To remove: {command}"

    def diff(self, undo: Undo, plan: Plan) -> Iterator[str]:
        """From the files as they are now to what the undo would leave."""
        for path in sorted({*plan.restore, *plan.remove} - self._folders):
            if git_owner(f"{path}/"):
                continue
            name, now, wanted = self._name(path), undo.store.current(path), plan.restore.get(path)
            old, new = as_text(_content(path) if now else b""), as_text(undo.store.contents.read(wanted))
            if old is None or new is None:
                yield f"Binary or large file {name} differs"
            elif old == new:
                yield f"The mode of {name} differs" if now and wanted else f"Empty file {name} differs"
            else:
                ends = f"a/{name}" if now else "/dev/null", f"b/{name}" if wanted else "/dev/null"
                for line in difflib.unified_diff(_lines(old), _lines(new), *ends):
                    yield line[:-1] if line.endswith("\n") else f"{line}\n\\ No newline at end of file"
        yield from (f"No copy of {name}" for name in self._names(plan.unsaved))
        yield from (f"Would {'restore' if ref.before else 'remove'} {_ref(ref)}" for ref in plan.refs)
        yield from (f"Would stage the earlier {self._name(each.path)}" for each in plan.staged)

    def _few(self, changes: Iterable[Change]) -> str:
        names = self._names(each.path for each in changes)
        more = f" and {len(names) - _IN_LIST:,} more" if len(names) > _IN_LIST else ""
        return ", ".join(names[:_IN_LIST]) + more

    def _names(self, paths: Iterable[str]) -> list[str]:
        """Files only. All that is inside a `.git` counts as one."""
        files = (path for path in paths if path not in self._folders)
        return list(
            dict.fromkeys(self._name(f"{root}/.git" if (root := git_owner(path)) else path) for path in files)
        )

    def _name(self, path: str) -> str:
        return _text(os.path.relpath(path, self._cwd) if within(path, self._cwd) else path).replace(
            "\n", "\\n"
        )


def as_data(past: Past) -> dict[str, Any]:
    record, call = past.record, past.record.call
    return {
        "id": call.id,
        "at": round(call.at / 1e9, 3),
        "workspace": _text(call.root),
        "tool": call.tool,
        "call": _text(call.label),
        "finished": record.finished,
        "undone": past.undone,
        "files": [
            {
                "path": _text(each.path),
                "change": _action(each),
                "held": each.kind if each.before else None,
                "lost": each.lost,
                "restorable": each.restorable,
            }
            for each in record.files
        ],
        "staged": [_text(each.path) for each in record.staged],
        "interim": [_text(each.path) for each in record.interim],
        "refs": [
            {"name": _text(each.name), "before": each.before, "after": each.after, "commits": each.commits}
            for each in record.refs
        ],
    }


def _action(change: Change) -> str:
    return "created" if not change.before else "overwritten" if change.after else "deleted"


def _ref(ref: RefChange) -> str:
    kind = "branch " if ref.name.startswith("refs/heads/") else ""
    return _text(f"{kind}{short(ref.name)} ({ref.message or (ref.before or ref.after)[:12]})")


def _content(path: str) -> bytes | None:
    return os.fsencode(Path(path).readlink()) if Path(path).is_symlink() else read_file(path)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _text(name: str) -> str:
    """A file's name need not be UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
