"""Install jevk outside the checkout, with the tools that users have."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.tools import ROOT, TOOLS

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
