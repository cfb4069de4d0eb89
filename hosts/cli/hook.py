"""`jevk hook`. Only its help comes this way: `main` sends a real call straight to the launcher."""

from typing import Annotated

import typer

from jevk.hosts.resident import launcher


def command(
    host: Annotated[str, typer.Argument(help="The agent that is calling, such as claude-code.")],
) -> None:
    """Read one hook payload from stdin and print the host's reply. It always exits 0.

    `jevk install` registers a faster form of this command.
    """
    launcher.main([host])
