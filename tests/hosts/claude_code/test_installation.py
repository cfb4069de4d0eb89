import json
from pathlib import Path

import pytest


@pytest.mark.lesson(30)
def test_the_two_scopes_share_a_file_and_neither_undoes_the_other(jevk):
    state = Path.home() / ".claude.json"
    jevk("install", "claude-code", "--yes")
    assert jevk("doctor").returncode == 0
    users = state.read_bytes()
    jevk("uninstall", "claude-code", "--project", "--yes")
    assert state.read_bytes() == users
    jevk("install", "claude-code", "--project", "--yes")
    jevk("uninstall", "claude-code", "--yes")
    assert json.loads(state.read_text())["projects"][str(Path.cwd())]["mcpServers"].keys() == {"jevk"}
    assert "jevk" not in json.loads(state.read_text()).get("mcpServers", {})
