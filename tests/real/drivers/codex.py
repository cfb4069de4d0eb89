import json

from tests.real.driver import Driver
from tests.real.model import Say, Shell, Use, Write, events, strings
from tests.tools import NPM

CONFIG = """\
model_provider = "scripted"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
# A real model calls a tool once it is listed; a scripted one needs it in the first request.
mcp_optional_startup_grace_ms = 60000
model_auto_compact_token_limit = 50000

[sandbox_workspace_write]
exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[feedback]
enabled = false
"""


class Codex(Driver):
    """Direct mode: the model calls each tool itself."""

    host = "codex"
    options = ("--model", "gpt-5.5")
    trust = ("--dangerously-bypass-hook-trust",)

    @property
    def program(self):
        return next((NPM / "@openai").glob("codex-*/vendor/*/*/codex"))

    def prepare(self):
        self.env["SCRIPTED_KEY"] = "dummy"
        (self.home / ".codex").mkdir()
        (self.home / ".codex" / "config.toml").write_text(CONFIG.format(url=self.model.url))

    def command(self, prompt):
        return [self.program, "exec", "--skip-git-repo-check", *self.trust, *self.options, prompt]

    def conversation(self, path, body):
        kind = json.loads(body.get("client_metadata", {}).get("x-codex-turn-metadata", "{}"))
        if kind.get("request_kind") == "compaction":
            return None
        # The list of MCP servers is no part of the conversation.
        return [text for text in strings(body.get("input")) if not text.startswith("<tools>")]

    def encode(self, path, body, step, number):
        if path != "/v1/responses":
            return None
        tokens = getattr(step, "tokens", 100)
        if isinstance(step, Shell):
            step = Use("exec_command", {"cmd": step.command, "login": False})
        elif isinstance(step, Write):
            added = "".join(f"+{line}\n" for line in step.content.splitlines())
            step = Use("apply_patch", f"*** Begin Patch\n*** Add File: {step.path}\n{added}*** End Patch\n")
        if isinstance(step, Say):
            content = [{"type": "output_text", "text": step.text}]
            item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
        else:
            item = self.call(step) | {"call_id": f"call_{number}"}
        response = {"id": f"resp_{number}"}
        usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
        stream = [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]
        return events(*((event["type"], event) for event in stream))

    def call(self, step):
        if isinstance(step.input, str):
            return {"type": "custom_tool_call", "name": step.tool, "input": step.input}
        namespace, _, name = step.tool.rpartition("__")
        call = {"type": "function_call", "name": name, "arguments": json.dumps(step.input)}
        return call | {"namespace": namespace} if namespace else call

    def jevk_tool(self, name, arguments):
        return Use(f"mcp__jevk__{name}", arguments)


class CodexCodeMode(Codex):
    """The default: the model sends a script, which calls the tools."""

    lacks = frozenset({"thin", "thin-failed"})
    options = ()

    def call(self, step):
        if step.tool.startswith("collaboration__"):
            return super().call(step)
        return super().call(Use("exec", f"text(await tools.{step.tool}({json.dumps(step.input)}))"))


DRIVERS = [Codex, CodexCodeMode]
