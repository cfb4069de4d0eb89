"""Codex as a judge: headless, with no tools, no hooks and no saved conversation.

The user's config stays in use, because it says how to sign in. All else in it is overridden for the one run.
"""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from jevk.judges.transports.agent import SYSTEM_PROMPT, AgentJudge
from jevk.judges.transports.replies import dig, is_model_name, number
from jevk.judges.transports.written import Completion, Prompt
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Usage
from jevk.kernel.support.files import user_folder

_ARGUMENTS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only")
_SETTINGS = (
    'approval_policy="never"',
    'web_search="disabled"',
    "notify=[]",
    'history.persistence="none"',
    'model_reasoning_effort="low"',
    'developer_instructions=""',
    "project_doc_max_bytes=0",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
)
_FEATURES_OFF = (
    "hooks plugins apps memories shell_tool shell_snapshot unified_exec code_mode code_mode_only view_image "
    "image_generation multi_agent multi_agent_v2 goals sleep_tool tool_suggest browser_use computer_use "
    "unbounded_connection_retries"
)
# Codex's catalogue gives each model tools that no setting removes. So the run gets its own catalogue.
_NO_TOOLS: dict[str, Any] = {
    "shell_type": "disabled",
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
    "default_service_tier": None,
}
_SMALL_MODEL = re.compile(r"luna|mini|nano")


class CodexCli(AgentJudge):
    program = "codex"
    status_arguments = ("login", "status")
    sign_in = "codex login"
    key_variable = "CODEX_API_KEY"
    gateway_variable = "OPENAI_BASE_URL"

    def signed_in(self, env: Mapping[str, str] | None = None) -> bool:
        """With a provider of their own, the user needs no sign-in."""
        return bool(env is None and self._own_provider()) or super().signed_in(env)

    def answer(self, prompt: Prompt, folder: Path, deadline: Deadline) -> Completion:
        model = self._catalogue_entry(folder, deadline)
        files = {
            "model_catalog_json": json.dumps({"models": [model]}),
            "model_instructions_file": SYSTEM_PROMPT,
        }
        settings = [*_SETTINGS, *self._switches(folder, deadline)]
        for setting, content in files.items():
            (folder / setting).write_text(content, encoding="utf-8")
            settings.append(f"{setting}={_toml(str(folder / setting))}")
        arguments = [*_ARGUMENTS, f"--model={model['slug']}", *(f"--config={each}" for each in settings)]
        if prompt.schema:
            (folder / "schema.json").write_text(json.dumps(prompt.schema))
            arguments.append(f"--output-schema={folder / 'schema.json'}")
        done = self.run([*arguments, "-"], folder, deadline, prompt.text)

        events = {str(dig(each, "item", "type") or dig(each, "type")): each for each in _events(done.stdout)}
        text = dig(events, "agent_message", "item", "text")
        if done.returncode or not isinstance(text, str):
            message = str(dig(events, "turn.failed", "error", "message") or done.stderr[-2000:])
            status = re.search(r"status:? (\d{3})\b", message)
            raise self.failure(message, int(status[1]) if status else None)
        tokens = number(dig(events, "turn.completed", "usage", "input_tokens")) or 0
        return Completion(text, model["slug"] if is_model_name(model["slug"]) else "", Usage(1, int(tokens)))

    def _catalogue_entry(self, folder: Path, deadline: Deadline) -> dict[str, Any]:
        """The chosen model, or else the first small one that this version of Codex knows."""
        done = self.run(["debug", "models", "--bundled"], folder, deadline)
        models: list[dict[str, Any]] = dig(next(_events(done.stdout), None), "models")
        if not models:
            raise self.failure(f"`codex debug models --bundled` failed. Update Codex. {done.stderr}", None)
        small = next((each for each in models if _SMALL_MODEL.search(each["slug"])), models[0])
        slug = self._settings.model or self._own_provider().get("model") or small["slug"]
        return next((each for each in models if each["slug"] == slug), small) | _NO_TOOLS | {"slug": slug}

    def _switches(self, folder: Path, deadline: Deadline) -> Iterator[str]:
        """Turn off features and MCP servers by name. Codex refuses a name that it does not know."""
        done = self.run(["features", "list"], folder, deadline)
        if done.returncode:
            raise self.failure(done.stderr, None)
        known = {line.partition(" ")[0] for line in done.stdout.splitlines()}
        yield from (f"features.{name}=false" for name in _FEATURES_OFF.split() if name in known)
        servers = {name for config in self._configs() for name in config.get("mcp_servers", ())}
        yield "mcp_servers={" + ",".join(f"{_toml(name)}={{enabled=false}}" for name in sorted(servers)) + "}"

    def _own_provider(self) -> dict[str, Any]:
        """The config that names a provider other than OpenAI, if there is one."""
        return next(
            (each for each in self._configs() if each.get("model_provider", "openai") != "openai"), {}
        )

    def _configs(self) -> Iterator[dict[str, Any]]:
        home = user_folder(self._env, "CODEX_HOME", ".codex").expanduser()
        for path in (home / "config.toml", Path("/etc/codex/config.toml")):
            with suppress(OSError, ValueError):  # Codex itself reports a broken one.
                yield tomllib.loads(path.read_text(encoding="utf-8-sig"))


def _events(output: str) -> Iterator[Any]:
    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            yield json.loads(line)


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


build = CodexCli
