"""What Claude Code's own text means, in a hook's payload and in a transcript alike."""

import re
from typing import Any

from jevk.hosts.adapters._shared.rows import mapping

# A longer result is saved to a file, and the model sees only a preview.
BASH_MAX_REPLACEMENT, MCP_MAX_REPLACEMENT, FAILURE_MAX_REPLACEMENT = 30_000, 48_000, 10_000
PREVIEW_BYTES = 2_300

_EXIT = re.compile(r"(?:Error: )?Exit code (\d{1,3})(?:\n|$)")
_REFUSED = re.compile(
    r"The user doesn't want to|\[Request interrupted by user|Permission (?:to use|for this)"
    r"|Claude requested permissions|PreToolUse:|Hook PreToolUse"
)
_NOTICE = re.compile(
    r"<(?:task-notification|local-command-\w+|bash-\w+|[\w-]+-(?:message|event|hook)\b|channel )"
    r"|\[Request interrupted|\w+ hook feedback:|Caveat: The messages below"
    r"|(?:Another Claude|A peer) session sent"
    r"|This session is being continued from|\[SYSTEM NOTIFICATION"
)
_ASIDES = ("system-reminder", "ide_opened_file", "ide_selection", "command-message")
_REMINDERS = (("<system-reminder>", "</system-reminder>"), ("REMINDER: You MUST include", "hyperlinks."))
_TAGS = re.compile(r"</?command-(?:name|args)>")


def user_text(prompt: str) -> str:
    """What the user typed; nothing if the host wrote the prompt."""
    for tag in _ASIDES:
        first, *rest = prompt.split(f"<{tag}>")
        prompt = first + "".join(part.partition(f"</{tag}>")[2] for part in rest)
    prompt = _TAGS.sub("", prompt).strip()
    return "" if _NOTICE.match(prompt) else prompt


def strip_reminders(shown: str) -> str:
    """Remove the reminders that the host adds to a result. Hooks never get them."""
    for start, end in _REMINDERS:
        if shown.rstrip().endswith(end) and start in shown:
            shown = shown.rpartition(start)[0].rstrip()
    return shown


def failure(error: str) -> dict[str, Any]:
    """The fields of a ToolResult for a call that failed."""
    exited = _EXIT.match(error)
    fields: dict[str, Any] = {
        "output": error,
        "error": True,
        "max_replacement_chars": FAILURE_MAX_REPLACEMENT,
    }
    if exited:
        return fields | {"exit_code": int(exited[1])}
    return fields | {"refused": bool(_REFUSED.match(error))}


def success(tool: str, response: object) -> dict[str, Any]:
    """The fields of a ToolResult that say how a call that the host calls a success really ended."""
    if tool != "Bash":
        return {
            "max_replacement_chars": MCP_MAX_REPLACEMENT,
            "running": mapping(response).get("isAsync") is True,
        }
    shell = mapping(response)
    running = bool(shell.get("backgroundTaskId"))
    unknown = (
        running
        or shell.get("interrupted")
        or shell.get("exitMeaning")
        or shell.get("returnCodeInterpretation")
    )
    return {
        "max_replacement_chars": BASH_MAX_REPLACEMENT,
        "running": running,
        "exit_code": None if unknown else 0,
    }
