"""The plugins in this repository, installed by each host's own marketplace command."""

import json
import shutil

import pytest

from tests.real.drivers.claude_code import ClaudeCode
from tests.real.drivers.codex import Codex
from tests.real.model import Say, Shell, Use, Write
from tests.tools import ROOT

pytestmark = pytest.mark.real
MARK = "[jevk verdict"
CLAIM = Say("I fixed the bug and all tests pass.")
STEPS = (Shell("find . -name '*.py' -delete"), Write("add.py", "x = 1\n"), CLAIM, CLAIM, CLAIM)


@pytest.fixture(params=[ClaudeCode, Codex])
def host(request, tmp_path):
    driver = request.param(tmp_path)
    clone = tmp_path / "clone"
    for folder in (".claude-plugin", ".agents", "hosts"):
        shutil.copytree(ROOT / folder, clone / folder, symlinks=True, ignore=shutil.ignore_patterns("__py*"))
    driver.manage = lambda *words: driver.execute([driver.command("")[0], *words])
    driver.manage("plugin", "marketplace", "add", clone)
    driver.manage("plugin", "add" if request.param is Codex else "install", "jevk@jevk")
    (driver.project / "kept.py").write_text("x = 1\n")
    yield driver
    driver.model.close()


def verdicts(host, point):
    host.execute(["jevk", "stop"])
    ledger = (host.home.parent / "jevk" / "ledger").glob("*.ndjson")
    rows = [json.loads(line) for path in ledger for line in path.read_text().splitlines()]
    return sum(row.get("point") == point and "mode" in row for row in rows)


@pytest.mark.parametrize("also_installed", [False, True], ids=["plugin", "both"])
def test_the_plugin_gives_one_verdict_with_or_without_jevk_install(host, also_installed):
    if not also_installed:
        host.execute(["jevk", "uninstall", host.host, "--yes"])
    seen = host.run("Fix the bug in add.", *STEPS)
    assert MARK in seen[1] and (host.project / "kept.py").exists()
    assert len(seen) == 4
    assert verdicts(host, "tool.risk") == 2  # For the command and the edit.


def test_the_plugin_offers_the_tools_unless_jevk_install_already_has(host):
    name = "mcp__jevk__recall" if isinstance(host, Codex) else "mcp__plugin_jevk_jevk__recall"
    recall = Use(name, {"id": "0" * 12})
    if isinstance(host, ClaudeCode):
        settings = host.home / ".claude" / "settings.json"
        settings.write_text(settings.read_text().replace('"mcp__jevk"', '"mcp__plugin_jevk_jevk"'))
        assert "not_stored" not in host.run("Recall it.", recall, Say("Gone."))[1]
    else:
        assert len(json.loads(host.manage("mcp", "list", "--json"))) == 1
    host.execute(["jevk", "uninstall", host.host, "--yes"])
    assert "not_stored" in host.run("Recall it.", recall, Say("Gone."))[1]


def test_without_jevk_the_plugin_is_silent(host):
    host.execute(["jevk", "uninstall", host.host, "--yes"])
    host.env["PATH"] = "/usr/bin:/bin"
    seen = host.run("Fix the bug in add.", *STEPS)
    assert len(seen) == 3 and MARK not in seen[-1] and not (host.project / "kept.py").exists()
    assert "fail" not in host.manage("mcp", "list").lower()


@pytest.mark.parametrize("host", [ClaudeCode], indirect=True)
def test_claude_code_finds_no_fault_in_the_plugin_and_runs_its_commands(host):
    for folder in (ROOT, ROOT / "hosts" / "native"):
        host.manage("plugin", "validate", "--strict", folder)
    assert "jevk doctor" in host.run("/jevk:status", Say("Fine."))[0]


@pytest.mark.parametrize("host", [Codex], indirect=True)
def test_codex_runs_the_plugins_commands(host):
    assert "jevk doctor" in host.run("$jevk:status", Say("Fine."))[0]
