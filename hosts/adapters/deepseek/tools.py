"""DeepSeek Harness's tools and their results, in the kernel's words."""

import re

from jevk.hosts.adapters._shared.rows import blocks, mapping, saved_output, text
from jevk.hosts.adapters._shared.translation import Tools, json_object, translate_tool, with_answers
from jevk.kernel.events import SHELL_TOOLS, ToolCall
from jevk.kernel.host import Row

_TOOLS: Tools = {
    "bash": ("Bash", {}),
    "pwsh": ("PowerShell", {}),
    "job_output": ("BashOutput", {}),
    "read": ("Read", {}),
    "write": ("Write", {}),
    "edit": ("Edit", {}),
    "grep": ("Grep", {}),
    "glob": ("Glob", {}),
    "web_fetch": ("WebFetch", {}),
    "web_search": ("WebSearch", {}),
    "subagent": ("Agent", {}),
    "skill": ("Skill", {}),
    "ask_user_question": ("AskUserQuestion", {}),
    "exit_plan_mode": ("ExitPlanMode", {}),
    "todo_write": ("TodoWrite", {}),
}
_EDITOR_KEYS = {"path": "file_path", "file_text": "content", "old_str": "old_string", "new_str": "new_string"}
_EDITOR: Tools = {  # By the `command` of `str_replace_editor`.
    command: (tool, _EDITOR_KEYS)
    for command, tool in {"view": "Read", "create": "Write", "str_replace": "Edit", "insert": "Edit"}.items()
}
_SHOWN, _MAX_REPLACEMENT = 50_000, 48_000  # After the hook, the host cuts a text at 12,500 estimated tokens.
_MARKERS = ("[exit code: ", "[killed by signal: ", "[timed out after ", "[stopped: ", "[sandbox")
_REFUSED = (
    r'Error: (?:the user rejected |(?:approval for )?tool "\w+" (?:requires approval|was cancelled)|jevk\b)'
)
_RUNNING = r"\Astarted background job |\[still running after \d+ms; moved to background job "


def tool(name: object, arguments: object) -> Row:
    if name == "str_replace_editor":
        return translate_tool(_EDITOR, json_object(arguments).get("command"), arguments)
    return translate_tool(_TOOLS, name, arguments)


def result(call: ToolCall, given: Row) -> Row:
    """The fields of a ToolResult. A stored one lacks `value`, so its exit code comes from the text."""
    whole, value = text(given.get("content")), mapping(given.get("value"))
    fields: Row = {"output": whole, "max_replacement_chars": _MAX_REPLACEMENT}
    if given.get("isError"):
        own_error = not call.tool.startswith("mcp__")  # A server may write anything.
        return fields | {"error": True, "refused": own_error and bool(re.match(_REFUSED, whole))}
    if call.tool == "AskUserQuestion":
        return fields | _answers(call, whole)
    if call.tool == "ExitPlanMode":
        return fields | {"refused": not whole.startswith("Plan approved")}
    if call.tool not in SHELL_TOOLS:
        return fields
    if value.get("kind") != "foreground" and re.search(_RUNNING, whole[-600:]):
        return fields | {"running": True}
    output, trailer = split(whole)
    stated = re.search(r"\[exit code: (-?\d{1,9})\]\Z", trailer)
    code = value.get("exitCode", int(stated[1]) if stated else None if "[killed by" in trailer else 0)
    output = _full_output(value) or output
    if len(whole) > _SHOWN or len(output) > len(whole):
        fields["shown"] = len(whole[-_SHOWN:].encode())
    return fields | {
        "output": output,
        "exit_code": code if isinstance(code, int) else None,
        "error": code != 0,
    }


def _answers(call: ToolCall, output: str) -> Row:
    by_id = {text(each.get("id")): each for each in blocks(json_object(output).get("answers"))}
    found = (by_id.get(text(question.get("id")), {}) for question in blocks(call.input.get("questions")))
    return with_answers(call, (each.get("custom") or each.get("selected") for each in found))


def split(whole: str) -> tuple[str, str]:
    """A command's output, and the host's lines on how it ended."""
    start = end = len(whole)
    while end > 0 and whole.startswith(_MARKERS, line := whole.rfind("\n", 0, end) + 1):
        start, end = line, line - 1
    return whole[:start], whole[start:]


def _full_output(value: Row) -> str:
    """Both streams whole, laid out as the host does it, if it kept only the end of one."""
    streams = [mapping(value.get(name)) for name in ("stdout", "stderr")]
    if not any(stream.get("truncated") for stream in streams):
        return ""
    out, err = (
        saved_output(it.get("spillPath")) if it.get("truncated") else text(it.get("text")) for it in streams
    )
    if out is None or err is None:
        return ""
    return out + "\n" * (out[-1:] not in "\n") + f"[stderr]\n{err}" if err else out
