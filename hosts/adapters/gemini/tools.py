"""Gemini CLI's tools and their results, in the kernel's words."""

import re
from itertools import count

from jevk.hosts.adapters._shared.rows import mapping
from jevk.hosts.adapters._shared.translation import Tools, json_object, translate_tool, with_answers
from jevk.kernel.events import ToolCall
from jevk.kernel.host import Row

TOOLS: Tools = {
    "run_shell_command": ("Bash", {"is_background": "run_in_background"}),
    "read_background_output": ("BashOutput", {}),
    "read_file": ("Read", {"absolute_path": "file_path"}),
    "read_many_files": ("Read", {}),
    "write_file": ("Write", {}),
    "replace": ("Edit", {}),
    "grep_search": ("Grep", {"dir_path": "path"}),
    "search_file_content": ("Grep", {"dir_path": "path"}),
    "glob": ("Glob", {"dir_path": "path"}),
    "list_directory": ("LS", {"dir_path": "path"}),
    "web_fetch": ("WebFetch", {}),
    "google_web_search": ("WebSearch", {}),
    "write_todos": ("TodoWrite", {}),
    "ask_user": ("AskUserQuestion", {}),
    "invoke_agent": ("Agent", {}),
}

_SHOWN = 40_000  # Gemini CLI cuts shell and MCP results to this many characters, after the hook.
_MAX_REPLACEMENT = 38_000
_CLOSE = "</untrusted_context>"
_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")


def tool(name: object, arguments: object, mcp_context: object = None) -> Row:
    if mcp := mapping(mcp_context):
        name = f"mcp__{mcp.get('server_name')}__{mcp.get('tool_name')}".replace(".", "_")
    elif isinstance(name, str) and name.startswith("mcp_"):
        name = "mcp__" + name.removeprefix("mcp_").replace("_", "__", 1).replace(".", "_")
    return translate_tool(TOOLS, name, arguments)


def result(call: ToolCall, text: str, error: bool) -> Row:
    """The fields of a ToolResult, from what the model would be told."""
    tool = call.tool
    _, output, after = split_wrapper(tool, text)
    cut = len(output) > _SHOWN and (tool == "Bash" or tool.startswith("mcp__"))
    fields = {"output": output, "error": error, "max_replacement_chars": _MAX_REPLACEMENT}
    fields["shown"] = len(output[-_SHOWN:].encode()) if cut else None
    if tool == "AskUserQuestion":
        answers = mapping(json_object(output).get("answers"))
        return fields | with_answers(call, (answers.get(str(index)) for index in count()))
    if tool != "Bash" or error:
        return fields
    if code := re.search(r"Exit Code: (-?[1-9]\d*)", after):
        return fields | {"exit_code": int(code[1]), "error": True}
    if "PGID" in after and "Signal" not in after:  # Success is the absence of a code.
        return fields | {"exit_code": 0}
    running = output.startswith(("Command moved to background", "Command is running in background"))
    return fields | {"running": running, "error": "Signal" in after or output.startswith("Command was ")}


def split_wrapper(tool: str, text: str) -> tuple[str, str, str]:
    """What Gemini CLI puts before a tool's own output, that output, and what it puts after."""
    opening = re.match(r"(?:Output too large\..*\n)?(<untrusted_context.*>\n)?", text)
    assert opening
    start, end = opening.end(), len(text)
    if opening[1] and (close := text.rfind(f"\n{_CLOSE}")) >= start:
        end = close
    if tool == "Bash" and text.startswith("Output: ", start):
        start += len("Output: ")
        for label in reversed(_TRAILER):
            if text.startswith(label, (line := text.rfind("\n", start, end)) + 1) and line >= 0:
                end = line
    return text[:start], text[start:end], text[end:]


def rewrap(tool: str, text: str, output: str) -> str:
    """Another output inside the same wrapper, above the same exit code."""
    before, _, after = split_wrapper(tool, text)
    return before + output.replace(_CLOSE, "&lt;/untrusted_context&gt;") + after
