"""`jevk ledger check`: did an unattended run leave anything wrong?"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import typer
from msgspec import Struct, structs

from jevk.hosts.cli.ledger import filters
from jevk.hosts.cli.ledger.verdicts import described
from jevk.hosts.cli.terminal import print_json
from jevk.kernel.core import Kernel
from jevk.kernel.effects import Alert
from jevk.ledger.answers import Deed
from jevk.ledger.reader import Entry, Ledger
from jevk.ledger.summary import summarise
from jevk.ledger.workspace.history import calls_in
from jevk.ledger.workspace.undo import Plan, Undo
from jevk.points.completion.rules import CLEARED, CONTRADICTED, REPEATED, UNSUPPORTED


class Problem(Struct):
    id: str
    at: float
    rule: str
    text: str
    fix: str = ""


class RunSummary(Struct, kw_only=True):
    ok: bool
    sessions: int
    contradicted_claims: list[Problem]
    unsupported_claims: list[Problem]  # Listed, but no cause for failure.
    unrestored_losses: list[Problem]
    actions: list[Deed]


def check(
    since: filters.Since = "", host: filters.HostName = "", workspace: filters.Workspace = None
) -> None:
    """For CI: print a JSON summary of this workspace's live sessions.

    The exit status is 1 if a contradicted claim or an unrestored loss stands.
    """
    kernel, folder = filters.reading_kernel(), workspace or Path.cwd()
    chosen = filters.choose(kernel, since, "", "", host, folder)
    ledger = Ledger(kernel.site.home.ledger)
    entries = [entry for _, entry in ledger.selected(chosen)]
    labelled_wrong = {each.of for each in entries if (each.kind, each.result) == ("label", "regret")}
    verdicts = [each for each in entries if (each.kind, each.source) == ("verdict", "live")]
    claims = [each for each in _open_claims(verdicts) if each.id not in labelled_wrong]
    failed = [each for each in claims if each.rule.removeprefix(REPEATED) in (*CONTRADICTED, "required")]
    losses = [each for each in _losses(kernel, folder, verdicts) if each.id not in labelled_wrong]
    summary = RunSummary(
        ok=not (failed or losses),
        sessions=len({each.session for each in verdicts}),
        contradicted_claims=[_problem(kernel, each) for each in failed],
        unsupported_claims=[_problem(kernel, each) for each in claims if each not in failed],
        unrestored_losses=losses,
        actions=summarise(kernel, chosen).actions,
    )
    if not verdicts:
        typer.echo("jevk: no hook has run in this workspace, so nothing was checked.", err=True)
    print_json(summary)
    raise typer.Exit(0 if summary.ok else 1)


def _open_claims(verdicts: Sequence[Entry]) -> list[Entry]:
    """In each session, the last word on a claim stands. A subagent's claim is for its parent to check."""
    latest = {
        each.session: each
        for each in verdicts
        if each.point == "turn.completion"
        and not each.agent
        and each.rule.removeprefix(REPEATED) in CONTRADICTED | UNSUPPORTED | CLEARED
    }
    return [each for each in latest.values() if each.rule not in CLEARED]


def _losses(kernel: Kernel, folder: Path, verdicts: Sequence[Entry]) -> Iterator[Problem]:
    """The user's work that went without a question, and is not back on the disk."""
    risks = [each for each in verdicts if each.point in ("tool.risk", "tool.loss")]
    if not any(each.action == Alert.action for each in risks):
        return
    calls = {past.record.call.id: past for past in calls_in(kernel.site, str(folder.resolve()))}
    saves: dict[tuple[str, str], str] = {}
    for verdict in risks:
        if verdict.action != Alert.action:
            saves[verdict.session, verdict.event] = verdict.id
            continue
        past = calls.get(saves.get((verdict.session, verdict.event), ""))
        if past is None:
            yield _problem(kernel, verdict)
        elif fix := _fix(Undo(kernel.site).plan(past.record, index=True), past.undone):
            yield structs.replace(_problem(kernel, verdict), fix=fix)


def _fix(plan: Plan, undone: bool) -> str:
    """The command that puts back the lost work, if any is not back. A file may be edited after its undo."""
    lost = {each.path for each in plan.record.all_changes if each.lost}
    command = f"jevk undo {plan.record.call.id}"
    if any(each.lost for each in plan.staged):
        return f"{command} --staged"
    return command if lost & {*plan.unsaved} or (not undone and (plan.refs or lost & {*plan.restore})) else ""


def _problem(kernel: Kernel, verdict: Entry) -> Problem:
    return Problem(verdict.id, verdict.at, verdict.rule, described(kernel, verdict.subject))
