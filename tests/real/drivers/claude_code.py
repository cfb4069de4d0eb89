import json

from tests.real.driver import Driver
from tests.real.model import Shell, Use, Write, anthropic_stream, strings
from tests.tools import NPM


class ClaudeCode(Driver):
    host = "claude-code"

    def prepare(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        allowed = {"permissions": {"allow": ["Bash", "Write", "Edit", "Read", "Skill", "mcp__jevk"]}}
        (self.home / ".claude").mkdir()
        (self.home / ".claude" / "settings.json").write_text(json.dumps(allowed))

    def command(self, prompt):
        program = next((NPM / "@anthropic-ai").glob("claude-code-*/claude"))
        return [program, "-p", prompt, "--permission-mode", "manual"]

    def conversation(self, path, body):
        summarising = any(
            "<summary>" in text and "<task-notification>" not in text
            for text in strings(body.get("messages", [])[-1:])
        )
        return body["messages"] if body.get("tools") and not summarising else None

    def encode(self, path, body, step, number):
        if path.partition("?")[0] != "/v1/messages":
            return None
        tokens = getattr(step, "tokens", 100)
        if isinstance(step, Shell):
            step = Use("Bash", {"command": step.command})
        elif isinstance(step, Write):
            step = Use("Write", {"file_path": str(self.project / step.path), "content": step.content})
        return anthropic_stream(step, number, tokens)

    def jevk_tool(self, name, arguments):
        return Use(f"mcp__jevk__{name}", arguments)


DRIVERS = [ClaudeCode]
