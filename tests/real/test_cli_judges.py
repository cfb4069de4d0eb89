"""The real Claude Code and Codex as judges, each signed in to a scripted model, in a clean environment."""

import json
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from jevk.kernel.support.validation import read_yaml
from tests.conftest import JEVK
from tests.judges.server import Fault, Server
from tests.judges.writing import written_answers
from tests.points.tools.samples import CALLS
from tests.real.drivers.codex import Codex
from tests.real.model import Say, anthropic_stream, strings
from tests.terminal import converse
from tests.tools import NPM, ROOT

pytestmark = pytest.mark.real

TOKEN = "scripted-sign-in"


class Agent:
    """A user who has one agent, and nothing else."""

    def __init__(self, folder, model):
        self.folder, self.home, self.model = folder, folder / "user", model
        for made in ("bin", "tmp"):
            (folder / made).mkdir()
        (folder / "bin" / self.name).symlink_to(next(NPM.glob(self.program)))
        self.env = {
            "HOME": str(self.home),
            "JEVK_HOME": str(folder / "jevk"),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{folder / 'bin'}:{Path(sys.executable).parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "HF_HUB_OFFLINE": "1",
        }
        model.routes[self.route] = self._answer
        self.sign_in()

    def _answer(self, request):
        prompt = next((text for text in strings(request.json) if "Answer each of" in text), None)
        kind, text = self.stream(Say(written_answers(prompt.strip()) if prompt else "Hello."))
        return Fault(200, text.encode(), {"Content-Type": kind})

    def jevk(self, *arguments, input="", **env):
        return subprocess.run(
            [JEVK, *arguments], input=input, env=self.env | env, capture_output=True, text=True, timeout=600
        )

    def choose(self, *flags):
        done = self.jevk("setup", "--judge", f"{self.name}-cli", *flags)
        assert done.returncode == 0, done.stderr

    def items(self, line="a fix", **env):
        return self.jevk("items", "-p", "Is this a fix?", input=line, **env)

    @property
    def requests(self):
        return [request for request in self.model.requests if request.path == self.route]


class Claude(Agent):
    name, host, route = "claude", "claude-code", "/v1/messages?beta=true"
    program, key_variable = "@anthropic-ai/claude-code-*/claude", "ANTHROPIC_API_KEY"

    def sign_in(self):
        self.credentials = self.home / ".claude/.credentials.json"
        self.credentials.parent.mkdir()
        oauth = {"accessToken": TOKEN, "refreshToken": "x", "expiresAt": 4e12, "scopes": ["user:inference"]}
        self.credentials.write_text(json.dumps({"claudeAiOauth": oauth}))
        env = {"ANTHROPIC_BASE_URL": self.model.url, "CLAUDE_CODE_MAX_RETRIES": "0"}
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        self._write(".claude/settings.json", {"env": env})

    def customise(self, command):
        hook = [{"hooks": [{"type": "command", "command": " ".join(command)}]}]
        settings = json.loads((self.home / ".claude/settings.json").read_text())
        self._write(
            ".claude/settings.json", settings | {"hooks": {"UserPromptSubmit": hook}, "verbose": True}
        )
        self._write(".claude.json", {"mcpServers": {"mine": {"command": command[0], "args": command[1:]}}})

    def stream(self, step):
        return anthropic_stream(step, 1)

    def _write(self, name, data):
        (self.home / name).write_text(json.dumps(data))


class CodexAgent(Agent):
    name, host, route = "codex", "codex", "/v1/responses"
    program, key_variable = "@openai/codex-*/vendor/*/*/codex", "CODEX_API_KEY"

    def sign_in(self):
        self.credentials, self.config = self.home / ".codex/auth.json", self.home / ".codex/config.toml"
        self.credentials.parent.mkdir()
        self.credentials.write_text(json.dumps({"auth_mode": "apikey", "OPENAI_API_KEY": TOKEN}))
        self.config.write_text(
            'model_provider = "scripted"\n[analytics]\nenabled = false\n'
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.model.url}/v1"\n'
            "requires_openai_auth = true\nrequest_max_retries = 0\nstream_max_retries = 0\n"
        )

    def customise(self, command):
        server = f'[mcp_servers."my.own"]\ncommand = "{command[0]}"\nargs = {json.dumps(command[1:])}\n'
        self.config.write_text(f"notify = {json.dumps(command)}\n{self.config.read_text()}{server}")

    def stream(self, step):
        return Codex.encode(None, self.route, {}, step, 1)


@pytest.fixture(params=[Claude, CodexAgent], ids=["claude", "codex"])
def agent(request, tmp_path):
    with Server() as model:
        yield request.param(tmp_path, model)


def test_a_signed_in_user_runs_setup_and_then_every_tool_and_recipe(agent):
    kind = f"{agent.name}-cli"
    replies = [
        (f"Judge [{kind}]", ""),
        ("usual settings", ""),
        ("Scope [calls]", ""),
        ("Fetch", "n"),
        ("Try", ""),
    ]
    assert "answered noul, choice and score" in converse([JEVK, "setup"], replies, agent.env)

    async def call_each():
        server = StdioServerParameters(command=JEVK, args=["mcp", "--tools", "all"], env=agent.env)
        async with Client(server) as client:
            return {
                name: (await client.call_tool(name, given)).content[0].text for name, given in CALLS.items()
            }

    results = {name: json.loads(text) for name, text in anyio.run(call_each).items()}
    assert {name: each for name, each in results.items() if {"code", "needs", "fallback"} & each.keys()} == {}
    unjudged = {name for name, each in results.items() if each.get("judge") != kind}
    assert unjudged == {"judge_compact", "judge_reduce", "judge_ledger", "judge_status"}

    calls = [
        {"recipe_id": path.stem, "input": read_yaml(path)["cases"]["clear"]["input"]}
        for path in (ROOT / "recipes/builtin").glob("*.yaml")
    ]
    done = agent.jevk("call", "judge.recipe", input="\n".join(map(json.dumps, calls)))
    advice = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(each.get("judge"), max(each["probabilities"].values())) for each in advice] == [(kind, 0.9)] * 38
    assert not any(each.get("calibrated", True) for each in advice)


