"""DeepSeek Harness's tools and their results, in the kernel's words."""

import re

from jevk.hosts.adapters._shared.rows import mapping, saved_output, text
from jevk.hosts.adapters._shared.translation import Tools, translate_tool
from jevk.kernel.host import Row

_TOOLS: Tools = {
    "bash": ("Bash", {}),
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
_SHOWN, _MAX_REPLACEMENT = 50_000, 48_000  # After the hook, the host cuts a text at 12,500 estimated tokens.
_MARKERS = ("[exit code: ", "[killed by signal: ", "[timed out after ", "[stopped: ", "[sandbox")
_REFUSED = (
    r'Error: (?:the user rejected |(?:approval for )?tool "\w+" (?:requires approval|was cancelled)|jevk\b)'
)
_RUNNING = r"\Astarted background job |\[still running after \d+ms; moved to background job "


def tool(name: object, arguments: object) -> Row:
    return translate_tool(_TOOLS, name, arguments)


def result(tool: str, given: Row) -> Row:
    """The fields of a ToolResult. A stored one lacks `value`, so its exit code comes from the text."""
    whole, value = text(given.get("content")), mapping(given.get("value"))
    fields: Row = {"output": whole, "max_replacement_chars": _MAX_REPLACEMENT}
    if given.get("isError"):
        return fields | {"error": True, "refused": tool == "Bash" and bool(re.match(_REFUSED, whole))}
    if tool != "Bash":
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
