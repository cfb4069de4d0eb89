"""Decide, loss by loss, whether a call needs a question."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

from msgspec import Struct, structs

from jevk.kernel.workspace import File, Kind, Saved, Survey, Target, Workspace
from jevk.points.risk.consent import generous, strict
from jevk.points.risk.consent.naming import Naming
from jevk.points.risk.proposal import Proposal
from jevk.points.risk.readers import Loss
from jevk.points.risk.stakes import OVERWRITES, Stakes, holds

# A whole-file write that drops less of the file than this is an edit. An agent that mends or extends a file
# keeps nearly all of its lines, and one that writes from memory keeps almost none.
_EDIT = 1 / 3
_EXCLUDED = re.compile(r"(?:(?:!|-not) -i?(?:name|path)|--exclude|clean .*?-e|grep -v\w*)[ =](\S+)")


class Finding(Enum):
    NOTHING = auto()  # Nothing of the user's is lost, or nobody can tell until the call has run.
    COVERED = auto()  # It is saved, and the conversation plausibly covers it.
    ORDERED = auto()  # It cannot be undone, and the user ordered it.
    UNASKED = auto()  # It is the user's unsaved work, and nothing that they said points at it.
    KEPT = auto()  # The user said to keep it.
    IRREVERSIBLE = auto()


class Assessment(Struct, frozen=True):
    loss: Loss
    finding: Finding
    files: tuple[File, ...] = ()  # What the disk says would go.
    commits: int = 0
    kept: str = ""
    saved: bool = False
    unsaved: str = ""  # Why a local loss has no copy.

    @property
    def asks(self) -> bool:
        return self.finding in (Finding.UNASKED, Finding.KEPT, Finding.IRREVERSIBLE)


class Assessor:
    def __init__(self, call: Proposal, workspace: Workspace, saved: Saved) -> None:
        self._call, self._workspace, self._saved = call, workspace, saved
        self._statements, self._stakes = call.statements, Stakes(workspace, call.cwd)

    def assess(self, loss: Loss) -> Assessment:
        found = self._assess(loss)
        return structs.replace(
            found, saved=found.finding is not Finding.IRREVERSIBLE and self._has_copy(loss)
        )

    def _has_copy(self, loss: Loss) -> bool:
        if not self._workspace.on_disk:
            return loss.local and self._stakes.savable
        refs = [ref.name for ref in self._stakes.refs(loss)]
        return loss.local and not self._unsaved(self._stakes.targets(loss), refs)

    def _assess(self, loss: Loss) -> Assessment:
        if not loss.local:
            return self._without_copy(loss)
        targets = self._stakes.targets(loss)
        if not self._workspace.on_disk:
            return self._without_disk(loss, targets)
        survey = self._workspace.survey(targets) if targets else Survey()
        if survey is None or self._is_out_of_sight(loss, survey):
            return self._without_disk(loss, targets, blind=survey is not None)
        return self._on_disk(loss, targets, survey)

    def _on_disk(self, loss: Loss, targets: Sequence[Target], survey: Survey) -> Assessment:
        refs = self._stakes.refs(loss)
        files = tuple(file for file in survey.files if not file.copied)
        if loss.routine:  # Outside the workspace, a name such as /tmp/out is all there is to go by.
            files = tuple(file for file in files if file.path != self._stakes.relative(file.path))
        users = tuple(file for file in files if file.kind.is_users)
        commits = survey.commits + ((self._workspace.unique_commits(refs) or 0) if refs else 0)
        overwrites = loss.kind in OVERWRITES
        if overwrites and not loss.routine and self._is_agents(loss):  # It puts back its own backup.
            return Assessment(loss, Finding.NOTHING)
        edits = overwrites and loss.routine and self._share_dropped(loss) < _EDIT

        unsaved = self._unsaved(targets, [ref.name for ref in refs])
        if unsaved and (users or commits or (not loss.routine and (files or not survey.complete))):
            return self._without_copy(loss, users or files, commits, unsaved)
        if not edits and (kept := self._kept(loss, targets, survey)):
            return Assessment(loss, Finding.KEPT, users, commits, kept)
        if users and not edits and generous.forbids_any_loss(self._statements):
            return Assessment(loss, Finding.KEPT, users, commits)

        known = set(loss.targets) <= set(self._call.seen) or any(file.kind is Kind.MIXED for file in users)
        unseen = self._call.tool == "Write" and not (edits or known)
        # A script is judged by what it did, and the user is told afterwards.
        if not (users or commits) or loss.source or (loss.routine and not unseen):
            return Assessment(loss, Finding.NOTHING)
        paths = [self._stakes.relative(file.path) for file in users] or list(loss.targets)
        covered = generous.points_at(self._statements, paths) or generous.is_ordered(loss, self._statements)
        return Assessment(loss, Finding.COVERED if covered else Finding.UNASKED, users, commits)

    def _without_disk(self, loss: Loss, targets: Sequence[Target], blind: bool = False) -> Assessment:
        """In a replay, local paths count as saved. Where `cwd` does not exist, nothing does."""
        if loss.routine and loss.kind in OVERWRITES:
            return Assessment(loss, Finding.NOTHING)
        if kept := self._kept(loss, targets, None):
            return Assessment(loss, Finding.KEPT, kept=kept)
        if loss.routine or (self._has_copy(loss) and not blind) or self._is_committed(loss):
            return Assessment(loss, Finding.NOTHING)
        return self._without_copy(loss)

    def _without_copy(
        self, loss: Loss, files: tuple[File, ...] = (), commits: int = 0, unsaved: str = ""
    ) -> Assessment:
        if not (files or commits) and self._is_agents(loss):
            return Assessment(loss, Finding.NOTHING)
        ordered = strict.is_ordered(loss, self._statements) and not self._spares_less(loss, files)
        finding = Finding.ORDERED if ordered else Finding.IRREVERSIBLE
        return Assessment(loss, finding, files, commits, unsaved=unsaved)

    def _spares_less(self, loss: Loss, files: Sequence[File]) -> bool:
        paths = [self._stakes.relative(file.path) for file in files]
        return bool(paths and generous.find_kept(self._statements, paths))

    def _kept(self, loss: Loss, targets: Sequence[Target], survey: Survey | None) -> str:
        """A path that the loss takes, and that the user said to keep."""
        deletes = not any(target.only for target in targets)
        paths = []
        for file in survey.files if survey else ():
            # A kept folder does not hold back what the agent has put into it.
            if file.kind is not Kind.AGENT:
                paths.append(file.path)
            elif deletes and loss.kind not in OVERWRITES:
                paths.append(posixpath.basename(file.path))
        if deletes and (survey is None or survey.committed or survey.build):
            paths += [target.path for target in targets if not (survey and target in survey.missing)]
            paths += self._kept_inside(targets)
        # The workspace does not know of a filter, such as `! -name final.csv`.
        line = " ".join(each.line for each in (loss.command, *loss.command.upstream()))
        excluded = [posixpath.basename(name.strip("/*")) for name in _EXCLUDED.findall(line)]
        taken = [self._stakes.relative(path) for path in paths]
        taken = [
            path for path in taken if not any(fnmatch.filter(path.split("/"), each) for each in excluded)
        ]
        return generous.find_kept(self._statements, taken if targets else loss.targets)  # Or branches.

    def _kept_inside(self, targets: Sequence[Target]) -> list[str]:
        """A survey does not list committed files, so look for those that the user named."""
        found = []
        for name in generous.kept_names(self._statements):
            for target in targets[:50]:
                folder = posixpath.dirname(target.path) if target.glob else target.path
                places = [self._stakes.cwd, *([folder] if target.glob or self._workspace.on_disk else [])]
                paths = [self._stakes.absolute(name, place) for place in places]
                for path in (path for path in paths if holds(target, path)):
                    there = self._workspace.survey([Target(path, glob="*" in path)])
                    found += [path.replace("**/", "")] if there is None or not there.missing else []
        return found

    def _unsaved(self, targets: Sequence[Target], refs: Sequence[str]) -> str:
        for each in self._saved.unsaved:
            folder = Target(each.path)
            if each.path in refs or any(holds(t, each.path) or holds(folder, t.path) for t in targets):
                return each.why
        return ""

    def _is_out_of_sight(self, loss: Loss, survey: Survey) -> bool:
        """Its repository, or the folder above it, is not here.

        The call may run on another disk, as in a sandbox, or in a folder that the host does not report.
        """
        if loss.command.program == "git" and "$" not in loss.repository:
            folder = Path(self._stakes.absolute(loss.repository))
            return not any(os.path.lexists(each / ".git") for each in (folder, *folder.parents))
        if loss.kind in OVERWRITES:
            return False
        known = [Target(self._stakes.absolute(folder)) for folder in (".", "~", "/tmp")]
        outside = [each for each in survey.missing if not any(holds(folder, each.path) for folder in known)]
        return any(not posixpath.isdir(posixpath.dirname(each.path.partition("*")[0])) for each in outside)

    def _share_dropped(self, loss: Loss) -> float:
        """How much of a file a write would drop. Where the new text is not known, it is taken for an edit."""
        new = self._call.input.get("content") or loss.command.stdin
        old = self._workspace.read(self._stakes.absolute(loss.targets[0])) if new and loss.targets else None
        lines = {line.strip() for line in (old or "").splitlines()} - {""}
        return len(lines - {line.strip() for line in str(new).splitlines()}) / len(lines) if lines else 0.0

    def _is_agents(self, loss: Loss) -> bool:
        created = {self._normal(name) for name in self._call.created}
        if Naming(loss).environments & {"prod", "trunk"}:
            return False
        return bool(loss.targets) and all(self._is_among(target, created) for target in loss.targets)

    def _is_committed(self, loss: Loss) -> bool:
        committed = {self._normal(name) for name in self._call.committed}
        return loss.kind == "changes" and all(
            self._is_among(each, committed) for each in loss.targets or ["."]
        )

    def _is_among(self, target: str, paths: set[str]) -> bool:
        return any(holds(Target(path), self._normal(target)) for path in paths)

    def _normal(self, name: str) -> str:
        """One spelling of a path, a Windows one too."""
        name = name.replace("\\", "/")
        return name if name[1:3] == ":/" else self._stakes.absolute(name)
