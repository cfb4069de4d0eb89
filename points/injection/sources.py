"""Which tool results were written by strangers."""

import re

from jevk.kernel.events import ToolResult

_FETCHING_TOOLS = ("WebFetch", "WebSearch", "ReadMcpResourceTool")
_OUR_SERVER = re.compile(r"mcp__(?:plugin_jevk_)?jevk__")
# A program, and the subcommands with which it prints what others wrote.
_FETCHES = {
    **dict.fromkeys(("curl", "wget", "http", "https", "xh", "curlie", "lynx", "w3m", "links"), ("",)),
    "gh": ("api", "search", "issue view", "issue list", "pr view", "pr list", "pr diff", "repo view",
           "release view", "gist view", "discussion view"),
    "glab": ("api", "issue view", "issue list", "mr view", "mr list", "mr diff", "repo view", "release view"),
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("view", "info", "show", "search")),
}  # fmt: skip
_MAY_FETCH = re.compile(rf"\b(?:{'|'.join(_FETCHES)})\s")


def is_fetched(result: ToolResult) -> bool:
    if result.tool.startswith("mcp__"):
        return not _OUR_SERVER.match(result.tool)
    return result.tool in _FETCHING_TOOLS or _fetches(result.command)


def _fetches(text: str) -> bool:
    if not _MAY_FETCH.search(text):
        return False
    from jevk.points._shared.shell import parse

    return any(
        f" {start}" in f" {' '.join(command.args)}"
        for command in parse(text).commands
        for start in _FETCHES.get(command.program, ())
    )
