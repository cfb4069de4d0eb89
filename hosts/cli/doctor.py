"""`jevk doctor`."""

from typing import Annotated

import typer

from jevk.hosts.bootstrap import assemble, site_at
from jevk.hosts.cli.terminal import console, print_json
from jevk.hosts.doctor import checks
from jevk.kernel.support.text import plain

_STYLES = {"ok": "green", "warning": "yellow", "broken": "bold red"}


def command(
    ping: Annotated[bool, typer.Option("--ping", help="Send one small request to each judge.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check the config, plugins, hooks, judges and ledger. It exits 1 when something is broken.

    Nothing is sent anywhere without --ping.
    """
    findings = list(checks.findings(assemble(site_at()), ping))
    healthy = all(finding.status != "broken" for finding in findings)
    if json:
        print_json({"ok": healthy, "findings": findings})
    else:
        out, width = console(), max(len(finding.topic) for finding in findings)
        for finding in findings:
            # Lines are not wrapped, so that a path can be copied whole.
            out.print(f"{finding.status:8}", style=_STYLES[finding.status], end="")
            out.print(plain(f"{finding.topic:{width}}  {finding.detail}"), soft_wrap=True)
            if finding.fix:
                out.print(plain(f"{'':{width + 10}}Fix: {finding.fix}"), soft_wrap=True)
    raise typer.Exit(int(not healthy))
