"""What `jevk install claude-code` adds."""

import json
from collections.abc import Mapping
from pathlib import Path

from jevk.hosts.adapters.claude_code import module, scheduled
from jevk.hosts.install.entries import HOOK_SECONDS, hook_groups, matcher
from jevk.hosts.resident.command import shell_line
from jevk.kernel.events import ToolCall, ToolResult
from jevk.kernel.installation import File, Piece, Setting, Target

_SESSION_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "Stop",
    "SubagentStop",
    "TaskCompleted",
    "PreCompact",
    "SessionEnd",
)


def _events(target: Target) -> dict[str, str]:
    """Each event, with the matcher for its tools."""
    results = matcher([*target.tools[ToolResult], *scheduled.TOOLS])
    tools = {
        "PreToolUse": matcher(target.tools[ToolCall]),
        "PostToolUse": results,
        "PostToolUseFailure": results,
    }
    return dict.fromkeys(_SESSION_EVENTS, "") | tools


def folder(env: Mapping[str, str], home: Path | None = None) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path(home or env.get("HOME") or Path.home(), ".claude"))


def pieces(target: Target, host: str) -> list[Piece]:
    root = target.project / ".claude" if target.project else folder(target.env, target.home)
    # The commands hold this machine's paths, so a project gets them in the file that is not committed.
    settings = root / ("settings.local.json" if target.project else "settings.json")
    handler = {"type": "command", "command": shell_line(target, host), "timeout": HOOK_SECONDS}
    # Claude Code loads a plugin that lies in its skills folder with no further step.
    plugin = root / "skills" / "jevk-history"
    manifest = {"name": plugin.name, "description": "Lets jevk thin failed commands and compact history"}
    return [
        *hook_groups(settings, _events(target), handler),
        Setting(*_server_place(target), target.server(type="stdio")),
        File(plugin / ".claude-plugin" / "plugin.json", json.dumps(manifest) + "\n"),
        File(plugin / "hooks" / "hooks.json", '{"modules": ["./module.js"]}\n'),
        File(plugin / "hooks" / "module.js", module.source([*target.launcher, host])),
    ]


def _server_place(target: Target) -> tuple[Path, tuple[str, ...]]:
    state = Path(target.env.get("CLAUDE_CONFIG_DIR") or target.home) / ".claude.json"
    scope = ("projects", str(target.project)) if target.project else ()
    return state, (*scope, "mcpServers", "jevk")
