"""Plan and run the undo of a call. Nothing else in jevk leads to a write in a user's workspace."""

import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec import Struct, structs

from jevk.kernel.config.site import Site
from jevk.kernel.errors import StoreError
from jevk.kernel.workspace import Change, Ref, RefChange, Target, Version
from jevk.ledger.workspace import restore_files, staged
from jevk.ledger.workspace.compare import same
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.owners import owners_of
from jevk.ledger.workspace.paths import git_owner, is_folder, repository_of, upwards, within
from jevk.ledger.workspace.records import Call, Pending, Record, load
from jevk.ledger.workspace.repository import STASH, Repository
from jevk.ledger.workspace.restore_refs import is_back, move_back, short
from jevk.ledger.workspace.snapshot import Scope
from jevk.ledger.workspace.store import SaveStore
from jevk.ledger.workspace.walk import FOLDER


class Plan(Struct, kw_only=True):
    record: Record
    partial: bool  # Of some paths only.
    restore: dict[str, Version] = {}  # Each differs now from what it was before the call.
    remove: list[str] = []  # The call created them.
    kept: list[str] = []  # The call created them, and they stay.
    unsaved: list[str] = []  # There is no copy of them.
    newer: set[str] = set()  # They have changed again since the call.
    refs: list[RefChange] = []
    staged: list[Change] = []
    # These could be put back too, but were not asked for.
    unstaged: list[Change] = []
    interim: list[Change] = []

    def __bool__(self) -> bool:
        return bool(self.restore or self.remove or self.refs or self.staged)


class Undone(Struct):
    id: str  # Of the undo itself. Empty if the store had no room for it.
    failed: dict[str, str] = {}  # Why, by path or by the short name of a ref.
    refs: list[RefChange] = []  # As they were really moved.
    staged: list[Change] = []


