import json

from tests.real.driver import Driver
from tests.real.model import Shell, Use, Write, anthropic_stream, strings
from tests.tools import TOOLS

DSH = TOOLS / "deepseek" / "bin" / "dsh"
PATCH = [
    {"id": "session-title-llm", "disabled": True},
    {"id": "compaction-basic", "config": {"retainTokens": 200}},
]


class DeepSeek(Driver):
    host = "deepseek"
    window = 1_000_000
    pressure = 0.6  # It reserves a third of that, and summarises at 0.68.

    def prepare(self):
        self.env |= {
            "DSH_HOME": str(self.home / ".dsh"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "dummy",
            "DEEPSEEK_BASE_URL": self.model.url,
        }
        (self.home / "patch.yml").write_text(json.dumps(PATCH))
        # The sandbox hides all of /tmp but the project, and `jevk recall` has to read the store.
        (state := self.project / ".state").mkdir()
        (self.home.parent / "jevk").symlink_to(state)
        self.env["JEVK_HOME"] = str(state)

    def command(self, prompt):
        return [DSH, "--profile", "headless", "--patch", self.home / "patch.yml", prompt]

    def conversation(self, path, body):
        summarising = any("compaction engine" in text for text in strings(body.get("messages", [])[-1:]))
        return body["messages"] if body.get("tools") and not summarising else None

    def encode(self, path, body, step, number):
        tokens = getattr(step, "tokens", 100)
        if isinstance(step, Shell):
            step = Use("bash", {"command": step.command, "description": "Run it"})
        elif isinstance(step, Write):
            step = Use("write", {"file_path": step.path, "content": step.content})
        return anthropic_stream(step, number, tokens)

    def jevk_tool(self, name, arguments):
        return Use(name, arguments)


DRIVERS = [DeepSeek]
