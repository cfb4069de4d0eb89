"""`jevk mcp`."""

from typing import Annotated

import typer

from jevk.hosts.bootstrap import assemble, installed_plugins, open_kernel, site_at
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

    # Hooks go on thinning under a broken config, so recall has to work under one too.
    serve(build(chosen, lambda tool: assemble(site_at()) if tool.name == "recall" else open_kernel()))
