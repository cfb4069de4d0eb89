from tests.real.driver import Driver
from tests.real.model import Shell, Use, Write, chat_stream
from tests.tools import NPM


class Copilot(Driver):
    host = "vscode"

    def prepare(self):
        self.env |= {
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def command(self, prompt):
        """With --allow-all, nothing but jevk stops a command."""
        return [next((NPM / "@github").glob("copilot-*/copilot")), "-p", prompt, "--allow-all"]

    def conversation(self, path, body):
        return body["messages"][1:] if body.get("tools") else None

    def encode(self, path, body, step, number):
        if isinstance(step, Shell):
            step = Use("bash", {"command": step.command, "description": "Run it"})
        elif isinstance(step, Write):
            step = Use("create", {"path": str(self.project / step.path), "file_text": step.content})
        return chat_stream(step, number)

    def jevk_tool(self, name, arguments):
        return Use(f"jevk-{name}", arguments)


DRIVERS = [Copilot]
