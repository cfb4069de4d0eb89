"""Read the text out of a tool's response, and put other text back in the same shape."""

import re

import msgspec

from jevk.hosts.adapters._shared.rows import blocks, mapping, saved_output, text
from jevk.hosts.adapters._shared.text_fields import read_text, replace_text
from jevk.hosts.adapters.claude_code import wording
from jevk.kernel.events import EDIT_TOOLS, SHELL_TOOLS, ToolCall
from jevk.kernel.host import Row

_MCP_SPILLS_AT = 50_000
_MCP_SPILLED = re.compile(r"Error: result \(.{0,200}? saved to (/.{1,900}/tool-results/mcp-[\w.-]+\.txt)")
# The keys of a response that hold text for the model, or lead to it.
_TEXT_KEYS = frozenset(
    {"stdout", "stderr", "result", "output", "content", "contents", "text", "source"}
    | {"file", "task", "cells", "outputs", "resource"}
)


def read(call: ToolCall, response: object) -> Row:
    """The fields of a ToolResult for a call that succeeded."""
    fields = wording.success(call, response)
    output = _output(call.tool, response)
    if path := mapping(response).get("persistedOutputPath"):
        whole = saved_output(path)
        # Without the file, a thinned first part would look like the whole output.
        fields |= {"shown": wording.PREVIEW_BYTES} | ({} if whole else {"max_replacement_chars": 0})
        output = whole or output
    elif (notice := _MCP_SPILLED.match(output)) and (whole := saved_output(notice[1])):
        # The notice is the host's own. What the model will go on to read is in the file.
        output, fields["max_replacement_chars"] = whole, 0
    elif call.tool.startswith("mcp__") and len(output) > _MCP_SPILLS_AT:
        fields["shown"] = wording.PREVIEW_BYTES
    return fields | {"output": output}


def replaceable(tool: str, response: object) -> bool:
    spilled = tool.startswith("mcp__") and _MCP_SPILLED.match(text(response))
    return not (spilled or tool in EDIT_TOOLS or mapping(response).get("isImage"))


def with_output(payload: Row, output: str) -> object:
    """Claude Code ignores a replacement that does not have the tool's own shape."""
    tool, response = payload.get("tool_name"), payload.get("tool_response")
    if isinstance(response, list):
        return _with_text(response, output)
    if not isinstance(response, dict):
        return output
    if tool in SHELL_TOOLS:
        kept = {key: value for key, value in response.items() if not key.startswith("persistedOutput")}
        return kept | {"stdout": output, "stderr": ""}
    if tool == "WebSearch":
        return response | {"results": [output]}
    if isinstance(response.get("content"), list):  # A subagent's answer.
        return response | {"content": _with_text(response["content"], output)}
    return replace_text(response, output, _TEXT_KEYS)


def _with_text(content: list[object], output: str) -> list[Row]:
    """Content blocks with their text replaced. Images stay."""
    return [{"type": "text", "text": output}, *(block for block in blocks(content) if not text([block]))]


def _output(tool: str, response: object) -> str:
    if tool == "WebSearch" and isinstance(found := mapping(response).get("results"), list):
        return "\n".join(it if isinstance(it, str) else msgspec.json.encode(it).decode() for it in found)
    return "" if tool in EDIT_TOOLS else read_text(response, _TEXT_KEYS)
