"""Hermes's tools, and the JSON text in which they answer, in the kernel's words."""

import json
import shlex

from jevk.hosts.adapters._shared.rows import text
from jevk.hosts.adapters._shared.text_fields import read_text, replace_text
from jevk.hosts.adapters._shared.translation import (
    Tools,
    json_object,
    single_question,
    translate_tool,
    with_answers,
)
from jevk.kernel.events import ToolCall
from jevk.kernel.host import Row

_PATH = {"path": "file_path"}
_TOOLS: Tools = {
    "terminal": ("Bash", {"background": "run_in_background"}),
    "read_file": ("Read", _PATH),
    "write_file": ("Write", _PATH),
    "patch": ("Edit", _PATH),
    "search_files": ("Grep", {}),
    "web_search": ("WebSearch", {}),
    **dict.fromkeys(("web_extract", "browser_navigate", "browser_snapshot"), ("WebFetch", {})),
    "delegate_task": ("Agent", {"goal": "prompt"}),
    "skill_view": ("Skill", {}),
    "clarify": ("AskUserQuestion", {}),
    "todo": ("TodoWrite", {}),
}
_BODIES = ("output", "content", "result", "snapshot")  # The key under which a tool puts its text.
_NO_ANSWER = ("[", "The user did not provide a response")  # What Hermes says when nobody replies.
_MAX_REPLACEMENT = 50_000
_SAVED, _PREVIEW = 100_000, 1_500  # After the hook, a longer result goes to a file and leaves a preview.


def tool(name: object, arguments: object) -> Row:
    if name == "execute_code":  # As a command, a script is read and saved for like any other.
        code = text(json_object(arguments).get("code"))
        return {"tool": "Bash", "input": {"command": shlex.join(["python3", "-c", code])}}
    fields = translate_tool(_TOOLS, name, arguments)
    return single_question(fields) if name == "clarify" else fields


def result(call: ToolCall, raw: str) -> Row:
    """The fields of a ToolResult."""
    before, data, after = _split_wrapper(raw)
    error, code = text(data.get("error")), data.get("exit_code")
    if key := _body(data):
        output = data[key]
    else:
        output = read_text(data or raw.removeprefix(before).removesuffix(after))
    fields = {"output": output, "error": bool(error), "max_replacement_chars": _MAX_REPLACEMENT}
    fields["shown"] = _PREVIEW if len(raw) > _SAVED else None
    if call.tool == "AskUserQuestion":
        answer = text(data.get("user_response"))
        return fields | with_answers(call, [] if answer.startswith(_NO_ANSWER) else [answer])
    if call.tool != "Bash":
        return fields | {"refused": list(data) == ["error"] and error.startswith("jevk")}
    # A call that a plugin blocked has an error and nothing else.
    if data.get("status") in ("blocked", "pending_approval") or list(data) == ["error"]:
        return fields | {"error": True, "refused": True}
    if "session_id" in data:  # Of a background process, whose exit code of 0 only says that it started.
        return fields | {"running": True}
    return fields | {"exit_code": code, "error": code != 0} if isinstance(code, int) else fields


def rewrap(raw: str, output: str) -> str:
    before, data, after = _split_wrapper(raw)
    if not data:
        return f"{before}{output}{after}"
    if key := _body(data):
        return before + _to_json(data | {key: output}) + after
    same_lines = output.count("\n") == read_text(data).count("\n")
    return before + _to_json(replace_text(data, output) if same_lines else {"output": output}) + after


def add_note(raw: str, note: str) -> str:
    """Hermes parses a result again, so JSON stays JSON. The note comes first, to be in any preview."""
    data = json_object(raw)
    return _to_json({"jevk": note} | data | {"jevk": note}) if data else f"{note}\n\n{raw}"


def _split_wrapper(raw: str) -> tuple[str, Row, str]:
    """In the history, Hermes may have put a wrapper around a result, or a hint after it."""
    if data := json_object(raw):
        return "", data, ""
    wrapped = raw.startswith("<untrusted_tool_result")
    start = raw.find("\n\n") + 2 if wrapped else 0
    end = raw.find("\n", start) % (len(raw) + 1)
    if data := json_object(raw[start:end]):
        return raw[:start], data, raw[end:]
    return (raw[:start], {}, raw[raw.rfind("\n") :]) if wrapped else ("", {}, "")


def _body(data: Row) -> str:
    """The key of a result's only text, if it has one. An error may repeat that text, so it is read too."""
    keys = () if "structuredContent" in data or data.get("error") else _BODIES
    return next((key for key in keys if isinstance(data.get(key), str) and data[key]), "")


def _to_json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False)
