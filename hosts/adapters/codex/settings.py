"""What goes into Codex's files, and whether the user has yet trusted it. jevk never records trust."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from jevk.hosts.install.entries import HOOK_SECONDS, SERVER_VARIABLES, hook_groups, matcher, notices_line
from jevk.hosts.resident.command import shell_line
from jevk.kernel.events import ToolCall, ToolResult
from jevk.kernel.installation import Finding, Setting, Target
from jevk.kernel.support.files import user_folder

_SESSION_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SubagentStop", "PreCompact")
_HOOK_NAMES = {"Edit": ["apply_patch"], "Write": ["apply_patch"], "AskUserQuestion": ["request_user_input"]}
_END_SECONDS = 3  # The most that Codex allows a SessionEnd hook.
_TRUST = "Start codex, run /hooks, and trust jevk's hooks."


def home(env: Mapping[str, str]) -> Path:
    return user_folder(env, "CODEX_HOME", ".codex")


def pieces(target: Target) -> list[Setting]:
    """Codex trusts a hook by its text and position, so any change needs the user's trust again."""
    hooks = _hooks_file(target)
    events = dict.fromkeys(_SESSION_EVENTS, "") | {
        "PreToolUse": matcher(target.tools[ToolCall], _HOOK_NAMES),
        "PostToolUse": matcher(target.tools[ToolResult], _HOOK_NAMES),
    }
    server = target.server(env_vars=list(SERVER_VARIABLES))
    handler = {"type": "command", "command": shell_line(target, "codex"), "timeout": HOOK_SECONDS}
    ending = {"command": notices_line(target, "codex"), "timeout": _END_SECONDS}
    return [
        Setting(hooks.with_name("config.toml"), ("mcp_servers", "jevk"), server),
        *hook_groups(hooks, events, handler),
        *hook_groups(hooks, {"SessionEnd": ""}, handler | ending),
    ]


def trust_findings(target: Target) -> Iterator[Finding]:
    """Codex skips an untrusted hook without a word."""
    from jevk.hosts.install.merge import our_members
    from jevk.kernel.support.editing.document import Document

    hooks, config = _hooks_file(target), home(target.env) / "config.toml"
    records = Document.read(config)
    listed = pieces(target)
    waiting = []
    for _, event, *position in our_members(Document.read(hooks), listed):
        origin = f"{re.sub('(?<=.)(?=[A-Z])', '_', str(event)).lower()}:{position[0]}:{position[-1]}"
        states = [records.get(("hooks", "state", f"{path}:{origin}")) for path in (hooks, hooks.resolve())]
        if not any(
            isinstance(it, dict) and it.get("trusted_hash") and it.get("enabled", True) for it in states
        ):
            waiting.append(str(event))
    if waiting:
        yield Finding(
            "codex", "warning", f"awaiting trust, and skipped until then: {', '.join(waiting)}", _TRUST
        )
    elif hooks.exists() and config.exists() and hooks.stat().st_mtime >= config.stat().st_mtime:
        yield Finding("codex", "warning", "hooks.json has changed, and may be awaiting trust again", _TRUST)


def _hooks_file(target: Target) -> Path:
    return (target.project / ".codex" if target.project else home(target.env)) / "hooks.json"
