"""The life of a save: it is taken before a call, and becomes a record of changes after it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from jevk.kernel.config.site import Site
from jevk.kernel.support.files import write_atomically
from jevk.kernel.workspace import Ref, RefChange, Saved, Unsaved, Version
from jevk.ledger.workspace import refs as git_refs
from jevk.ledger.workspace.attribution import Attribution
from jevk.ledger.workspace.compare import Comparison
from jevk.ledger.workspace.contents import Contents, added, squeezed, survives
from jevk.ledger.workspace.copier import TOO_LARGE, Copier, reason
from jevk.ledger.workspace.disk import Disk
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.objects import Objects
from jevk.ledger.workspace.owners import Owners, Step
from jevk.ledger.workspace.paths import read_file, repository_of, resolve
from jevk.ledger.workspace.records import Call, Pending, Record, Records, encode
from jevk.ledger.workspace.repository import Refs, Repository
from jevk.ledger.workspace.snapshot import Scope, Snapshot, take

_MAX_STASHED_FILES = 50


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
        return Saved(unsaved=tuple(unsaved), skipped=skipped)

    def _save_refs(self, pending: Pending, repository: Repository, refs: Sequence[Ref]) -> str:
        """Why they are not saved, or nothing."""
        try:
            doomed, known = git_refs.Doomed(repository, refs), repository.refs()
            named = {name: tip for name, tip in doomed.tips.items() if name.startswith("refs/")}
            pending.refs[repository.root] = Refs(known.tips | named, known.stashes)
            pack = (
                None
                if self._dry_run
                else doomed.pack(self.objects, self._settings.file_megabytes * 1_000_000)
            )
        except GitError as error:
            return str(error)
        except OSError as error:
            return reason(error)
        if pack:
            pending.packs[repository.root] = pack
        return TOO_LARGE if pack == "" else ""

    def compare(self, pending: Pending, owners: Owners, finished: bool) -> tuple[Record, Step]:
        """What has changed since the save, and what that says of whose work the files hold."""
        comparison = Comparison(pending, self.disk, self._copier())
        if comparison.found and (pending.scope.whole or not finished):
            comparison.leave_to(self.records.since(pending.call.at), finished)
        attribution = Attribution(pending, comparison, owners, self.contents, self.disk)
        refs, packs = self._ref_changes(pending)
        record = Record(
            call=pending.call,
            changes=tuple(attribution.changes),
            refs=tuple(refs),
            packs=packs,
            uncopied=tuple(pending.snapshot.uncopied),
            finished=finished,
        )
        return record, attribution.step

    def _ref_changes(self, pending: Pending) -> tuple[list[RefChange], dict[str, str]]:
        changes, packs = [], {}
        for root, before in pending.refs.items():
            repository = self.disk.repository(root)
            with suppress(GitError, OSError):
                found = git_refs.ref_changes(repository, before, partial(self.stash_is_in_files, repository))
                if found:  # Another call that ran at the same time may have recorded them.
                    theirs = {ref for other in self.records.since(pending.call.at) for ref in other.refs}
                    found = [ref for ref in found if ref not in theirs]
                changes += found
                pack = pending.packs.get(root) if found else None
                if not pack and not self._dry_run and (tips := [ref.before for ref in found if ref.commits]):
                    limit = self._settings.file_megabytes * 1_000_000
                    pack = git_refs.pack(repository, tips, [*repository.tips().values()], self.objects, limit)
                packs.update({root: pack} if pack else {})
        return changes, packs

    def stash_is_in_files(self, repository: Repository, stash: str) -> bool:
        def is_there(path: str, base: Version | None, stashed: Version) -> bool:
            now, data = read_file(path), self.contents.read(stashed)
            if now is None or data is None:
                return False
            lines = added(data, self.contents.read(base) or b"")
            return now == data or (bool(lines) and survives(lines, [squeezed(now)]))

        with suppress(GitError):
            files = repository.stashed(stash)
            return len(files) <= _MAX_STASHED_FILES and all(
                is_there(path, *pair) for path, pair in files.items()
            )
        return False

    @staticmethod
    def by_repository(refs: Sequence[Ref], cwd: str) -> dict[str, list[Ref]]:
        groups = defaultdict(list)
        for ref in refs:
            if "\0" not in ref.folder and (root := repository_of(resolve(ref.folder, cwd, True))):
                groups[root].append(ref)
        return groups

    def _copier(self) -> Copier:
        return Copier(self.objects, self._settings)
