"""The calls that can be undone, newest first."""

import heapq
from collections.abc import Iterator, Mapping

from msgspec import Struct

from jevk.kernel.config.site import Site
from jevk.kernel.errors import InputError, NotStored
from jevk.ledger.workspace.owners import owners_of
from jevk.ledger.workspace.paths import is_wide, repository_of, root_of, within
from jevk.ledger.workspace.records import Pending, Record, Records, load, names
from jevk.ledger.workspace.store import SaveStore

_MAX_PENDING = 10  # Each costs a scan.


class Past(Struct, frozen=True):
    record: Record
    undone: bool

    @property
    def is_listed(self) -> bool:
        record = self.record
        return bool(record.destroyed or record.refs or record.staged or record.interim or record.call.undoes)

    @property
    def is_default(self) -> bool:
        """Would `jevk undo` with no id take it?"""
        record = self.record
        if self.undone:
            return False
        if record.call.undoes:  # Another `jevk undo` steps further back, unless this one replaced newer work.
            return record.finished and any(each.lost for each in record.changes)
        if record.finished and any(each.lost for each in record.staged):
            return True
        if not record.finished:
            # The call may have been refused, and then the changes are the user's own edits.
            return any(each.lost or not each.after for each in record.destroyed) or bool(record.refs)
        return bool(record.destroyed) or any(not each.after or each.commits for each in record.refs)


def calls_in(site: Site, cwd: str) -> Iterator[Past]:
    """Those that ran in this workspace, or changed files in it."""
    here, records = root_of(cwd, site.env), Records(site.home)
    waiting = [each for each in _pending(records) if _is_same(each[1].call.root, here, site.env)]
    unfinished = (_compare(site, name, pending) for name, pending in waiting[:_MAX_PENDING])
    undone: set[str] = set()
    for record in heapq.merge(unfinished, records.newest(), key=lambda each: -each.call.at):
        call = record.call
        if call.undoes and record.finished and not call.partial and call.id not in undone:
            undone.add(call.undoes)
        reaches = not is_wide(here, site.env) and any(within(each.path, here) for each in record.all_changes)
        if not record.is_empty and (reaches or _is_same(call.root, here, site.env)):
            yield Past(record, call.id in undone)


def find_call(site: Site, prefix: str) -> Record:
    """By the start of its id, in any workspace."""
    records = Records(site.home)
    found = [name for name in names(records.calls) if name.partition("-")[2].startswith(prefix)]
    waiting = [each for each in _pending(records) if each[1].call.id.startswith(prefix)]
    if len({name.partition("-")[2] for name in found} | {each.call.id for _, each in waiting}) > 1:
        raise InputError(f"More than one call has an id that starts with {prefix}.", "Give more of the id.")
    record = records.get(found[0]) if found else _compare(site, *waiting[0]) if waiting else None
    if record is None:
        raise NotStored(
            f"No changes are saved under {prefix}: the call changed nothing, or its save has expired.",
            "See `jevk undo --list`.",
        )
    return record


def _is_same(root: str, here: str, env: Mapping[str, str]) -> bool:
    """A folder that is no repository has no fixed root: the agent may have been above or below it."""
    if root == here:
        return True
    if within(here, root):
        return not is_wide(root, env) and repository_of(here) != here
    return within(root, here) and not is_wide(here, env) and repository_of(root) != root


def _pending(records: Records) -> list[tuple[str, Pending]]:
    found = ((name, load(records.pending / name, Pending)) for name in names(records.pending))
    return sorted(((name, each) for name, each in found if each), key=lambda item: -item[1].call.at)


def _compare(site: Site, name: str, pending: Pending) -> Record:
    """With the disk as it is now. The save stays pending, as its call may still be running."""
    store = SaveStore(site, dry_run=True, patient=True)
    owners = owners_of(store.records.sessions / name.partition("-")[0])
    return store.compare(pending, owners, finished=False)[0]
