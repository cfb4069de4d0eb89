"""A tool's part of an OpenCode message, in the kernel's words."""

from jevk.hosts.adapters._shared.rows import mapping, saved_output, text
from jevk.hosts.adapters._shared.translation import Tools, translate_tool, with_answers
from jevk.kernel.events import ToolCall
from jevk.kernel.host import Row

_PATH = {"filePath": "file_path"}
_TOOLS: Tools = {
    "bash": ("Bash", {}),
    "read": ("Read", _PATH),
    "write": ("Write", _PATH),
    "edit": ("Edit", _PATH | {"oldString": "old_string", "newString": "new_string"}),
    "apply_patch": ("Edit", {"patchText": "patch"}),
    "patch": ("Edit", {"patchText": "patch"}),
    "multiedit": ("MultiEdit", _PATH),
    "grep": ("Grep", {}),
    "glob": ("Glob", {}),
    "webfetch": ("WebFetch", {}),
    "websearch": ("WebSearch", {}),
    "codesearch": ("WebSearch", {}),
    "task": ("Agent", {}),
    "skill": ("Skill", {}),
    "question": ("AskUserQuestion", {}),
    "plan_exit": ("ExitPlanMode", {"plan": "unseen_text"}),  # The user approves a file, not an argument.
    "todowrite": ("TodoWrite", {}),
}
_MAX_REPLACEMENT = 50_000  # OpenCode's default limit on a result is 51,200 bytes.
_REFUSALS = ("The user rejected permission", "The user has specified a rule", "jevk")
_TRAILER = "\n\n<shell_metadata>\n"


def tool(part: Row) -> Row:
    """An MCP tool is named SERVER_TOOL, and nothing says where the server's name ends."""
    name = text(part.get("tool"))
    if name not in _TOOLS and "_" in name:
        name = "mcp__" + name.replace("_", "__", 1)
    return translate_tool(_TOOLS, name, mapping(part.get("state")).get("input"))


def result(call: ToolCall, part: Row) -> Row:
    """The fields of a ToolResult."""
    state, (output, _) = mapping(part.get("state")), split(part)
    if state.get("status") == "error":
        refused = output.startswith(_REFUSALS)
        return {"output": output, "error": True, "refused": refused}
    fields: Row = {"output": output, "max_replacement_chars": _MAX_REPLACEMENT}
    metadata = mapping(state.get("metadata"))
    if call.tool == "AskUserQuestion" and isinstance(answers := metadata.get("answers"), list):
        return fields | with_answers(call, answers)
    if call.tool != "Bash":
        return fields
    if (whole := saved_output(metadata.get("outputPath"))) is not None:
        fields |= {"output": whole, "shown": len(output.encode())}
    code = metadata.get("exit")  # It is null after a timeout.
    return fields | {
        "exit_code": code if isinstance(code, int) else None,
        "error": "exit" in metadata and code != 0,
    }


def split(part: Row) -> tuple[str, str]:
    """What the model reads: the tool's own output, and the host's remark on how a command ended."""
    state = mapping(part.get("state"))
    whole = text(state.get("error") or state.get("output"))
    end = whole.rfind(_TRAILER) if whole.endswith("</shell_metadata>") else -1
    return (whole, "") if end < 0 else (whole[:end], whole[end:])
