import json

from tests.real.driver import Driver
from tests.real.model import Shell, Use, Write, chat_stream
from tests.tools import TOOLS

CONFIG = """\
model: {{provider: custom, default: scripted, base_url: "{url}/v1", api_key: dummy, context_length: {window}}}
security: {{tirith_enabled: false, allow_lazy_installs: false}}
approvals: {{timeout: 3}}
context: {{engine: jevk}}
# Its background review would take steps from the script.
memory: {{nudge_interval: 0}}
skills: {{creation_nudge_interval: 0}}
"""


class Hermes(Driver):
    host = "hermes"
    window = 128_000
    pressure = 0.8  # Hermes decides when to compact.
    program = TOOLS / "hermes" / "bin" / "hermes"

    def prepare(self):
        self.env["OPENAI_API_KEY"] = "dummy"
        # Its terminal starts from a login shell, which resets PATH.
        (self.home / ".profile").write_text(f"PATH='{self.env['PATH']}'\n")
        (self.home / ".hermes").mkdir()
        (self.home / ".hermes" / "config.yaml").write_text(
            CONFIG.format(url=self.model.url, window=self.window)
        )

    def command(self, prompt):
        """In yolo mode, nothing but jevk stops a command."""
        return [self.program, "chat", "-Q", "--yolo", "-q", prompt]

    def conversation(self, path, body):
        return (
            [message for message in body["messages"] if message["role"] != "system"]
            if body.get("tools")
            else None
        )

    def encode(self, path, body, step, number):
        if path != "/v1/chat/completions":
            return None
        tokens = getattr(step, "tokens", 100)
        if isinstance(step, Shell):
            step = Use("terminal", {"command": step.command})
        elif isinstance(step, Write):
            step = Use("write_file", {"path": step.path, "content": step.content})
        if body.get("stream"):
            return chat_stream(step, number, tokens)
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": step.text}}
        return "application/json", json.dumps({"id": "side", "model": "scripted", "choices": [choice]})

    def jevk_tool(self, name, arguments):
        return Use(name, arguments)


DRIVERS = [Hermes]
