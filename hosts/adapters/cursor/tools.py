"""Cursor's tools and their results, in the kernel's terms."""

from pathlib import Path

from jevk.hosts.adapters._shared.patches import FileChange, edit_input
from jevk.hosts.adapters._shared.rows import saved_output, text
from jevk.hosts.adapters._shared.translation import Tools, json_object, translate_tool
from jevk.kernel.host import Row

_PATH = {"path": "file_path"}
TOOLS: Tools = {
    "Shell": ("Bash", {"cwd": "workdir"}),
    "Read": ("Read", _PATH),
    "Write": ("Write", _PATH | {"contents": "content"}),
    "StrReplace": ("Edit", _PATH),
    "Delete": ("Edit", _PATH),
    "Grep": ("Grep", {"file_path": "path"}),
    "Fetch": ("WebFetch", {}),
    "Task": ("Agent", {}),
}


def tool(payload: Row) -> Row:
    name, server = text(payload.get("tool_name")), text(payload.get("mcp_server_name"))
    if server or name.startswith("MCP:") or payload.get("hook_event_name") == "beforeMCPExecution":
        name = f"mcp__{server or 'cursor'}__{name.removeprefix('MCP:')}"
    fields = translate_tool(TOOLS, name, payload.get("tool_input"))
    if name == "Delete":
        fields["input"] = edit_input([FileChange("delete", text(fields["input"].get("file_path")))])
    return fields


def as_edit(write: Row, cwd: str) -> Row:
    """Cursor reports every edit as a Write of the whole file. If most lines stay, it is really an Edit."""
    path = text(write["input"].get("file_path"))
    old = (saved_output(str(Path(cwd, path))) or "").splitlines(keepends=True)
    new = text(write["input"].get("content")).splitlines(keepends=True)
    old_lines, new_lines = set(old), set(new)
    removed = [line for line in old if line not in new_lines]
    if not old or len(removed) * 2 > len(old):
        return write
    added = "".join(line for line in new if line not in old_lines)
    return {"tool": "Edit", "input": {"file_path": path, "old_string": "".join(removed), "new_string": added}}


def result(payload: Row, tool: str) -> Row:
    """The fields of a ToolResult. File tools report a status, and never their text."""
    if payload.get("hook_event_name") == "postToolUseFailure":
        refused = payload.get("failure_type") == "permission_denied"
        return {"output": text(payload.get("error_message")), "error": True, "refused": refused}
    output = json_object(payload.get("tool_output"))
    if isinstance(code := output.get("exitCode"), int):
        body = "\n".join(filter(None, (text(output.get(key)) for key in ("stdout", "stderr", "output"))))
        return {"output": body, "exit_code": code, "error": bool(code)}
    return {
        "output": text(output.get("content")) or text(payload.get("tool_output")),
        "error": bool(output.get("isError")),
        "running": tool == "Bash" and "shell_id" in output,
    }
