"""The only code that touches hosts' files: plan the changes from a host's pieces, then make all or none."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from jevk.hosts.adapters._shared.rows import blocks
from jevk.hosts.install import merge
from jevk.hosts.install.entries import LAUNCHER_MARK
from jevk.hosts.install.receipts import Backups, Receipt, Receipts, digest
from jevk.kernel.errors import ConfigError, JevkError
from jevk.kernel.host import Host
from jevk.kernel.installation import File, Piece, Setting, Target
from jevk.kernel.support.editing.document import Document
from jevk.kernel.support.files import read_if_present, write_atomically


class Change(Struct, frozen=True, kw_only=True):
    """One file. None stands for no file."""

    path: Path
    before: bytes | None
    after: bytes | None
    original: bytes | None  # Without anything of ours.
    whole: bool = False
    executable: bool = False
    moved_to: Path | None = None  # Where someone else's file is kept while ours takes its place.

    @property
    def needed(self) -> bool:
        return self.before != self.after


class Installer:
    """One host in one scope."""

    def __init__(self, host: Host, target: Target, backups: Backups) -> None:
        self.host = host
        self.target = target
        self._backups = backups
        # Two scopes can have entries in one file, and neither may undo those of the other.
        self._owner = f"{host.name} in {target.project}" if target.project else host.name

    def plan(self, installing: bool) -> list[Change]:
        """Every file concerned, whether or not it needs changing."""
        receipts = {Path(it.path): it for it in self._backups.receipts().files if it.owner == self._owner}
        files: dict[Path, list[Piece]] = {}
        for piece in self.host.pieces(self.target):
            files.setdefault(piece.path, []).append(piece)
        folders = {path.parent for path in files}
        for path, receipt in receipts.items():  # Files that only an earlier release had.
            if receipt.whole and path.parent in folders:
                files.setdefault(path, [])
        return [self._change(path, pieces, receipts.get(path), installing) for path, pieces in files.items()]

    def installed(self) -> bool:
        """A file that does not parse counts only if it mentions jevk."""
        try:
            return self._mentions(b"jevk") and any(change.needed for change in self.plan(installing=False))
        except JevkError:
            return True

    def stale_matchers(self) -> list[str]:
        """The events whose installed hook has another matcher than the points now need."""
        stale = []
        for piece in self.host.pieces(self.target):
            if isinstance(piece, Setting) and piece.member and isinstance(piece.value, dict):
                groups = Document.read(piece.path, piece.trailing_commas).get(piece.keys)
                ours = (group for group in blocks(groups) if LAUNCHER_MARK in repr(group))
                if any(group.get("matcher") != piece.value.get("matcher") for group in ours):
                    stale.append(piece.keys[-1])
        return stale

    def has_hooks(self) -> bool:
        """Did `jevk install` put a hook or a bundle here?"""
        return self._mentions(LAUNCHER_MARK.encode())

    def has_plugin(self) -> bool:
        """Is the native plugin enabled, in JSON as Claude Code has it or in TOML as Codex does?"""
        return self._mentions(rb'"jevk@[\w.-]+"(?::|\]\s+enabled *=) *true')

    def apply(self, installing: bool) -> list[Change]:
        """Plan again first, as the host may have saved its settings while the user read the diff."""
        with self._backups.locked(), ExitStack() as undo:
            changes = [change for change in self.plan(installing) if change.needed]
            receipts = self._backups.receipts()
            for change in changes:
                if change.before is not None:
                    self._backups.keep(change.path, change.before)
                missing = [folder for folder in change.path.resolve().parents if not folder.exists()]
                receipts.folders += map(str, missing)
                undo.callback(_remove_empty, missing)
                _apply(change, undo)
            self._record(receipts, changes, installing)
            undo.pop_all()
        return changes

    def _mentions(self, pattern: bytes) -> bool:
        try:
            paths = {piece.path for piece in self.host.pieces(self.target)}
            return any(re.search(pattern, read_if_present(path) or b"") for path in paths)
        except (JevkError, OSError):
            return False

    def _change(
        self, path: Path, pieces: Sequence[Piece], receipt: Receipt | None, installing: bool
    ) -> Change:
        before = read_if_present(path)
        backup = self._backups.fetch(receipt.original) if receipt and receipt.original else None
        if receipt and receipt.original and backup is None:
            receipt = None
        untouched = bool(receipt and before is not None and digest(before) == receipt.written)
        found = Change(path=path, before=before, after=before, original=backup if untouched else before)
        if settings := [piece for piece in pieces if isinstance(piece, Setting)]:
            change = _settings_change(found, settings, backup, receipt, installing)
        else:
            file = next((piece for piece in pieces if isinstance(piece, File)), None)
            change = _file_change(found, file, installing)
        return change if installing else replace(change, after=change.original)

    def _record(self, receipts: Receipts, changes: Sequence[Change], installing: bool) -> None:
        changed = {str(change.path): change for change in changes}
        old = {it.path: it for it in receipts.files if it.owner == self._owner and it.path in changed}
        receipts.files = [it for it in receipts.files if it not in old.values()]
        if installing:
            receipts.files += self._receipts(changes)
        else:
            receipts.files = [
                _without(it, old[it.path], changed[it.path]) if it.path in old else it
                for it in receipts.files
            ]
        above = {folder for change in changes for folder in change.path.resolve().parents}
        _remove_empty(above.intersection(map(Path, receipts.folders)))
        receipts.folders = sorted(set(filter(os.path.isdir, receipts.folders)))
        self._backups.save(receipts)

    def _receipts(self, changes: Sequence[Change]) -> Iterator[Receipt]:
        for change in changes:
            if change.after is not None and change.after != change.original:
                kept = "" if change.original is None else self._backups.keep(change.path, change.original)
                yield Receipt(self._owner, str(change.path), digest(change.after), kept, change.whole)


def _without(later: Receipt, removed: Receipt, change: Change) -> Receipt:
    """If another install was made on top of the one being removed, it takes over that one's original."""
    if not later.original.startswith(removed.written):
        return later
    untouched = later.written == digest(change.before or b"")
    written = digest(change.after or b"") if untouched else later.written
    return replace(later, original=removed.original, written=written)


