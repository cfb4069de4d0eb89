"""Parts that several hosts' pieces have in common."""

import re
import shutil
import sys
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from jevk.hosts.adapters._shared.translation import non_empty
from jevk.hosts.resident.command import shell_line
from jevk.kernel.host import Row
from jevk.kernel.installation import Setting, Target

# How the launcher starts, in any environment. A hook that the user wrote around `jevk` is the user's.
LAUNCHER_MARK = "import launcher as jevk"
NOTICES_FLAG = "--notices"  # The reply is plain text for the user.
HOOK_SECONDS = 30  # Above the launcher's own limits, so that it is never the host that gives up.

# What `jevk mcp` reads, for hosts that start a server with a bare environment.
SERVER_VARIABLES = (
    *("JEVK_HOME", "HF_HOME", "HF_HUB_OFFLINE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
    *("JEVK_TEXT", "DBUS_SESSION_BUS_ADDRESS", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "all_proxy", "no_proxy"),
    *("OPENROUTER_API_KEY", "JEV_API_KEY", "JEV_SKILL_CONFIG"),
    *(f"SYSTEM_ONE_{it}" for it in ("URL", "MODEL", "PROVIDER", "API_KEY", "API_KEY_FILE", "ALLOW_REMOTE")),
    *(f"TYPESAFE_{it}" for it in ("API_KEY", "BASE_URL", "MODEL", "ALLOWED_HOSTS")),
)


def fail_safe_line(target: Target, *arguments: str, otherwise: str = "") -> str:
    """A hook line that exits 0 even when jevk's Python is gone, for hosts that block on a failed hook.

    `otherwise` is the reply for a host that also blocks on silence. The braces are for Cursor, which
    appends the payload to the line as a here-document: without them, only the last command would get it.
    """
    fallback = f"| grep -a . || echo '{otherwise}'" if otherwise else "|| true"
    return f"{{ {shell_line(target, *arguments)} 2>/dev/null {fallback}; }}"


def notices_line(target: Target, host: str) -> str:
    """The hook line for a session's end. It shows the notices that a headless run did not.

    They go to the host's own stderr, or else to the terminal. Failing both, the line exits 1, for which
    Claude Code prints a hook's stderr. It names `sh`, because Codex uses the login shell, which may be fish.
    """
    show = 'printf "%s\\n" "$m"'
    attempts = f"{show} 2>/dev/null >>/proc/$PPID/fd/2 || {show} 2>/dev/null >/dev/tty || ! {show} >&2"
    script = f'm=$("$@" 2>/dev/null); [ -z "$m" ] || {attempts}'
    return f"exec sh -c '{script}' sh {shell_line(target, host, NOTICES_FLAG)}"


def matcher(patterns: Iterable[str], names: Mapping[str, Iterable[str]] | None = None) -> str:
    """A regex for the tools that points listen to. Empty means every tool.

    `names` gives the host's names for each of the kernel's tools; without it they are the same.
    The regex has no anchors or brackets, because Cursor splits one at each "|".
    """
    wanted = sorted({"mcp__*__*" if pattern == "mcp__*" else pattern for pattern in patterns})
    if not wanted or any(pattern == "*" or not re.fullmatch(r"[\w*-]+", pattern) for pattern in wanted):
        return ""
    found: list[str] = []
    for pattern in wanted:
        key = "mcp__*" if pattern.startswith("mcp__") else pattern
        renamed = [name for tool, own in (names or {}).items() if fnmatchcase(tool, key) for name in own]
        found += renamed or [pattern.replace("*", ".*")]
    return "|".join(dict.fromkeys(found))


def hook_groups(path: Path, events: Mapping[str, str], handler: Row) -> list[Setting]:
    """Hooks in Claude Code's layout. Each event comes with a regex for its tools, or nothing for all."""
    return [
        Setting(path, ("hooks", event), non_empty(matcher=tools, hooks=[handler]), member=True)
        for event, tools in events.items()
    ]


def is_present(target: Target, program: str, *folders: Path) -> bool:
    return bool(shutil.which(program, path=target.env.get("PATH", ""))) or any(map(Path.is_dir, folders))


def application_folder(target: Target) -> Path:
    """Where desktop applications keep their settings."""
    if sys.platform == "darwin":
        return target.home / "Library/Application Support"
    return target.folder("XDG_CONFIG_HOME", ".config")
