"""What Claude Code's own text means, in a hook's payload and in a transcript alike."""

import re
from html import unescape

from jevk.hosts.adapters._shared.rows import mapping, text
from jevk.kernel.events import SHELL_TOOLS, ToolCall
from jevk.kernel.host import Row

# A longer result is saved to a file, and the model sees only a preview.
_MAX_SHELL_CHARS, _MAX_OTHER_CHARS, _MAX_FAILURE_CHARS = 30_000, 48_000, 10_000
PREVIEW_BYTES = 2_300

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})(?:\r?\n|$)")
_REFUSED = re.compile(
    r"The user doesn't want to|\[Request interrupted by user|Permission (?:to use|for this)"
    r"|Claude requested permissions|PreToolUse:|Hook PreToolUse"
    r"|<tool_use_error>(?:Sibling tool call|Cancelled: parallel)"
)
_NOTICE = re.compile(
    r'<(?:local-command-\w+|bash-\w+|[\w-]+-(?:notification|message|event|hook)\b|channel )|\{"task_id":'
    r"|\[Request interrupted|\w+ hook feedback:|Caveat: The messages below"
    r"|(?:Another Claude|A peer) session sent|This session is being continued from|\[SYSTEM NOTIFICATION"
)
# Tags around text that the host, or an app built on it, adds to a prompt.
_ADDED = (
    "system-reminder",
    "system_instruction",
    "system-instruction",
    "ide_opened_file",
    "ide_selection",
    "command-message",
)
_REMINDERS = (("<system-reminder>", "</system-reminder>"), ("REMINDER: You MUST include", "hyperlinks."))
_COMMAND_TAGS = re.compile(r"</?command-(?:name|args)>")
_SLASH_COMMAND = re.compile(r"/[\w:.-]+(?:\s|$)")


def user_text(prompt: str) -> str:
    """What the user typed. Empty if the host wrote the prompt."""
    for tag in _ADDED if "<" in prompt else ():
        first, *rest = prompt.split(f"<{tag}>")
        prompt = first + "".join(part.partition(f"</{tag}>")[2] for part in rest)
    prompt = _COMMAND_TAGS.sub("", re.sub(r"</command-name>\s*", " ", prompt)).strip()
    return "" if _NOTICE.match(prompt) else prompt


def is_slash_command(prompt: str) -> bool:
    return bool(_SLASH_COMMAND.match(prompt))


def strip_reminders(shown: str) -> str:
    """Remove the reminders that the host adds to a result. Hooks never get them."""
    for start, end in _REMINDERS:
        if shown[-200:].rstrip().endswith(end) and start in shown:
            shown = shown.rpartition(start)[0].rstrip()
    return shown


def arguments(tool: str, given: object) -> Row:
    """A call's input. Only the user's reply may set `answers`, never the model's call."""
    fields = mapping(given)
    return {"questions": fields.get("questions", [])} if tool == "AskUserQuestion" else fields


def failure(error: str) -> Row:
    """The fields of a ToolResult for a call that failed."""
    fields: Row = {"output": error, "error": True, "max_replacement_chars": _MAX_FAILURE_CHARS}
    if exited := _EXIT.match(error):
        return fields | {"exit_code": int(exited[1])}
    return fields | {"refused": bool(_REFUSED.match(error))}


def success(call: ToolCall, response: object) -> Row:
    """The fields of a ToolResult, other than its output, for a call that the host counts as a success."""
    data = mapping(response)
    if call.tool in SHELL_TOOLS:
        running = bool(data.get("backgroundTaskId"))
        unknown = running or any(map(data.get, ("interrupted", "exitMeaning", "returnCodeInterpretation")))
        return {
            "max_replacement_chars": _MAX_SHELL_CHARS,
            "running": running,
            "exit_code": None if unknown else 0,
        }
    fields: Row = {"max_replacement_chars": _MAX_OTHER_CHARS, "running": data.get("isAsync") is True}
    if call.tool == "AskUserQuestion":
        away = "afkTimeoutMs" in data  # The dialog closed by itself.
        fields["input"] = call.input | {"answers": {} if away else mapping(data.get("answers"))}
    elif call.tool == "ExitPlanMode":
        # A subagent's plan is approved by the agent that started it.
        by_user = not (call.agent or data.get("isAgent") or data.get("awaitingLeaderApproval"))
        fields["input"] = {"plan": text(data.get("plan") or call.input.get("plan")) if by_user else ""}
    elif call.tool in ("TaskOutput", "BashOutput"):
        task = mapping(data.get("task")) or data
        code = task.get("exitCode")
        fields |= {
            "running": task.get("status") == "running",
            "exit_code": code if isinstance(code, int) else None,
        }
    return fields


def task_end(prompt: str) -> Row:
    """The tags of a notice that a background task has ended, with its `exit_code`. Empty for other text."""
    if not prompt.lstrip().startswith("<task-notification>"):
        return {}
    head, _, result = prompt.partition("<result>")  # A subagent's result may hold any tags.
    names = ("task-id", "tool-use-id", "output-file", "status", "summary")
    tags: Row = {name: head.partition(f"<{name}>")[2].partition(f"</{name}>")[0] for name in names}
    code = re.search(r"exit code (-?\d{1,10})\)?$", tags["summary"][-40:])
    tags |= {"result": unescape(result.rpartition("</result>")[0]), "exit_code": code and int(code[1])}
    return tags if tags["status"] not in ("", "running") else {}


def task_result(tags: Row) -> Row:
    """The fields of the ToolResult for a background task's end."""
    return {
        "output": tags["result"] or unescape(tags["summary"]),
        "exit_code": tags["exit_code"],
        "error": tags["status"] != "completed",
        "max_replacement_chars": 0,
    }


def foreground(started: Row) -> Row:
    """The input of a call that started a background task, for the result that ends it."""
    return {key: value for key, value in started.items() if key != "run_in_background"}