def _settings_change(
    found: Change,
    settings: Sequence[Setting],
    backup: bytes | None,
    receipt: Receipt | None,
    installing: bool,
) -> Change:
    def opened(content: bytes | None) -> Document:
        return Document(found.path, content or b"", any(setting.trailing_commas for setting in settings))

    document = opened(found.original)
    # An entry for jevk that the user wrote before installing is part of the original.
    theirs = (
        found.original == backup
        if receipt
        else installing and not merge.has_installed_entries(document, settings)
    )
    if not theirs and merge.has_entries(document, settings):
        merge.remove(document, settings, opened(backup))
        emptied = receipt and not receipt.original and document.content.strip() in (b"", b"{}", b"[]")
        found = replace(found, original=None if emptied else document.content)
    if installing:
        merge.add(document := opened(found.before), settings, opened(backup))
    return replace(found, after=document.content)


def _file_change(found: Change, file: File | None, installing: bool) -> Change:
    found = replace(found, whole=True)
    if file is None:
        return replace(found, after=found.original)
    ours = replace(found, after=file.text.encode(), original=None, executable=file.executable)
    already_moved = bool(file.displaces and os.path.lexists(file.displaces))
    if found.original is None or _is_ours(file, found.original):
        return replace(ours, moved_to=file.displaces) if already_moved and not installing else ours
    if not installing:
        return found
    if file.displaces and not already_moved:
        return replace(ours, before=None, moved_to=file.displaces)
    raise ConfigError(f"{file.path} is there already, and is not jevk's.", "Move it, and try again.")


def _is_ours(file: File, content: bytes) -> bool:
    heading = next((line for line in file.text.splitlines() if "jevk" in line), file.text)
    named = file.path.name.startswith("jevk") or file.path.parent.name.startswith("jevk")
    return heading.encode() in content or (named and not file.displaces)


def _apply(change: Change, undo: ExitStack) -> None:
    if change.moved_to and change.after is not None:
        undo.callback(change.path.rename(change.moved_to).rename, change.path)
    mode = _mode(change)
    _write(change.path, change.after, mode)
    undo.callback(_write, change.path, change.before, mode)
    if change.moved_to and change.after is None:
        undo.callback(change.moved_to.rename(change.path).rename, change.moved_to)


def _mode(change: Change) -> int:
    if change.before is None:
        return 0o755 if change.executable else 0o600
    mode = stat.S_IMODE(change.path.stat().st_mode)
    if not mode & stat.S_IWUSR:
        raise ConfigError(f"{change.path} is read-only.", "Nothing was changed. Make it writable first.")
    return mode


def _write(path: Path, content: bytes | None, mode: int) -> None:
    if content is None:
        path.resolve().unlink()
        return
    owner = path.stat() if path.exists() else None
    write_atomically(path, content, mode)
    if owner:
        with suppress(PermissionError):
            os.chown(path, owner.st_uid, owner.st_gid)


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