class Undo:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.store = self._new_store()

    def plan(
        self,
        record: Record,
        paths: Sequence[str] = (),
        remove_created: bool = False,
        *,
        interim: bool = False,
        index: bool = False,
    ) -> Plan:
        """Git's index is written only if `index` says so, or if the call changed no file."""

        def choose(changes: Iterable[Change]) -> list[Change]:
            return [each for each in changes if not paths or any(within(each.path, top) for top in paths)]

        saved = {each.path: each.before for each in record.changes}
        by_path = {each.path: each for each in (*record.changes, *(record.interim if interim else ()))}
        chosen = choose(by_path.values())
        replaced = {git_owner(each.path) for each in chosen if each.before} - {""}
        plan = Plan(record=record, partial=bool(paths), interim=[] if interim else choose(record.interim))
        for change in chosen:
            now = self.store.current(change.path)
            if same(now, change.before):
                continue
            if change.before and change.restorable:
                plan.restore[change.path] = change.before
            elif change.before:
                plan.unsaved.append(change.path)
            # A `.git` must come back as a whole, and to undo an undo is to take back what it wrote.
            elif remove_created or record.call.undoes or git_owner(change.path) in replaced:
                plan.remove.append(change.path)
            else:
                plan.kept.append(change.path)
            known = (change.after, saved.get(change.path))  # The second: after an undo without `interim`.
            if now and now.digest != FOLDER and not any(same(now, each) for each in known):
                plan.newer.add(change.path)
        for change in choose(record.staged):
            if not change.restorable:
                plan.unsaved.append(change.path)
            elif not staged.is_back(self._holder(change.path), change):
                wanted = index or record.call.undoes or not record.changes
                (plan.staged if wanted else plan.unstaged).append(change)
        if not paths:
            plan.refs = [each for each in record.refs if not is_back(self._repository(each.repository), each)]
        return plan

    def run(self, plan: Plan) -> Undone:
        """It first saves all that it will replace."""
        done = Undone(os.urandom(6).hex())
        self._save(plan, done.id)
        store = self._new_store()
        for path in sorted(plan.remove, reverse=True):
            with self._noting_failure(path, done):
                restore_files.remove(path)
        # Git can give a file back only when its `.git` and its commits are there again.
        for from_git in (False, True):
            if from_git:
                self._unpack(plan.record)
            for path, version in sorted(plan.restore.items()):
                if bool(version.repository) == from_git:
                    with self._noting_failure(path, done):
                        restore_files.write(path, version, store.contents)
        self._check_out(plan, done)
        for path, version in sorted(plan.restore.items(), reverse=True):
            if version.digest == FOLDER:  # Last, since it may have been read-only.
                with self._noting_failure(path, done):
                    os.chmod(path, stat.S_IMODE(version.mode))
        for change in reversed(plan.refs):  # The oldest stash goes in first.
            with self._noting_failure(short(change.name), done):
                if not is_back(repository := self._repository(change.repository), change):
                    done.refs.append(move_back(repository, change, plan.record.call.id))
        for each in plan.staged:
            with self._noting_failure(each.path, done):
                done.staged.append(staged.put_back(self._holder(each.path), each, store.contents))
        self._record(plan, done)
        return done

    def _save(self, plan: Plan, name: str) -> None:
        undone, store = plan.record.call, self._new_store()
        label = f"jevk undo {undone.id}"
        call = Call(id=name, at=time.time_ns(), root=undone.root, tool="undo", label=label, undoes=undone.id)
        scope = Scope("/", undone.root, tuple(map(Target, _replaced(plan))), whole=False)
        refs = [Ref(each.name, each.repository) for each in plan.refs if each.name != STASH]
        # Even a store that cannot be written gives back a deleted file, since that replaces nothing.
        missing = {each.path for each in scope.targets if not os.path.lexists(each.path)}
        saved = store.save(name, call, scope, refs)
        if unsaved := [each for each in saved.unsaved if each.path not in missing]:
            with suppress(OSError):
                (store.records.pending / name).unlink()
            raise StoreError(
                f"Nothing was changed, since {unsaved[0].path} could not be saved first: {unsaved[0].why}.",
                "Move it aside, or name the other paths to restore.",
            )

    def _unpack(self, record: Record) -> None:
        """Only if git has pruned the commits. A failure shows when something needs them."""
        for root, pack in record.packs.items():
            repository = self._repository(root)
            with suppress(GitError, OSError):
                if not all(
                    repository.resolve(each.before) for each in record.refs if each.repository == root
                ):
                    with open(self.store.objects.path(pack), "rb") as file:
                        repository.git.text("unpack-objects", "-q", stdin=file.fileno())

    def _check_out(self, plan: Plan, done: Undone) -> None:
        """Of a large repository that was removed, only `.git` and the unsaved work were copied."""
        for root in plan.record.uncopied:
            if f"{root}/.git" in plan.restore and not plan.partial:
                with self._noting_failure(root, done):  # It writes only the files that are missing.
                    self._repository(root).git.text("checkout-index", "-a", "-q", ok=(0, 1, 128))

    def _record(self, plan: Plan, done: Undone) -> None:
        store = self._new_store()
        path = store.records.pending / done.id
        if pending := load(path, Pending):
            record, _ = store.compare(pending, owners_of(store.records.sessions / done.id), finished=True)
            changes = tuple(structs.replace(each, lost=each.path in plan.newer) for each in record.changes)
            call = structs.replace(record.call, partial=plan.partial or bool(done.failed))
            with suppress(OSError):  # The pending save then stands in for the record.
                refs, in_index = tuple(done.refs), tuple(done.staged)
                store.records.add(
                    structs.replace(record, call=call, changes=changes, refs=refs, staged=in_index)
                )
                path.unlink()
        else:
            done.id = ""

    @contextmanager
    def _noting_failure(self, name: str, done: Undone) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            in_store = within(str(error.filename), str(self.store.objects.folder))
            done.failed[name] = (
                "its copy is gone" if in_store else error.strerror or "it could not be written"
            )
        except GitError:
            done.failed[name] = "git could not give it back"

    def _repository(self, root: str) -> Repository:
        return self._new_store().disk.repository(root)

    def _holder(self, path: str) -> Repository:
        return self._repository(repository_of(os.path.dirname(path)) or os.path.dirname(path))

    def _new_store(self) -> SaveStore:
        """A store remembers what it has seen of the disk, and an undo changes that."""
        return SaveStore(self._site, patient=True)


def _replaced(plan: Plan) -> list[str]:
    """The files that it writes or removes, and whatever stands where one of them needs a folder."""
    paths = {path for path in plan.remove if not is_folder(path)}
    paths |= {
        path for path, version in plan.restore.items() if version.digest != FOLDER or not is_folder(path)
    }
    folders = {folder for parent in set(map(os.path.dirname, plan.restore)) for folder in upwards(parent)}
    blocking = {folder for folder in folders if os.path.lexists(folder) and not is_folder(folder)}
    return sorted(path for path in paths | blocking if blocking.isdisjoint(upwards(os.path.dirname(path))))
