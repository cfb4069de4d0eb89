"""`jevk ledger` and its subcommands."""

import typer

from jevk.hosts.cli.ledger import check, files, overview, verdicts

command = typer.Typer()
command.callback(invoke_without_command=True)(overview.overview)
for _each in (
    verdicts.show,
    verdicts.tail,
    verdicts.label,
    check.check,
    files.export,
    files.report,
    files.purge,
):
    command.command()(_each)
