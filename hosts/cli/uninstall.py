"""`jevk uninstall`."""

import os
import sys
from typing import Annotated

import typer

from jevk.hosts.cli.ledger.files import purge
from jevk.hosts.install.dialogue import DryRun, Project, Yes, run_installers, select_installers
from jevk.kernel.config.site import Home
from jevk.kernel.support.text import plain
from jevk.ledger import retention


def command(
    hosts: Annotated[
        list[str] | None, typer.Argument(help="Such as claude-code or codex. Default: all that have jevk.")
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    project: Project = False,
) -> None:
    """Take jevk out of an agent's settings. A file that you have not edited since gets its bytes back."""
    installers = [it for it in select_installers(hosts, project) if hosts or it.installed()]
    if not installers:
        print(f"jevk is in no agent's {'project' if project else 'user'} settings; nothing to change.")
    run_installers(installers, False, yes, dry_run)
    if not dry_run:
        _offer_purge(ask=not yes and sys.stdin.isatty())


def _offer_purge(ask: bool) -> None:
    """`--yes` agrees to the changes in settings. It never deletes data."""
    home = Home.of(os.environ)
    if not retention.traces(home):
        return
    print(plain(f"jevk still stores data in {home.state}: its ledger, parts of your conversations and of"))
    print("tool output, lessons, and any copies of your files that it saved.")
    in_use = any(it.installed() for project in (False, True) for it in select_installers(None, project))
    if ask and not in_use and typer.confirm("Delete all of it now?"):
        purge(yes=True)
    else:
        print("To delete it, run `jevk ledger purge`.")
