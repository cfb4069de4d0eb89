"""`jevk install`."""

import sys
from typing import Annotated

import typer

from jevk.hosts.install.dialogue import DryRun, Project, Yes, run_installers, select_installers
from jevk.kernel.errors import InputError
from jevk.kernel.events import ToolResult


def command(
    hosts: Annotated[
        list[str] | None, typer.Argument(help="Such as claude-code or codex. Default: those found here.")
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    project: Project = False,
) -> None:
    """Connect jevk to an agent. Shows the diff and asks; keeps a backup, and all that is not jevk's."""
    installers = select_installers(hosts, project)
    found = [it for it in installers if hosts or (it.host.present(it.target) and it.host.pieces(it.target))]
    if not found:
        names = ", ".join(sorted(it.host.name for it in installers))
        raise InputError("No agent was found on this machine.", f"Name one of: {names}.")
    run_installers(found, True, yes, dry_run)
    if not dry_run and any(installer.host.honours.get(ToolResult) for installer in found):
        from jevk.hosts.cli.first_day import offer_promotions

        offer_promotions(ask=not yes and sys.stdin.isatty())
