"""Claude Code as a judge: headless, with no tools, no hooks and no saved conversation."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from jevk.judges.transports.agent import SYSTEM_PROMPT, AgentJudge
from jevk.judges.transports.replies import dig, is_model_name, number
from jevk.judges.transports.written import Completion, Prompt
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Usage

# Not --bare, which also ignores the user's sign-in. Not --json-schema, which adds a tool, and would put the
# user's labels on the command line.
_ARGUMENTS = (
    "--print",
    "--safe-mode",  # No CLAUDE.md, skills, plugins, hooks or MCP servers.
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    '--settings={"disableAllHooks": true}',
    "--effort=low",
    "--output-format=json",
    f"--system-prompt={SYSTEM_PROMPT}",
)
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class ClaudeCli(AgentJudge):
    program = "claude"
    status_arguments = ("auth", "status")
    sign_in = "claude auth login"
    key_variable = "ANTHROPIC_API_KEY"
    gateway_variable = "ANTHROPIC_BASE_URL"

    def answer(self, prompt: Prompt, folder: Path, deadline: Deadline) -> Completion:
        done = self.run([*_ARGUMENTS, f"--model={self._settings.model}"], folder, deadline, prompt.text)
        result = _result(done.stdout)
        text, declined = dig(result, "result"), dig(result, "stop_reason") == "refusal"
        if not declined and (done.returncode or dig(result, "is_error") or not isinstance(text, str)):
            status = number(dig(result, "api_error_status"))
            raise self.failure(str(text or done.stderr), int(status) if status else None)
        model = next(filter(is_model_name, dig(result, "modelUsage") or ()), self._settings.model)
        tokens = sum(number(dig(result, "usage", field)) or 0 for field in _INPUT_TOKENS)
        return Completion(str(text), model, Usage(1, int(tokens)), declined)


def _result(output: str) -> Any:
    """With the user's `verbose` setting, it is the last of a list of messages."""
    with suppress(ValueError, RecursionError):
        printed = json.loads(output)
        return dig(printed, -1) if isinstance(printed, list) else printed
    return None


build = ClaudeCli
