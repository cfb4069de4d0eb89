"""`jevk mcp`."""

from typing import Annotated

import typer

from jevk.hosts.assembly import installed_plugins, open_kernel
from jevk.hosts.mcp.listing import select

_TOOLS = "Tools to list, separated by commas. `default` is judge_items, judge_ask and recall; `all` is all."


def command(
    tools: Annotated[list[str] | None, typer.Option(metavar="NAMES", help=_TOOLS)] = None,
    more: Annotated[list[str] | None, typer.Argument(hidden=True)] = None,
) -> None:
    """Serve the judgment tools over MCP on stdio. An MCP client starts this; `jevk install` registers it."""
    names = " ".join([*(tools or ()), *(more or ())]).replace(",", " ").split()
    chosen = select(installed_plugins().points, names or ["default"])
    from jevk.hosts.mcp.server import build
    from jevk.hosts.mcp.stdio import serve

    serve(build(chosen, open_kernel))