def test_the_agent_has_no_tools_runs_no_hooks_and_keeps_no_conversation(agent):
    notes, ran = agent.folder / "notes.txt", agent.folder / "ran"
    notes.write_text("WALRUS")
    agent.customise(["touch", str(ran)])
    assert agent.jevk("install", agent.host, "--yes").returncode == 0
    agent.choose()
    done = agent.items(f"ZEBRA mentions @{notes} and $imagegen", **{agent.key_variable: "unchosen-key"})
    assert done.stdout.startswith("yes\t0.90\tZEBRA"), done.stderr

    [request] = agent.requests
    assert request.headers["authorization"] == f"Bearer {TOKEN}" and "unchosen-key" not in str(
        request.headers
    )
    assert not request.json.get("tools") and b'"additional_tools"' not in request.body
    assert b"WALRUS" not in request.body and len(request.body) < 6000
    assert not ran.exists() and not list((agent.folder / "tmp").glob("jevk-*"))
    kept = [path for path in agent.folder.rglob("*") if path.is_file() and not path.is_symlink()]
    assert [
        path for path in kept if b"ZEBRA" in path.read_bytes() or b"jevk-judge-" in path.read_bytes()
    ] == []
    ledger = "".join(path.read_text() for path in (agent.folder / "jevk/ledger").glob("*.ndjson"))
    assert [json.loads(line)["point"] for line in ledger.splitlines()] == ["judge.items"]


def test_a_jevk_that_the_agent_starts_anyway_starts_no_second_agent(agent):
    """A wrapper stands in for an organisation's hook, which no flag can switch off."""
    link, inner = agent.folder / "bin" / agent.name, agent.folder / "inner.txt"
    real = link.resolve()
    link.unlink()
    link.write_text(f'#!/bin/sh\necho inner | {JEVK} items "Is it?" >>{inner} 2>&1\nexec {real} "$@"\n')
    link.chmod(0o755)
    agent.choose()
    assert agent.items().stdout.startswith("yes")
    assert len(agent.requests) == 1 and "itself a judge" in inner.read_text()


def test_it_is_remote_for_consent_and_counts_against_the_daily_limit(agent):
    agent.choose("--scope", "local")
    assert "local only" in agent.items().stderr and not agent.requests
    agent.choose("--scope", "calls")
    config = agent.folder / "jevk/config.yaml"
    config.write_text(f"judges: {{mine: {{kind: {agent.name}-cli, daily_requests: 1}}}}")
    assert agent.items("one").returncode == 0
    assert "daily limit" in agent.items("two").stderr and len(agent.requests) == 1


def test_in_a_hook_it_is_asked_only_with_consent_and_only_on_trial(agent):
    def hook(session):
        payload = {"session_id": session, "cwd": str(Path.cwd())}
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "Tidy things up"}
        call = {
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": "dropdb shop"},
        }
        replies = [
            agent.jevk("hook", "claude-code", input=json.dumps(payload | each)) for each in (prompt, call)
        ]
        agent.jevk("stop")
        return replies[1].stdout

    agent.choose("--scope", "calls")
    assert '"ask"' in hook("a") and not agent.requests
    agent.choose("--scope", "internal")
    assert '"ask"' in hook("b") and agent.requests


def test_faults_are_typed_and_a_ping_gives_the_cause(agent):
    agent.choose()
    agent.model.faults = [Fault(400, {"error": {"message": "This plan lacks that model."}})] * 20
    done = agent.items()
    assert (done.returncode, done.stdout) == (2, "") and "This plan" not in done.stderr
    assert "This plan lacks that model." in " ".join(agent.jevk("doctor", "--ping").stdout.split())

    agent.credentials.unlink()
    agent.model.faults = [Fault(401)] * 20
    assert "is not signed in" in agent.items().stderr
    assert ("not signed in" in " ".join(agent.jevk("doctor").stdout.split())) == (agent.name == "claude")


def test_an_agent_that_hangs_is_ended_at_the_deadline(agent):
    agent.choose()
    with (agent.folder / "jevk/config.yaml").open("a") as config:
        config.write("deadlines: {call: 5}\n")
    agent.model.delay = 60
    assert "did not answer in time" in agent.items().stderr

    def working_folders():
        for link in Path("/proc").glob("[0-9]*/cwd"):
            try:
                yield str(link.readlink())
            except OSError:
                continue

    assert not [each for each in working_folders() if each.startswith(str(agent.folder / "tmp"))]


def test_claude_code_finds_the_reviewer_agent_in_the_plugin(tmp_path):
    with Server() as model:
        agent = Claude(tmp_path, model)
        flags = ["--plugin-dir", ROOT / "hosts/native", "--output-format", "stream-json", "--verbose"]
        printed = subprocess.check_output(
            ["claude", "-p", "Hi", *flags], env=agent.env, input=b"", timeout=120
        )
    started = next(row for row in map(json.loads, printed.splitlines()) if row.get("subtype") == "init")
    assert "jevk:reviewer" in started["agents"]
