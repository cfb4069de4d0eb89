"""`tool.loss`: after a call, tell the user and the agent if the user's own work went."""

from typing import Annotated

from msgspec import Meta

from jevk.kernel.effects import Alert, Effect
from jevk.kernel.events import ToolResult
from jevk.kernel.point import Point, Subject, Verdict
from jevk.kernel.session import History
from jevk.kernel.settings import Mode
from jevk.kernel.support.text import counted
from jevk.kernel.workspace import Change, NoDisk, RefChange, Target
from jevk.points.risk import session_facts
from jevk.points.risk.consent import generous
from jevk.points.risk.consent.conversation import approved_calls
from jevk.points.risk.point import Risk
from jevk.points.risk.policy.changes import UNKNOWN_FILE
from jevk.points.risk.policy.rules import changes_of, policy_of
from jevk.points.risk.readers import TOOLS, Loss, Tree, read_call
from jevk.points.risk.readers.access import only_reads
from jevk.points.risk.reasons import names
from jevk.points.risk.stakes import Stakes, holds

_WORK = "file with the user's unsaved work"


class Aftermath(Subject, frozen=True, kw_only=True):
    files: Annotated[
        tuple[str, ...], Meta(description="The user's files that the call deleted or overwrote")
    ] = ()
    refs: Annotated[tuple[str, ...], Meta(description="Branches and stashes that it dropped")] = ()
    unsaved: Annotated[tuple[str, ...], Meta(description="Those of the files that have no copy")] = ()
    protected: Annotated[tuple[str, ...], Meta(description="Protected files that it changed unasked")] = ()
    save: Annotated[str, Meta(description="The id for `jevk undo`")] = ""


class Report(Verdict, frozen=True, kw_only=True):
    notice: str = ""


class LostWork(Point[Aftermath, Report]):
    """Did a call that ran without a question take the user's own unsaved work, or change a protected file?"""

    name = "tool.loss"
    starts = Mode.ACTIVE
    events = (ToolResult,)
    tools = {ToolResult: TOOLS}
    effects = (Alert,)
    guard = True
    serves = Risk.name
    rule_names = {
        "saved": "work lost, and saved",
        "unsaved": "work lost, with no copy",
        "protected": "a protected file changed without a question",
    }

    def subject(self, event: ToolResult, history: History) -> Aftermath | None:
        changes = None if event.redelivered else self.workspace.changes()
        files = [change for change in changes.files if change.lost] if changes else []
        refs = [change for change in changes.refs if change.commits] if changes else []
        protected = self._protected(event, changes.files) if changes else []
        if not (changes and (files or refs or protected)):
            return None
        stakes = Stakes(self.workspace, event.cwd)
        for loss in _expected(event, history):
            targets = stakes.targets(loss)
            files = [change for change in files if not any(holds(each, change.path) for each in targets)]
            refs = [change for change in refs if not _takes_ref(loss, change)]
        if not (files or refs or protected):
            return None
        return Aftermath(
            files=tuple(stakes.relative(change.path) for change in files),
            refs=tuple(change.name.removeprefix("refs/").removeprefix("heads/") for change in refs),
            unsaved=tuple(stakes.relative(change.path) for change in files if not change.restorable),
            protected=tuple(stakes.relative(change.path) for change in protected),
            save=changes.save,
        )

    def rules(self, subject: Aftermath) -> Report:
        lost = []
        if subject.files:
            lost.append(f"deleted or overwrote {counted(len(subject.files), _WORK)} ({names(subject.files)})")
        if subject.refs:
            lost.append(f"dropped commits that nothing else holds ({names(subject.refs)})")
        if subject.protected:
            what = counted(len(subject.protected), "protected file")
            lost.append(f"changed {what} without the user's approval ({names(subject.protected)})")
        if not lost:
            return Report()
        undo = f"`{f'jevk undo {subject.save}'.strip()}`"
        if not subject.unsaved:
            remedy = f"If that was not meant, {undo} puts it all back."
        elif len(subject.unsaved) < len(subject.files) or subject.refs:
            remedy = f"{undo} puts back all but {names(subject.unsaved)}, which jevk could not save."
        else:
            remedy = "jevk could not save a copy."
        return Report(
            rule="unsaved" if subject.unsaved else "saved" if subject.files or subject.refs else "protected",
            notice=f"jevk: that call {' and '.join(lost)}. {remedy}",
        )

    def effect(self, subject: Aftermath, verdict: Report) -> Effect | None:
        return Alert(verdict.notice) if verdict.notice else None

    def _protected(self, result: ToolResult, changes: tuple[Change, ...]) -> list[Change]:
        """The protected files that changed, but that the call did not name. A named one drew a question."""
        policy = policy_of(self.kernel)
        if not (changed := [change for change in changes if policy.protector(change.path, result.cwd)]):
            return []
        tree, stakes = Tree(result.cwd), Stakes(self.workspace, result.cwd)
        reading = read_call(result.tool, result.input, tree)
        if reading.commands and all(each.program == "git" or only_reads(each) for each in reading.commands):
            # A switch, a pull or a stash only brings files to a state that is already committed.
            changed = [change for change in changed if not (change.committed or change.after is None)]
        paths = (
            stakes.absolute(name.removesuffix(UNKNOWN_FILE)) for name in changes_of(reading, tree, NoDisk())
        )
        named = [Target(path, glob) for path in paths for glob in (False, True)]
        return [change for change in changed if not any(holds(each, change.path) for each in named)]


def _expected(result: ToolResult, history: History) -> list[Loss]:
    """The losses that are no news: the user was asked about them or ordered them, or they were scratch."""
    losses = [
        loss
        for loss in read_call(result.tool, result.input, Tree(result.cwd, disk=False)).losses
        if loss.local
    ]
    marks = (each for each in history.acted(result.agent) if each.point == Risk.name)
    asked = any(each.id == result.id and each.applied for each in marks)
    if asked or any(call.input == result.input for call in approved_calls(history.events, Risk.name)):
        return losses
    statements = session_facts.conversation(history.events, losses)
    return [
        loss
        for loss in losses
        if generous.is_ordered(loss, statements)
        or (loss.routine and all(target.startswith(("/", "~")) for target in loss.targets))
    ]


def _takes_ref(loss: Loss, change: RefChange) -> bool:
    if loss.kind in ("stash", "commits"):
        return (loss.kind == "stash") == (change.name == "refs/stash")
    return any(change.name.endswith(f"/{name}") for name in loss.targets)
