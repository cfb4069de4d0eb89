"""Claude Code."""

from jevk.hosts.adapters.claude_code.adapter import ClaudeCode
from jevk.kernel.host import Host
from jevk.kernel.plugins import hookimpl


@hookimpl
def jevk_hosts() -> list[Host]:
    return [ClaudeCode()]
