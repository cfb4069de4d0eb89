import json
import platform

from tests.real.driver import Driver
from tests.real.model import Shell, Use, Write, chat_stream
from tests.tools import NPM

MACHINE = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]


class OpenCode(Driver):
    host = "opencode"
    window = 100_000
    sdk = "@ai-sdk/openai-compatible"
    program = NPM / f"opencode-linux-{MACHINE}" / "bin" / "opencode"
    stream = staticmethod(chat_stream)

    def prepare(self):
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE")
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in off} | {"PWD": str(self.project)}
        folder = self.home / ".config" / "opencode"
        # Without these two, plugins wait while the host tries to install a package.
        (folder / "node_modules").mkdir(parents=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (folder / "package-lock.json").write_text(json.dumps(lock))
        provider = {
            "npm": self.sdk,
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"m": {"tool_call": True, "limit": {"context": self.window, "output": 4000}}},
        }
        settings = {"model": "mock/m", "small_model": "mock/m", "enabled_providers": ["mock"]}
        settings |= {"autoupdate": False, "share": "disabled", "provider": {"mock": provider}}
        settings["compaction"] = {"preserve_recent_tokens": 200}
        (folder / "opencode.json").write_text(json.dumps(settings))

    def command(self, prompt):
        return [self.program, "run", "--title", "t", prompt]

    def conversation(self, path, body):
        return body["messages"] if body.get("tools") else None

    def encode(self, path, body, step, number):
        tokens = getattr(step, "tokens", 100)
        if isinstance(step, Shell):
            step = Use("bash", {"command": step.command})
        elif isinstance(step, Write):
            step = Use("write", {"filePath": str(self.project / step.path), "content": step.content})
        return self.stream(step, number, tokens)

    def jevk_tool(self, name, arguments):
        return Use(f"jevk_{name}", arguments)


DRIVERS = [OpenCode]
