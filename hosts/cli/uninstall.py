"""`jevk uninstall`."""

from typing import Annotated

import typer

from jevk.hosts.install.dialogue import DryRun, Project, Yes, carry_out, chosen


def command(
    hosts: Annotated[
        list[str] | None, typer.Argument(help="Such as claude-code or codex. Default: all that have jevk.")
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    project: Project = False,
) -> None:
    """Take jevk out of an agent's settings. A file that you have not edited since gets its bytes back."""
    installers = [it for it in chosen(hosts, project) if hosts or it.installed()]
    if not installers:
        print(f"jevk is in no agent's {'project' if project else 'user'} settings; nothing to change.")
    carry_out(installers, False, yes, dry_run)
