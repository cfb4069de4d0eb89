"""Read a tool call: what it would destroy, and which local files it may change. Nothing is ever run."""

from collections.abc import Mapping
from typing import Any

from jevk.kernel.events import EDIT_TOOLS, SHELL_TOOLS
from jevk.points.risk.readers.actions import setting
from jevk.points.risk.readers.commands import read_commands
from jevk.points.risk.readers.file_tools import read_file_tool
from jevk.points.risk.readers.loss import REMOTE_HOST, Loss, Reading, kinds
from jevk.points.risk.readers.mcp import read_mcp
from jevk.points.risk.readers.paths import Tree

__all__ = ["REMOTE_HOST", "TOOLS", "Loss", "Reading", "Tree", "kinds", "read_call", "setting"]

TOOLS = (*SHELL_TOOLS, *EDIT_TOOLS, "mcp__*")


def read_call(
    tool: str, arguments: Mapping[str, Any], tree: Tree, annotations: Mapping[str, Any] | None = None
) -> Reading:
    if tool in EDIT_TOOLS:
        return read_file_tool(tool, arguments, tree)
    if tool.startswith("mcp__"):
        return read_mcp(tool, arguments, tree, annotations or {})
    if tool in SHELL_TOOLS and isinstance(text := arguments.get("command"), str):
        return read_commands(text, tree, "sh" if tool == "Bash" else "powershell")
    return Reading()
