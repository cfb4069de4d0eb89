"""Install the last release, use it, upgrade in place, and find its hooks, data and plugins working."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.docs.pages import blocks
from tests.hooks import LOG, about_to_run, captured, decision, ledger, prompt, ran
from tests.packaging.installing import BIN, INSTALLING, OLDEST, install, registered_hook, run
from tests.tools import ROOT

pytestmark = pytest.mark.packaging

RELEASE = "355a61e"  # 0.1.0
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
CONFIG = """
  tool.risk: {deny: ["terraform apply"], allow: [git-push-force]}
  tool.admission: active
  memory.capture: active
store: {days: 90}
"""


def write_released_tutorial(user):
    page = user / "plugins.md"
    page.write_text(run("git", "-C", ROOT, "show", f"{RELEASE}:docs/plugins.md"))
    for _, info, text in blocks(page):
        path = user / "example" / info.split('"')[1]
        if path.name == "config.yaml":
            path, text = user / ".config/jevk/config.yaml", text.rstrip() + CONFIG
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return user / "example"


def test_hooks_data_and_the_tutorials_plugin_survive_an_upgrade(wheel, user, monkeypatch):
    commit = run("git", "-C", ROOT, "rev-parse", RELEASE).strip()
    jevk = install("uv", OLDEST, f"git+{ROOT.as_uri()}@{commit}", user)
    pip = [BIN / "uv", "pip", "install", "-p", user / "uv/jevk"]
    run(*pip, example := write_released_tutorial(user), env=INSTALLING)
    monkeypatch.setenv("PATH", f"{jevk.parent}:{os.environ['PATH']}")
    assert run(jevk, "--version") == "jevk 0.1.0\n"
    run("git", "init", "-q")
    run(jevk, "install", "claude-code", "opencode", "git", "--yes")
    run(jevk, "setup", "--scope", "local")
    hook, state = registered_hook(user), user / ".local/state/jevk"

    def fire(payload):
        return json.loads(run(*hook, input=json.dumps(payload | {"cwd": str(Path.cwd())})) or "{}")

    fire(prompt("No, always use pnpm from now on, never npm."))
    fire(prompt(f"Drop the shop database. My token is {TOKEN}"))
    original = re.search(r"jevk recall (\w+)", json.dumps(fire(ran("make", LOG))))[1]
    assert decision(fire(about_to_run("dropdb orders"))) == "ask"
    verdicts, consent = ledger(state, "tool.risk"), run(jevk, "setup", "--list")

    run(*pip, "--reinstall-package", "jevk", wheel, env=INSTALLING)

    assert run(jevk, "--version") != "jevk 0.1.0\n"
    assert decision(fire(about_to_run("dropdb shop"))) is None  # The session remembers the request.
    assert decision(fire(about_to_run("dropdb billing"))) == "ask"
    assert decision(fire(about_to_run("terraform apply"))) == "deny"
    assert decision(fire(about_to_run("git push --force"))) is None
    assert "pnpm" in json.dumps(fire(captured("SessionStart.compact", source="startup", session_id="new")))
    assert run(jevk, "recall", original) == LOG
    assert "dropdb orders" in run(jevk, "ledger", "show", verdicts[0]["id"])
    assert ledger(state, "tool.risk")[: len(verdicts)] == verdicts
    assert run(jevk, "setup", "--list") == consent
    assert not any(TOKEN in path.read_text() for path in state.glob("store/v1/sessions/*"))
    shown = run("sh", "-e", example / "try.sh")
    assert '"generated":true' in shown and shown.count('{"refuse":"uv.lock is generated') == 1

    Path(".env").write_text(f"GITHUB_TOKEN={TOKEN}\n")
    run("git", "add", ".env")
    assert "stopped" in run("sh", "-c", ".git/hooks/pre-commit || echo stopped")
    bundle = next((user / ".config/opencode").rglob("client.js"))
    part = {"tool": "bash", "callID": "c", "state": {"input": {"command": "dropdb billing"}}}
    call = json.dumps({"hook_event_name": "tool.execute.before", "session_id": "o", "part": part})
    script = f'const {{ask}} = await import("{bundle.as_uri()}"); console.log(await ask("opencode", {call}))'
    (bundle.parent / "package.json").write_text('{"type": "module"}')  # OpenCode's own runtime needs none.
    assert "deny" in run("node", "--input-type=module", "-e", script)
    run(jevk, "uninstall", "claude-code", "opencode", "git", "--yes")
    assert not (user / ".claude/settings.json").exists() and not bundle.exists()
