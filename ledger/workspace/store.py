"""The life of a save: it is taken before a call, and becomes a record of changes after it."""

import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from jevk.kernel.config.site import Site
from jevk.kernel.support.files import write_atomically
from jevk.kernel.workspace import Change, Ref, RefChange, Saved, Unsaved, Version
from jevk.ledger.workspace import interim, staged
from jevk.ledger.workspace.attribution import Attribution
from jevk.ledger.workspace.cache import Cache
from jevk.ledger.workspace.compare import Comparison
from jevk.ledger.workspace.contents import Contents
from jevk.ledger.workspace.copier import TOO_LARGE, Copier, reason
from jevk.ledger.workspace.disk import Disk
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.objects import Objects, signature
from jevk.ledger.workspace.owners import Owners, Step
from jevk.ledger.workspace.paths import lstat, repository_of, resolve
from jevk.ledger.workspace.records import Call, Pending, Record, Records, encode
from jevk.ledger.workspace.refs import Commits, Doomed, pack
from jevk.ledger.workspace.repository import Refs, Repository
from jevk.ledger.workspace.snapshot import Scope, Snapshot, take
from jevk.ledger.workspace.walk import FOLDER

# Saves that the disk had no room for. What their calls destroy can still be told.
unwritten: Cache[Path, Pending] = Cache(8)


class SaveStore:
    """It lives for one event, or one command."""

    def __init__(self, site: Site, dry_run: bool = False, patient: bool = False) -> None:
        self.records = Records(site.home)
        self.objects = Objects(self.records.objects, dry_run)
        self.disk = Disk(site.env, resolve(str(site.home.state), "/", True), patient)
        self.contents = Contents(self.objects, self.disk)
        self._settings = site.config.undo
        self._dry_run = dry_run

    def snapshot(self, scope: Scope) -> Snapshot:
        return take(scope, self.disk, self._copier())

    def save(self, name: str, call: Call, scope: Scope, refs: Sequence[Ref] = ()) -> Saved:
        pending = Pending(call=call, scope=scope, snapshot=self.snapshot(scope))
        for root in pending.snapshot.heads:
            if scope.whole or root in pending.snapshot.places:
                with suppress(GitError):
                    pending.refs[root] = self.disk.repository(root).refs()
        unsaved = [*pending.snapshot.unsaved(named=True)]
        for root, group in self.by_repository(refs, scope.cwd).items():
            why = self._save_refs(pending, self.disk.repository(root), group)
            unsaved += [Unsaved(ref.name, why) for ref in group if why]
        skipped = pending.snapshot.unsaved(named=False)
        try:
            if not self._dry_run:
                write_atomically(self.records.pending / name, data := encode(pending))
                self.objects.added += len(data)
        except OSError as error:  # Without the list, no copy can be found again.
            named = [*(each.path for each in scope.targets), *(each.name for each in refs)]
            unsaved = [Unsaved(each, reason(error)) for each in named]
            skipped = (Unsaved(scope.root, reason(error)),) if scope.whole else ()
            unwritten.put(self.records.pending / name, pending)
        return Saved(unsaved=tuple(unsaved), skipped=skipped)

    def _save_refs(self, pending: Pending, repository: Repository, refs: Sequence[Ref]) -> str:
        """Why they are not saved, or nothing."""
        try:
            doomed, known = Doomed(repository, refs), repository.refs()
            named = {name: tip for name, tip in doomed.tips.items() if name.startswith("refs/")}
            pending.refs[repository.root] = Refs(known.tips | named, known.stashes)
            copy = self._pack(repository, [*doomed.tips.values(), *doomed.stashes], doomed.kept)
        except GitError as error:
            return str(error)
        except OSError as error:
            return reason(error)
        if copy:
            pending.packs[repository.root] = copy
        return TOO_LARGE if copy == "" else ""

    def compare(
        self, pending: Pending, owners: Owners, finished: bool, seen: interim.Seen | None = None
    ) -> tuple[Record, Step]:
        """What has changed since the save, and what that says of whose work the files hold."""
        comparison = Comparison(pending, self.disk, self._copier())
        if comparison.found and (pending.scope.whole or not finished):
            comparison.leave_to(self.records.since(pending.call.at), finished)
        attribution = Attribution(pending, comparison, owners, self.contents, self.disk)
        refs, packs = self._ref_changes(pending, owners)
        record = Record(
            call=pending.call,
            changes=tuple(attribution.changes),
            refs=tuple(refs),
            staged=tuple(self._dropped_from_index(comparison, owners)),
            interim=tuple(interim.changes(seen or {}, self.current)),
            packs=packs,
            uncopied=tuple(pending.snapshot.uncopied),
            finished=finished,
        )
        return record, attribution.step

    def current(self, path: str) -> Version | None:
        """What is at the path now. No copy is made."""
        try:
            status = lstat(path)
            if status is None or not self.disk.is_direct(path):
                return None
            if stat.S_ISDIR(status.st_mode):
                return Version(FOLDER, status.st_mode)
            return Version(self.objects.digest(path, signature(status)), status.st_mode, status.st_size)
        except OSError:
            return Version("", stat.S_IFREG)

    def commits(self, root: str, owners: Owners) -> Commits:
        return Commits(self.disk.repository(root), owners, self.objects, self.contents)

    def _dropped_from_index(self, comparison: Comparison, owners: Owners) -> Iterator[Change]:
        before, after = comparison.before, comparison.after
        for root in {each.repository for each in before.staged.values()}:
            with suppress(GitError):
                yield from staged.dropped(self.disk.repository(root), before, after, owners, self.contents)

    def _ref_changes(self, pending: Pending, owners: Owners) -> tuple[list[RefChange], dict[str, str]]:
        changes, packs = [], {}
        for root, before in pending.refs.items():
            with suppress(GitError, OSError):
                if not (found := self.commits(root, owners).changes(before)):
                    continue
                # Another call that ran at the same time may have recorded them.
                theirs = {ref for other in self.records.since(pending.call.at) for ref in other.refs}
                changes += [ref for ref in found if ref not in theirs]
                repository, lost = self.disk.repository(root), [ref.before for ref in found if ref.commits]
                if copy := pending.packs.get(root) or self._pack(
                    repository, lost, [*repository.tips().values()]
                ):
                    packs[root] = copy
        return changes, packs

    def _pack(self, repository: Repository, tips: Sequence[str], kept: Sequence[str]) -> str | None:
        limit = self._settings.file_megabytes * 1_000_000
        return None if self._dry_run else pack(repository, tips, kept, self.objects, limit)

    @staticmethod
    def by_repository(refs: Sequence[Ref], cwd: str) -> dict[str, list[Ref]]:
        groups = defaultdict(list)
        for ref in refs:
            if "\0" not in ref.folder and (root := repository_of(resolve(ref.folder, cwd, True))):
                groups[root].append(ref)
        return groups

    def _copier(self) -> Copier:
        return Copier(self.objects, self._settings)
