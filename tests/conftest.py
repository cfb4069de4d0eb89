import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from jevk.hosts.resident import launcher
from tests.lessons import LESSONS

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

JEVK = str(Path(sys.executable).with_name("jevk"))
_OURS = ("JEV", "SYSTEM_ONE_", "TYPESAFE_", "OPENROUTER_", "XDG_")
_HOSTS = ("CLAUDE", "ANTHROPIC_", "CODEX_", "HERMES_", "DSH_", "GEMINI_", "OPENCODE_", "GIT_DIR", "GIT_INDEX")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A test that fails says what its failure would do to users."""
    report = yield
    lessons = [LESSONS[number] for mark in item.iter_markers("lesson") for number in mark.args]
    if report.failed and lessons:
        report.sections.append(("This test guards against", "\n".join(lessons)))
    return report


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a HOME, a JEVK_HOME and a project of its own, and none of the caller's keys."""
    for name in list(os.environ):
        if name.startswith(_OURS + _HOSTS) or name in ("HF_HOME", "PYTHONDONTWRITEBYTECODE"):
            monkeypatch.delenv(name)
    for folder in ("user", "project"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("JEVK_HOME", str(tmp_path / "jevk"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("COLUMNS", "110")
    monkeypatch.chdir(tmp_path / "project")
    yield tmp_path / "jevk"
    for folder in {tmp_path / "jevk" / "run", *(each.parent for each in tmp_path.rglob("kernel.sock"))}:
        launcher.stop(str(folder))


@pytest.fixture
def configure(home):
    """Write the user's config.yaml."""

    def write(text):
        home.mkdir(exist_ok=True)
        (home / "config.yaml").write_text(text)

    return write


@pytest.fixture
def jevk():
    """Run the installed command."""

    def run(*arguments, input="", env=None, **options):
        return subprocess.run(
            [JEVK, *map(str, arguments)],
            input=input,
            capture_output=True,
            env=os.environ | (env or {}),
            timeout=180,
            **({} if isinstance(input, bytes) else {"encoding": "utf-8"}),
            **options,
        )

    return run
