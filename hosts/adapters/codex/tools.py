"""Codex's tools and their results, in the kernel's words."""

import re
import shlex
from pathlib import PurePath

from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import Tools, json_object, translate_tool, with_answers
from jevk.kernel.events import ToolCall
from jevk.kernel.host import Row
from jevk.kernel.support.validation import as_text

_TOOLS: Tools = {
    "exec_command": ("Bash", {"cmd": "command"}),
    "shell": ("Bash", {}),
    "shell_command": ("Bash", {}),
    "apply_patch": ("Edit", {"command": "patch", "input": "patch"}),
    "request_user_input": ("AskUserQuestion", {}),
    "spawn_agent": ("Agent", {"message": "prompt"}),
    "collaborationspawn_agent": ("Agent", {"message": "prompt"}),
}

# As measured on 0.177: what the model is shown of an MCP result, and of a hook's replacement.
_MCP_BYTES = 48_000
_REPLACEMENT_BYTES = 9_500


def tool(name: object, arguments: object) -> Row:
    fields = translate_tool(_TOOLS, name, arguments)
    if isinstance(argv := fields["input"].get("command"), list) and fields["tool"] == "Bash":
        argv = list(map(str, argv))
        if len(argv) == 2 and argv[0] == "apply_patch":
            return translate_tool(_TOOLS, *argv)
        scripted = len(argv) == 3 and PurePath(argv[0]).name.endswith("sh") and argv[1] in ("-c", "-lc")
        fields["input"]["command"] = argv[2] if scripted else shlex.join(argv)
    return fields


def result(response: object, exit_code: object = None) -> Row:
    """The fields of a ToolResult, from a command's output or a whole MCP result."""
    mcp = mapping(response)
    structured = mcp.get("structuredContent")
    # The model gets the structured part in direct mode, and whichever a script prints in code mode.
    output = "\n".join(dict.fromkeys(filter(None, (text(mcp.get("content", response)), as_text(structured)))))
    size = len(output.encode())
    code = exit_code if isinstance(exit_code, int) else None
    return {
        "output": output,
        "exit_code": code,
        "error": bool(code or mcp.get("isError")),
        "shown": _MCP_BYTES if mcp and size > _MCP_BYTES else None,
        "max_replacement_chars": _REPLACEMENT_BYTES * len(output) // size if size else _REPLACEMENT_BYTES,
    }


def answers(call: ToolCall, output: str) -> Row:
    """The `input` of a question's result. Empty for any other tool."""
    if call.tool != "AskUserQuestion":
        return {}
    by_id = mapping(json_object(output).get("answers"))
    ids = (text(question.get("id")) for question in blocks(call.input.get("questions")))
    return with_answers(call, (mapping(by_id.get(each)).get("answers") for each in ids))


def split_header(body: str) -> tuple[str, str]:
    """The lines that Codex puts above a command's output for the model, and the output."""
    head = re.match(
        r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output).*\n)+Output:\n?", body
    )
    return (head[0], body[head.end() :]) if head else ("", body)


def in_code_mode(call_id: str) -> bool:
    """A script made this call. The model reads what the script prints, which no hook can change."""
    return call_id.startswith("exec-")
