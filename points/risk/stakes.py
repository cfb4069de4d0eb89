"""Turn a local loss into the files and refs that the workspace can look at and save."""

# These paths are text until a disk is known to be there, and pathlib would add nothing.
# ruff: noqa: PTH111

import os
import posixpath
from fnmatch import fnmatchcase

from jevk.kernel.workspace import Ref, Saved, Status, Target, Workspace
from jevk.points.risk.readers import Loss, Reading
from jevk.points.risk.readers.access import only_reads
from jevk.points.risk.readers.paths import begins

OVERWRITES = ("overwrite", "write", "settings", "input")
_OF_REFS = ("stash", "branch", "moved-branch")
_GLOB = frozenset("*?[")


class Stakes:
    """The paths of one call. With a disk, links to folders are resolved, as the workspace resolves them."""

    def __init__(self, workspace: Workspace, cwd: str) -> None:
        self._workspace = workspace
        self.cwd = os.path.realpath(cwd) if workspace.on_disk else cwd.replace("\\", "/") or "/"

    def absolute(self, path: str, folder: str = "") -> str:
        path = posixpath.normpath(
            posixpath.join(folder or self.cwd, os.path.expanduser(path.replace("\0", "")))
        )
        parent, name = posixpath.split(path)
        return posixpath.join(os.path.realpath(parent), name) if self._workspace.on_disk else path

    def relative(self, path: str) -> str:
        """The path from `cwd` if it lies below it, and else as it is."""
        return path.removeprefix(self.cwd.rstrip("/") + "/")

    def targets(self, loss: Loss) -> list[Target]:
        """The files that a loss takes. A path with an unknown variable is left out."""
        only: tuple[Status, ...] = ()
        paths = loss.targets
        if loss.kind in _OF_REFS or loss.stashed:
            return []
        if loss.kind in ("changes", "commits"):
            only, paths = ("tracked",), (loss.kind == "changes" and paths) or (loss.repository,)
        elif loss.kind == "untracked":
            only = ("untracked", "ignored") if loss.ignored else ("untracked",)
            paths = paths or (loss.repository,)
        return [self._target(path, only, loss.kind in OVERWRITES) for path in paths if "$" not in path]

    def refs(self, loss: Loss) -> list[Ref]:
        if loss.kind == "commits" and loss.revision:
            return [Ref("HEAD", self.absolute(loss.repository), loss.revision)]
        names = (loss.targets or ("stash",) * (loss.kind == "stash")) if loss.kind in _OF_REFS else ()
        return [Ref(name, self.absolute(loss.repository), loss.revision) for name in names if "$" not in name]

    def save(self, verdict: str, reading: Reading) -> Saved:
        """Save what the call names. Where nobody can tell what it writes, save the whole workspace too."""
        local = [loss for loss in reading.losses if loss.local]
        targets = [target for loss in local for target in self.targets(loss)]
        paths = (*reading.paths, *self._visited(reading))
        written = [self._target(path, (), True) for path in paths if "$" not in path]
        # The workspace itself as a target means that it is removed, which only a loss may say.
        known = {target.path for target in targets}
        others = [each for each in written if each.path not in known and not holds(each, self.cwd)]
        whole = (
            reading.access == "unknown"
            or any(
                "$" in path for path in (*reading.paths, *(name for loss in local for name in loss.targets))
            )
            or any(holds(each, self.cwd) for each in written)
            or any(command.program == "git" for command in reading.commands)
        )
        refs = [ref for loss in local for ref in self.refs(loss)]
        return self._workspace.save(verdict, [*targets, *others], refs, whole)

    def _visited(self, reading: Reading) -> list[str]:
        """Other folders in which the call runs a program, as in `cd ../api && make`."""
        commands = reading.commands if reading.access == "unknown" else ()
        folders = {
            each.directory for each in commands if each.directory and not each.place and not only_reads(each)
        }
        lasting = (folder for folder in sorted(folders) if not begins("temporary", f"{folder}/"))
        return [folder for folder in lasting if not holds(Target(self.cwd), self.absolute(folder))]

    @property
    def savable(self) -> bool:
        """A replay has no disk, but takes local paths to be savable."""
        return self._workspace.on_disk or not self._workspace.save("", [Target(".")]).unsaved

    def _target(self, path: str, only: tuple[Status, ...], follow: bool) -> Target:
        absolute = self.absolute(path)
        # A file may really be called `[id].tsx`.
        glob = not _GLOB.isdisjoint(path) and not (self._workspace.on_disk and os.path.lexists(absolute))
        return Target(absolute, glob, only, follow)


def holds(target: Target, path: str) -> bool:
    """Is an absolute path the target, or below it?"""
    if target.glob:
        pattern = target.path.replace("**/", "*")
        return fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")
    return f"{path}/".startswith(target.path.rstrip("/") + "/")
