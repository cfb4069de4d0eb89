"""`jevk undo`."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from jevk.hosts.bootstrap import site_at
from jevk.hosts.cli.terminal import print_json
from jevk.hosts.cli.undo_views import View, as_data
from jevk.kernel.config.site import Site
from jevk.kernel.errors import InputError
from jevk.kernel.records import OutcomeRecord
from jevk.kernel.support.text import plain
from jevk.ledger import writer
from jevk.ledger.workspace.history import Past, calls_in, find_call
from jevk.ledger.workspace.paths import resolve, within
from jevk.ledger.workspace.records import Record
from jevk.ledger.workspace.undo import Plan, Undo

_ID = re.compile(r"[0-9a-fA-F]{6,12}")
_POINT = "tool.risk"  # The point that saves.


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID] [PATH]...", help="A call's id, and the only paths to put back."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the calls that can be undone.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --list: print JSON.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="With --list: how many calls.")] = 20,
    diff: Annotated[bool, typer.Option("--diff", help="Show what would change, and change nothing.")] = False,
    remove_created: Annotated[
        bool, typer.Option("--remove-created", help="Also remove the files that the call created.")
    ] = False,
    interim: Annotated[
        bool,
        typer.Option("--interim", help="Put back edits made after the save, as while a prompt was open."),
    ] = False,
    staged: Annotated[
        bool, typer.Option("--staged", help="Also put back what only git's index held.")
    ] = False,
) -> None:
    """Put back the files, branches and stashes that an agent's call deleted or overwrote.

    With no id, it takes the latest such call in this workspace. What it replaces is saved first.
    """
    if as_json and not listing:
        raise InputError("--json is for --list.", "Run `jevk undo --list --json`.")
    cwd = _cwd()
    site = site_at(cwd)  # A broken config must not stand between users and their files.
    words = list(arguments or ())
    has_id = words and _ID.fullmatch(words[0]) and not os.path.lexists(f"{cwd}/{words[0]}")
    record = find_call(site, words.pop(0).lower()) if has_id else None
    paths = [resolve(word.rstrip("/") or word, cwd) for word in words]
    calls = (each for each in calls_in(site, cwd) if _touches(each.record, paths))
    if listing:
        shown = islice((each for each in calls if each.is_listed), limit)
        _list([Past(record, False)] if record else list(shown), cwd, as_json)
        return
    wanted = (each.record for each in calls if (each.record.interim if interim else each.is_default))
    record = record or next(wanted, None)
    if record is None:
        what = " or ".join(words) or "anything that is not yet restored"
        _say([f"Nothing to undo: no saved call here deleted or overwrote {what}. See `jevk undo --list`."])
        raise typer.Exit(1)
    for word, path in zip(words, paths, strict=True):
        if not _touches(record, [path]):
            raise InputError(
                f"Call {record.call.id} did not change {word}.", f"See `jevk undo --list {word}`."
            )
    undo, view = Undo(site), View(record, cwd)
    plan = undo.plan(record, paths, remove_created, interim=interim, index=staged)
    if not diff:
        _restore(site, undo, plan, view, yes)
    elif sys.stdout.isatty():
        _say(view.diff(undo, plan))
    else:
        sys.stdout.writelines(f"{line}\n" for line in view.diff(undo, plan))


def _cwd() -> str:
    """The shell may be in a folder that the call removed."""
    try:
        return str(Path.cwd())
    except FileNotFoundError:
        return os.path.realpath(os.environ.get("PWD", "/"))


def _touches(record: Record, paths: Sequence[str]) -> bool:
    return not paths or any(within(each.path, path) for each in record.all_changes for path in paths)


def _list(calls: list[Past], cwd: str, as_json: bool) -> None:
    if as_json:
        print_json([as_data(each) for each in calls])
    elif calls:
        _say(line for each in calls for line in View(each.record, cwd).listed(each.undone))
    else:
        _say(["No saved call in this workspace deleted or overwrote anything."])


def _restore(site: Site, undo: Undo, plan: Plan, view: View, yes: bool) -> None:
    _say([view.heading(), *view.planned(plan)])
    if not plan:
        _say(["There is no copy to put back." if plan.unsaved else "It is all as it was before the call."])
        raise typer.Exit(1 if plan.unsaved else 0)
    if not yes and not sys.stdin.isatty():
        raise InputError("Nothing was changed, as there is no terminal to ask on.", "Add --yes.")
    if not yes and not typer.confirm("Go ahead?"):
        raise typer.Exit(1)
    done = undo.run(plan)
    _say(view.finished(plan, done))
    call = plan.record.call
    if not call.undoes and (done.refs or done.staged or plan.restore.keys() - done.failed.keys()):
        outcome = OutcomeRecord(**writer.stamp(), point=_POINT, of=call.id, result="confirmed", why="undone")
        with suppress(OSError):  # The files are back, which is what matters.
            writer.append(site.home.ledger, [outcome], site.config.ledger.megabytes)
    if done.failed or plan.unsaved:
        raise typer.Exit(1)


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(plain(line))
