import json
import shutil
from pathlib import Path

from tests.real.driver import Driver
from tests.real.model import Say, Shell, Use, Write, events
from tests.tools import NPM

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Gemini(Driver):
    host = "gemini"

    def prepare(self):
        self.env |= {
            "PATH": f"{self.env['PATH']}:{Path(shutil.which('node')).parent}",
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        (self.home / ".gemini").mkdir()
        (self.home / ".gemini" / "settings.json").write_text(json.dumps(SETTINGS))

    def command(self, prompt):
        return [NPM / ".bin" / "gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", prompt]

    def conversation(self, path, body):
        return body["contents"] if ":streamGenerateContent" in path else None

    def encode(self, path, body, step, number):
        tokens = getattr(step, "tokens", 100)
        if isinstance(step, Shell):
            step = Use("run_shell_command", {"command": step.command})
        elif isinstance(step, Write):
            step = Use("write_file", {"file_path": step.path, "content": step.content})
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            part = {"functionCall": {"name": step.tool, "args": step.input}}
        answer = {
            "candidates": [
                {"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": [part]}}
            ],
            "usageMetadata": {"promptTokenCount": tokens, "totalTokenCount": tokens + 5},
        }
        streamed = ":streamGenerateContent" in path
        return events((None, answer)) if streamed else ("application/json", json.dumps(answer))

    def jevk_tool(self, name, arguments):
        return Use(f"mcp_jevk_{name}", arguments)


DRIVERS = [Gemini]
