"""Read the text out of a tool's response, and put other text back in the same shape."""

import re
from typing import Any

import msgspec

from jevk.hosts.adapters._shared.rows import blocks, mapping, saved_output, text
from jevk.hosts.adapters.claude_code import wording
from jevk.kernel.host import Row

_MCP_SPILLS_AT = 50_000
_MCP_SPILLED = re.compile(r"Error: result \(.{0,200}? saved to (/.{1,900}/tool-results/mcp-[\w.-]+\.txt)")


def read(tool: str, response: object) -> dict[str, Any]:
    """The fields of a ToolResult for a call that succeeded."""
    fields = wording.success(tool, response)
    output = _output(tool, response)
    if spill := text(mapping(response).get("persistedOutputPath")):
        whole = saved_output(spill)
        # Without the file, a replacement of the first part would look like the whole output.
        fields |= {"shown": wording.PREVIEW_BYTES} | ({} if whole else {"max_replacement_chars": 0})
        output = whole or output
    elif (notice := _MCP_SPILLED.match(output)) and (whole := saved_output(notice[1])):
        # The notice is the host's own. What the model will go on to read is in the file.
        output, fields["max_replacement_chars"] = whole, 0
    elif tool.startswith("mcp__") and len(output) > _MCP_SPILLS_AT:
        fields["shown"] = wording.PREVIEW_BYTES
    return fields | {"output": output}


def replaceable(tool: str, response: object) -> bool:
    if tool.startswith("mcp__"):
        return True
    return tool in ("Bash", "WebFetch") and not mapping(response).get("isImage")


def with_output(payload: Row, output: str) -> object:
    """Claude Code ignores a replacement that has not the tool's own shape."""
    tool, response = payload.get("tool_name"), payload.get("tool_response")
    if isinstance(response, list):
        return [
            {"type": "text", "text": output},
            *(block for block in blocks(response) if not text([block])),
        ]
    if not isinstance(response, dict):
        return output
    if tool == "WebFetch":
        return response | {"result": output}
    kept = {key: value for key, value in response.items() if not key.startswith("persistedOutput")}
    return kept | {"stdout": output, "stderr": ""}


def _output(tool: str, response: object) -> str:
    if not isinstance(response, dict):
        return text(response)
    if tool == "Bash":
        return "\n".join(filter(None, (text(response.get("stdout")), text(response.get("stderr")))))
    if tool == "WebSearch" and isinstance(found := response.get("results"), list):
        return "\n".join(
            each if isinstance(each, str) else msgspec.json.encode(each).decode() for each in found
        )
    if tool in ("Edit", "Write"):
        return ""
    body = response.get("result") or response.get("content") or response.get("contents")
    return text(body or mapping(response.get("file")).get("content"))
