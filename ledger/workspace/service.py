"""The workspace that points are given, on a real disk."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from msgspec import structs

from jevk.kernel.config.site import Site
from jevk.kernel.events import Event, Prompt, SessionEnd, SessionStart, ToolEvent, ToolResult, TurnEnd
from jevk.kernel.support.secrets import redact
from jevk.kernel.workspace import (
    Changes,
    NoDisk,
    Ref,
    Saved,
    Survey,
    Target,
    Unsaved,
    Version,
    Workspace,
)
from jevk.ledger.workspace import interim, retention, survey
from jevk.ledger.workspace.cache import Cache
from jevk.ledger.workspace.contents import as_text
from jevk.ledger.workspace.copier import reason
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.owners import Owners, owners_of
from jevk.ledger.workspace.paths import read_file, root_of
from jevk.ledger.workspace.records import Call, Pending, Record, Records, key, load, names
from jevk.ledger.workspace.refs import Doomed
from jevk.ledger.workspace.snapshot import Scope, Snapshot
from jevk.ledger.workspace.store import SaveStore, unwritten

_LABEL_CHARS = 300

# What calls changed, where the disk had no room for their records. By the path of the pending save.
_unrecorded: Cache[Path, Changes] = Cache(8)

Schedule = Callable[[Callable[[], object]], None]


class DiskWorkspaces:
    def __init__(self, site: Site, in_background: Schedule) -> None:
        self._site, self._in_background = site, in_background

    def __call__(self, event: Event, dry_run: bool) -> Workspace:
        return DiskWorkspace(self._site, event, dry_run, self._in_background)


class DiskWorkspace:
    """Nothing is looked at until it is asked for, so a call that only reads pays nothing."""

    def __init__(self, site: Site, event: Event, dry_run: bool, in_background: Schedule) -> None:
        self._site, self._event, self._dry_run, self._in_background = site, event, dry_run, in_background

    @cached_property
    def on_disk(self) -> bool:
        return os.path.isdir(self._event.cwd)

    def at(self, cwd: str) -> Workspace:
        event = structs.replace(self._event, cwd=cwd)
        return DiskWorkspace(self._site, event, self._dry_run, self._in_background)

    def observe(self) -> None:
        event = self._event
        with suppress(OSError):
            if isinstance(event, ToolResult) and not event.running:  # A background command is still at work.
                self._end(f"{self._session}-{self._call}", event)
            elif isinstance(event, TurnEnd | SessionEnd):  # Not a prompt, which may come while a call runs.
                for name in names(self._records.pending):
                    if name.startswith(self._session):
                        self._end(name, None)
            if isinstance(event, SessionStart | Prompt) and self.on_disk:
                self._in_background(self._warm)

    def survey(self, targets: Sequence[Target]) -> Survey | None:
        with suppress(OSError):
            return survey.survey(targets, self._cwd, self._store, self._owners) if self.on_disk else None
        return None

    def unique_commits(self, refs: Sequence[Ref]) -> int | None:
        if not self.on_disk:
            return None
        try:
            store, total = self._store, 0
            for root, group in store.by_repository(refs, self._cwd).items():
                total += store.commits(root, self._owners).at_stake(
                    Doomed(store.disk.repository(root), group)
                )
            return total
        except (GitError, OSError):
            return None

    def save(
        self, verdict: str, targets: Sequence[Target] = (), refs: Sequence[Ref] = (), whole: bool = True
    ) -> Saved:
        if not self.on_disk:
            return NoDisk().save(verdict, targets, refs)
        event = self._event
        tool, label = (event.tool, self._label(event)) if isinstance(event, ToolEvent) else ("", "")
        call = Call(id=verdict, at=time.time_ns(), root=self._root, tool=tool, label=label, agent=event.agent)
        scope = Scope(self._cwd, self._root, tuple(targets), whole)
        name = f"{self._session}-{self._call or verdict}"
        try:
            saved = self._store.save(name, call, scope, refs)
        except OSError as error:
            named = [*(each.path for each in targets), *(each.name for each in refs)]
            return Saved(unsaved=tuple(Unsaved(each, reason(error)) for each in named))
        if not self._dry_run:
            # A build may slow git down. A timeout then would make the next save go without it.
            look = partial(self._copy, patient=True)
            self._in_background(interim.watch(self._session, self._records.pending / name, look).start)
        self._sweep(self._store)
        return saved

    def changes(self, call: str = "") -> Changes | None:
        wanted = key(call) if call else self._call
        if unrecorded := _unrecorded.get(self._records.pending / f"{self._session}-{wanted}"):
            return unrecorded
        step = next((each for each in reversed(list(self._owners.steps)) if each.call == wanted), None)
        if step is None or not wanted:
            return None
        record = self._records.get(step.record) if step.record else None
        return _changes(record) if record else Changes(save=step.save)

    def text(self, version: Version | None) -> str | None:
        return as_text(self._store.contents.read(version))

    def read(self, path: str) -> str | None:
        return as_text(read_file(os.path.join(self._cwd, path))) if self.on_disk else None

    def find(self, patterns: Sequence[str]) -> tuple[str, ...] | None:
        return survey.find(patterns, self._root, self._store) if self.on_disk else None

    def _end(self, name: str, result: ToolResult | None) -> None:
        """Turn a pending save into a record. With no result, the changes are not taken for the agent's."""
        path = self._records.pending / name
        pending = load(path, Pending) or unwritten.pop(path)
        if pending is None or (result is None and self._event.agent != pending.call.agent):
            return
        seen = interim.end(path)
        _unrecorded.pop(path)  # A host that gives no ids may repeat a call.
        if not (result and result.refused):
            store = SaveStore(self._site)
            record, step = store.compare(pending, self._owners, result is not None, seen)
            try:
                step.record = "" if record.is_empty else self._records.add(record)
                if result:
                    step.call, step.agent, step.save = self._call, result.agent, record.call.id
                    self._owners.add(step)
            except OSError:  # If the pending save is on disk, it stands in for the record.
                _unrecorded.put(path, _changes(record) if path.exists() else _without_copies(record))
                return
            self._sweep(store)
        path.unlink(missing_ok=True)

    def _copy(self, scope: Scope, patient: bool = False) -> Snapshot:
        """No call waits for this one."""
        store = SaveStore(self._site, patient=patient)
        snapshot = store.snapshot(scope)
        self._sweep(store)
        return snapshot

    def _warm(self) -> None:
        """Copy the user's work while the model thinks, so that the first call need not wait for that."""
        with suppress(OSError):
            self._copy(Scope(self._cwd, self._root, (), True))

    def _sweep(self, store: SaveStore) -> None:
        with suppress(OSError):
            if not self._dry_run and retention.is_due(self._site, store.objects.added):
                self._in_background(partial(retention.sweep, self._site))

    def _label(self, event: ToolEvent) -> str:
        words = (event.input.get(name) for name in ("command", "file_path", "notebook_path"))
        label = next((each for each in words if isinstance(each, str)), "")
        return redact(label[: _LABEL_CHARS * 10])[:_LABEL_CHARS] if self._site.keeps_subjects else ""

    @cached_property
    def _cwd(self) -> str:
        return os.path.realpath(self._event.cwd)

    @cached_property
    def _root(self) -> str:
        return root_of(self._cwd, self._site.env)

    @cached_property
    def _session(self) -> str:
        return key(self._event.host, self._event.session)

    @cached_property
    def _call(self) -> str:
        """What ties a result to its call. Not every host gives an id."""
        event = self._event
        if not isinstance(event, ToolEvent):
            return ""
        return key(event.id) if event.id else key(event.tool, repr(sorted(event.input.items())))

    @cached_property
    def _records(self) -> Records:
        return Records(self._site.home)

    @cached_property
    def _store(self) -> SaveStore:
        return SaveStore(self._site, self._dry_run)

    @property
    def _owners(self) -> Owners:
        return owners_of(self._records.sessions / self._session)


def _changes(record: Record) -> Changes:
    lost = {each.path for each in record.files if each.lost}
    staged = {each.path: each for each in record.staged if each.lost and each.path not in lost}
    files = {each.path: each for each in record.files} | staged
    return Changes(save=record.call.id, files=tuple(files.values()), refs=record.refs)


def _without_copies(record: Record) -> Changes:
    """With no list of the copies on disk, `jevk undo` cannot find them."""
    files = (
        structs.replace(each, before=each.before and structs.replace(each.before, digest=""))
        for each in record.files
    )
    return Changes(files=tuple(files))
