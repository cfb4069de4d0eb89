"""What `jevk install claude-code` adds."""

import json
from collections.abc import Mapping
from pathlib import Path

from jevk.hosts.adapters.claude_code import module, relay, scheduled
from jevk.hosts.install.entries import HOOK_SECONDS, hook_groups, matcher, notices_line
from jevk.hosts.resident.command import shell_line
from jevk.kernel.events import ToolCall, ToolResult
from jevk.kernel.host import Row
from jevk.kernel.installation import File, Piece, Setting, Target
from jevk.kernel.support.files import user_folder

_SESSION_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SubagentStop", "TaskCompleted", "PreCompact")
# Results that tell the adapter who said what, whether or not a point listens to them.
_CONVERSATION_TOOLS = ("AskUserQuestion", "ExitPlanMode", *scheduled.TOOLS)


def _hooks(target: Target, settings: Path, host: str) -> list[Setting]:
    def handler(command: str) -> Row:
        return {"type": "command", "command": command, "timeout": HOOK_SECONDS}

    line = shell_line(target, host)
    calls = matcher(target.tools[ToolCall])
    results = matcher([*target.tools[ToolResult], *_CONVERSATION_TOOLS])
    tool_events = {"PreToolUse": calls, "PostToolUse": results, "PostToolUseFailure": results}
    return [
        *hook_groups(settings, dict.fromkeys(_SESSION_EVENTS, ""), handler(line)),
        *hook_groups(settings, tool_events, handler(relay.skippable(line))),
        *hook_groups(settings, {"SessionEnd": ""}, handler(notices_line(target, host))),
    ]


def folder(env: Mapping[str, str]) -> Path:
    return user_folder(env, "CLAUDE_CONFIG_DIR", ".claude")


def pieces(target: Target, host: str) -> list[Piece]:
    root = target.project / ".claude" if target.project else folder(target.env)
    # The commands hold this machine's paths, so a project gets them in the file that is not committed.
    settings = root / ("settings.local.json" if target.project else "settings.json")
    # Claude Code loads a plugin that lies in its skills folder with no further step.
    plugin = root / "skills" / "jevk-history"
    manifest = {
        "name": plugin.name,
        "description": "Lets jevk answer faster, change failed results and compact",
    }
    return [
        *_hooks(target, settings, host),
        Setting(*_server_place(target), target.server(type="stdio")),
        File(plugin / ".claude-plugin" / "plugin.json", json.dumps(manifest) + "\n"),
        File(plugin / "hooks" / "hooks.json", '{"modules": ["./module.js"]}\n'),
        File(plugin / "hooks" / "module.js", module.source([*target.launcher, host])),
    ]


def _server_place(target: Target) -> tuple[Path, tuple[str, ...]]:
    state = user_folder(target.env, "CLAUDE_CONFIG_DIR") / ".claude.json"
    scope = ("projects", str(target.project)) if target.project else ()
    return state, (*scope, "mcpServers", "jevk")
