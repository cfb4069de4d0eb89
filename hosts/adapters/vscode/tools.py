"""The tools of VS Code and Copilot CLI, and their results, in the kernel's terms."""

import re

from jevk.hosts.adapters._shared.rows import blocks
from jevk.hosts.adapters._shared.translation import (
    Tools,
    json_object,
    single_question,
    translate_tool,
    with_answers,
)
from jevk.kernel.events import SHELL_TOOLS, ToolCall
from jevk.kernel.host import Row

_FILE = {"filePath": "file_path", "path": "file_path"}
_EDIT = _FILE | {"oldString": "old_string", "newString": "new_string", "input": "patch"}
_EDIT |= {"old_str": "old_string", "new_str": "new_string", "code": "new_string"}
_SHELL = {"isBackground": "run_in_background", "input": "command"}
# Copilot CLI gives hooks Claude Code's names, with its own arguments. Its transcript has its own names.
_TOOLS: Tools = {
    **dict.fromkeys(("run_in_terminal", "send_to_terminal", "bash", "write_bash", "Bash"), ("Bash", _SHELL)),
    **dict.fromkeys(("powershell", "write_powershell"), ("PowerShell", _SHELL)),
    **dict.fromkeys(("read_bash", "read_powershell", "get_terminal_output"), ("BashOutput", {})),
    **dict.fromkeys(("get_task_output", "read_agent"), ("TaskOutput", {})),
    **dict.fromkeys(("read_file", "view", "Read"), ("Read", _FILE)),
    **dict.fromkeys(("create_file", "create", "Write"), ("Write", _FILE | {"file_text": "content"})),
    **dict.fromkeys(("replace_string_in_file", "insert_edit_into_file", "apply_patch"), ("Edit", _EDIT)),
    **dict.fromkeys(("edit", "Edit"), ("Edit", _EDIT)),
    **dict.fromkeys(("fetch_webpage", "web_fetch"), ("WebFetch", {})),
    **dict.fromkeys(("grep_search", "grep", "rg"), ("Grep", {"query": "pattern"})),
    **dict.fromkeys(("task", "runSubagent", "search_subagent"), ("Agent", {"query": "prompt"})),
    **dict.fromkeys(("ask_user", "AskUserQuestion"), ("AskUserQuestion", {})),
    "edit_notebook_file": (
        "NotebookEdit",
        {"filePath": "notebook_path", "newCode": "new_source", "editType": "edit_mode"},
    ),
    "glob": ("Glob", {}),
    "web_search": ("WebSearch", {}),
}
_EXIT = re.compile(r"\n?(?:Command exited with code (-?\d+)|<.* with exit code (-?\d+)>)\s*\Z")
_RUNNING = re.compile(r"(?:<command (?:started in|with shellId.* still running)|Agent started in background)")
_ANSWER = re.compile(r"User (?:selected|responded): (?!The user is not available)")


def tool(name: str, arguments: object) -> Row:
    if name == "multi_replace_string_in_file" and (
        parts := blocks(json_object(arguments).get("replacements"))
    ):
        edits = [translate_tool(_TOOLS, "Edit", part)["input"] for part in parts]
        paths = [edit.get("file_path") for edit in edits]
        return {"tool": "Edit", "input": {"file_path": paths[0], "file_paths": paths, "edits": edits}}
    fields = translate_tool(_TOOLS, _mcp_name(name), arguments)
    if fields["tool"] in SHELL_TOOLS and fields["input"].get("mode") == "async":
        fields["input"]["run_in_background"] = True
    return single_question(fields) if fields["tool"] == "AskUserQuestion" else fields


def _mcp_name(name: str) -> str:
    """VS Code says `mcp_SERVER_TOOL`, and Copilot CLI says `SERVER-TOOL`. Both can be ambiguous."""
    if name.startswith("mcp_") and not name.startswith("mcp__"):
        return "mcp__" + name.removeprefix("mcp_").replace("_", "__", 1)
    # A tool's name uses hyphens or underscores, seldom both.
    parts = re.fullmatch(r"([^_]+)-([^-]*_.*)", name) or re.fullmatch(r"([^-]+)-(.+)", name)
    return f"mcp__{parts[1]}__{parts[2]}" if parts and not name.startswith("mcp__") else name


def result(call: ToolCall, whole: str) -> Row:
    """The fields of a ToolResult for a call that the host counts as a success."""
    if call.tool == "AskUserQuestion":
        answer = _ANSWER.match(whole)
        return {"output": whole} | with_answers(call, [whole[answer.end() :]] if answer else [])
    if call.tool not in (*SHELL_TOOLS, "BashOutput", "Agent"):
        return {"output": whole}
    if ending := _EXIT.search(whole[-150:]):
        code = int(ending[1] or ending[2])
        return {"output": whole.removesuffix(ending[0]), "exit_code": code, "error": bool(code)}
    last_line = whole.rstrip().rpartition("\n")[2]
    running = call.input.get("run_in_background") or _RUNNING.match(whole) or _RUNNING.match(last_line)
    return {"output": whole, "running": bool(running)}
