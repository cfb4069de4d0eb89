"""jevk as a stranger gets it: built, installed outside the checkout, and used from an awkward home."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.docs.pages import blocks
from tests.hooks import about_to_run, decision, ledger
from tests.packaging.installing import BIN, INSTALLING, NEWEST, OLDEST, install, registered_hook, run
from tests.tools import ROOT

pytestmark = pytest.mark.packaging

RISKY = json.dumps(about_to_run("dropdb shop"))


@pytest.mark.lesson(34)
@pytest.mark.parametrize(
    ("tool", "version", "origin"),
    [
        ("pip", OLDEST, "wheel"),
        ("pip", NEWEST, "git"),
        ("pipx", NEWEST, "wheel"),
        ("pipx", OLDEST, "git"),
        ("uv", NEWEST, "wheel"),
        ("uv", OLDEST, "git"),
    ],
)
def test_everything_works_once_installed(tool, version, origin, wheel, user):
    jevk = install(tool, version, wheel if origin == "wheel" else f"git+{ROOT.as_uri()}", user)
    assert run(jevk, "--version").startswith("jevk 0.")
    assert json.loads(run(jevk, "replay", "--json"))["points"]["tool.risk"]["acted"] == 1
    run(jevk, "install", "claude-code", "codex", "gemini", "opencode", "deepseek", "hermes", "--yes")
    assert decision(json.loads(run(*registered_hook(user), input=RISKY))) == "ask"
    assert len(json.loads(run(jevk, "recipes", "list", "--json"))) == 38
    run(jevk, "recipes", "selftest")
    run(jevk, "ledger", "report", "--html", "--output", "report.html")
    assert "tool.risk" in Path("report.html").read_text()
    assert json.loads(run(jevk, "doctor", "--json"))["ok"]
    assert run(jevk, "stop") == "Stopped the resident.\n"


@pytest.mark.lesson(31)
def test_an_upgrade_replaces_the_resident_and_removal_blocks_nothing(wheel, user):
    jevk = install("uv", NEWEST, wheel, user)
    run(jevk, "install", "claude-code", "--yes")
    state, environment = user / ".local/state/jevk", user / "uv/jevk"
    residents = set()
    for _ in range(2):
        assert decision(json.loads(run(*registered_hook(user), input=RISKY))) == "ask"
        residents.add((state / "run/kernel.lock").read_text())
        run(
            BIN / "uv",
            "pip",
            "install",
            "-p",
            environment,
            "--reinstall-package",
            "jevk",
            wheel,
            env=INSTALLING,
        )
    assert len(residents) == len(ledger(state, "tool.risk")) == 2
    run(BIN / "uv", "pip", "uninstall", "-p", environment, "jevk", env=INSTALLING)
    assert subprocess.run(registered_hook(user), input=RISKY, text=True, capture_output=True).returncode == 1


def test_the_manuals_plugin_adds_a_point_a_judge_and_a_host(wheel, user, monkeypatch):
    for _, info, text in blocks(ROOT / "docs/plugins.md"):
        path = Path(info.split('"')[1])
        path = user / ".config/jevk" / path if path.name == "config.yaml" else path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    jevk = install("uv", OLDEST, wheel, user)
    run(BIN / "uv", "pip", "install", "-p", user / "uv/jevk", ".", env=INSTALLING)
    monkeypatch.setenv("PATH", f"{jevk.parent}:{os.environ['PATH']}")
    shown = run("sh", "-e", "try.sh")
    assert '"generated":true' in shown and shown.count('{"refuse":"uv.lock is generated') == 1
    records = ledger(user / ".local/state/jevk", "edit.generated")
    assert [(record["action"], record["judge"]) for record in records] == [
        ("ask", "mine"),
        ("deny", "mine"),
        ("pass", "mine"),
    ]
    assert "launcher" in (user / ".tiny.json").read_text()
    assert "jevk_example.point" in run(jevk, "doctor")
