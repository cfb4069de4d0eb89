"""jevk as a stranger gets it: built, installed outside the checkout, and used from an awkward home."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.pages import blocks
from tests.hooks import about_to_run, decision, ledger
from tests.tools import ROOT, TOOLS

pytestmark = pytest.mark.packaging

# Read before the tests' own HOME hides how this machine reaches its package index.
INSTALLING = dict(os.environ)
BIN = Path(sys.executable).parent
OLDEST, *_, NEWEST = re.findall(r"Python :: (3\.\d+)", (ROOT / "pyproject.toml").read_text())


def python(version):
    return TOOLS / f"python{version}" / "bin" / "python"


def run(*command, env=None, input=""):
    done = subprocess.run(
        list(map(str, command)), env=env, input=input, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """`uv build` makes the sdist first, and the wheel from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(BIN / "uv", "build", "--out-dir", folder, ROOT, env=INSTALLING)
    return next(folder.glob("*.whl"))


@pytest.fixture
def user(tmp_path, monkeypatch):
    """No JEVK_HOME: the platform's own folders, under a home with a space and accents."""
    folder = tmp_path / "Zoë Müller"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("JEVK_HOME")
    return folder


def install(tool, version, source, user):
    """The `jevk` command."""
    if tool == "pip":
        run(python(version), "-m", "venv", user / "venv")
        run(user / "venv/bin/python", "-m", "pip", "install", "-q", source, env=INSTALLING)
        return user / "venv/bin/jevk"
    places = {
        "UV_TOOL_DIR": user / "uv",
        "UV_TOOL_BIN_DIR": user / "bin",
        "PIPX_HOME": user / "pipx",
        "PIPX_BIN_DIR": user / "bin",
        "PIPX_MAN_DIR": user / "man",
    }
    command = [BIN / "uv", "tool", "install"] if tool == "uv" else [BIN / "pipx", "install"]
    run(
        *command,
        "--python",
        python(version),
        source,
        env=INSTALLING | {key: str(path) for key, path in places.items()},
    )
    return user / "bin/jevk"


def registered_hook(user):
    settings = json.loads((user / ".claude/settings.json").read_text())
    return ["sh", "-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]]


RISKY = json.dumps(about_to_run("git reset --hard"))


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
