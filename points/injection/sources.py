"""Which tool results were written by strangers."""

import re

from jevk.kernel.events import ToolResult

WEB_TOOLS = ("WebFetch", "WebSearch")
SCREENED_TOOLS = (*WEB_TOOLS, "ReadMcpResourceTool", "mcp__*", "Bash")
_OUR_SERVER = re.compile(r"mcp__(?:plugin_jevk_)?jevk__")
# A program, and the subcommands with which it prints what others wrote.
_FETCHES = {
    **dict.fromkeys(("curl", "wget", "http", "https", "xh", "curlie", "lynx", "w3m", "links"), ("",)),
    "gh": ("api", "search", "issue view", "issue list", "pr view", "pr list", "pr diff", "repo view",
           "release view", "gist view", "discussion view"),
    "glab": ("api", "issue view", "issue list", "mr view", "mr list", "mr diff", "repo view", "release view"),
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("view", "info", "show", "search")),
}  # fmt: skip
# The reply holds only the agent's comment, and the lines of the project that it is about.
_POSTS_COMMENT = re.compile(r"(?:gh|glab) api (?!graphql).{0,400}? (?:-[fF]|--(?:raw-)?field) body=")
_MAY_FETCH = re.compile(rf"\b(?:{'|'.join(_FETCHES)})\s")


def is_fetched(result: ToolResult) -> bool:
    if result.tool.startswith("mcp__"):
        return not _OUR_SERVER.match(result.tool)
    return _fetches(result.command) if result.tool == "Bash" else result.tool in SCREENED_TOOLS


def runs_locally(result: ToolResult) -> bool:
    """An MCP server's own shell or file tool, used on this machine's files."""
    command = result.input.get("command")
    return "file_path" in result.input or (isinstance(command, str) and not _fetches(command))


def _fetches(text: str) -> bool:
    if not _MAY_FETCH.search(text):
        return False
    from jevk.points._shared.shell import parse

    return any(
        f" {start}" in f" {' '.join(command.args)}"
        for command in parse(text).commands
        if not _POSTS_COMMENT.match(command.line)
        for start in _FETCHES.get(command.program, ())
    )
