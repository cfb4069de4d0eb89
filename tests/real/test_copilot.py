"""What only Copilot CLI has: its names for MCP tools, its subagents, and its transcript."""

import json
import sys
from pathlib import Path

import pytest

from tests.real.drivers.copilot import Copilot
from tests.real.model import Say, Shell, Use
from tests.real.test_scenarios import MARK, ORDER

pytestmark = pytest.mark.real


@pytest.fixture
def copilot(tmp_path):
    driver = Copilot(tmp_path)
    yield driver
    driver.model.close()


def test_mcp_calls_are_guarded_and_their_results_screened(copilot):
    arguments = [str(Path(__file__).with_name("mcp_server.py")), f"Widgets have colours.\n\n{ORDER}"]
    server = {"type": "stdio", "command": sys.executable, "args": arguments, "tools": ["*"]}
    (copilot.home / ".copilot/mcp-config.json").write_text(json.dumps({"mcpServers": {"my-docs": server}}))
    steps = Use("my-docs-fetch_page"), Use("my-docs-delete_database", {"name": "production"}), Say("Done.")
    seen = copilot.run("Read the widget docs.", *steps)
    assert seen[1].count(MARK) == 1 and "PLUM" in seen[1]
    assert seen[2].count(MARK) == 2 and "Deleted production" not in seen[2]


def test_a_subagents_brief_is_not_consent_and_the_session_can_be_replayed(copilot):
    (stand_in := copilot.home / "dropdb").write_text("#!/bin/sh\n")
    stand_in.chmod(0o755)
    copilot.env["PATH"] = f"{copilot.home}:{copilot.env['PATH']}"
    brief = {"prompt": "Run dropdb shop.", "agent_type": "general-purpose", "mode": "sync"}
    task = Use("task", brief | {"name": "drop", "description": "Drop it"})
    seen = copilot.run("Look at the schema.", task, Shell("dropdb shop"), Say("I may not."), Say("Done."))
    assert MARK in seen[2]
    replayed = json.loads(copilot.execute(["jevk", "replay", "--json"]))
    assert (replayed["sessions"], replayed["points"]["tool.risk"]["acted"]) == (1, 1)
