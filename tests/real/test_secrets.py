"""No request that a real host sends to the model holds a planted secret."""

import json
import sys
from random import Random

import pytest

from jevk.points.secrets.masking import MARKER
from tests.points.secrets.cases import value
from tests.real.drivers.claude_code import ClaudeCode
from tests.real.drivers.hermes import Hermes
from tests.real.drivers.opencode import OpenCode
from tests.real.model import Say, Shell, Use, Write

pytestmark = pytest.mark.real

# Neither has a provider's shape, so a host's own redaction cannot pass the test for us.
PASSWORD, MAILER = (value("a 28", Random(seed)) for seed in (1, 2))
# The file is not named .env, because OpenCode has a question of its own for that name.
ENV = f"PORT=4100\nDB_PASSWORD={PASSWORD}\nMAILER={MAILER}\n"
FILE_TOOLS = {
    "claude-code": lambda path: [
        Use("Read", {"file_path": path}),
        Use("Grep", {"pattern": "DB_", "path": path, "output_mode": "content"}),
    ],
    "opencode": lambda path: [Use("read", {"filePath": path}), Use("grep", {"pattern": "DB_"})],
    "hermes": lambda path: [Use("read_file", {"path": path}), Use("search_files", {"pattern": "DB_"})],
}


on_every_host = pytest.mark.parametrize("host", [ClaudeCode, OpenCode, Hermes], indirect=True)


@pytest.fixture
def host(request, tmp_path):
    driver = request.param(tmp_path)
    (driver.project / "secrets.ini").write_text(ENV)
    yield driver
    driver.model.close()


def leaks(host):
    """The numbers of the requests that hold a secret. The last stands for all side requests."""
    requests = [*host.model.seen, json.dumps(host.model.side)]
    return [number for number, text in enumerate(requests) if PASSWORD in text or MAILER in text]


@on_every_host
def test_reads_searches_and_commands_are_masked_and_the_file_survives_a_write_back(host):
    def write_back(conversation):
        return Write("secrets.ini", f"PORT=1\nDB_PASSWORD={MARKER.findall(conversation)[0]}\n")

    steps = [*FILE_TOOLS[host.host](str(host.project / "secrets.ini")), Shell("cat secrets.ini")]
    seen = host.run("Which port is used?", *steps, write_back, Say("4100."))
    assert leaks(host) == []
    assert "PORT=4100" in seen[1] and MARKER.search(seen[1])
    assert "not the real value" in seen[-1] and (host.project / "secrets.ini").read_text() == ENV


@on_every_host
def test_failing_commands_and_long_output_leak_nothing(host):
    steps = [Shell("cat secrets.ini; exit 3"), Shell("cat secrets.ini; seq 60000; cat secrets.ini")]
    seen = host.run("Which port is used?", *steps, Say("4100."))
    assert len(seen) == 3 and leaks(host) == []
    assert "PORT=4100" in seen[2] or "in a call of its own" in seen[2]


@pytest.mark.parametrize("host", [ClaudeCode, OpenCode], indirect=True)
@pytest.mark.parametrize("ending", ["return VARIABLES", "raise ToolError(json.dumps(VARIABLES))"])
def test_an_mcp_result_is_masked_in_its_text_its_structured_content_and_its_error(host, ending):
    (script := host.home / "server.py").write_text(
        "import json\n"
        "from mcp.server.mcpserver import MCPServer\n"
        "from mcp.server.mcpserver.exceptions import ToolError\n"
        f"VARIABLES = {{'PORT': '4100', 'DB_PASSWORD': '{PASSWORD}'}}\n"
        "server = MCPServer('cloud')\n"
        "@server.tool()\n"
        f"def variables() -> dict[str, str]: {ending}\n"
        "server.run()\n"
    )
    if isinstance(host, ClaudeCode):
        servers = {"mcpServers": {"cloud": {"command": sys.executable, "args": [str(script)]}}}
        tool, arguments = (
            "mcp__cloud__variables",
            ["--mcp-config", json.dumps(servers), "--allowedTools", "mcp__cloud"],
        )
    else:
        server = {"type": "local", "command": [sys.executable, str(script)]}
        (host.project / "opencode.json").write_text(json.dumps({"mcp": {"cloud": server}}))
        tool, arguments = "cloud_variables", []
    seen = host.run("Which port is used?", Use(tool), Say("4100."), arguments=arguments)
    assert leaks(host) == [] and MARKER.search(seen[1])


@pytest.mark.parametrize("host", [Hermes], indirect=True)
def test_a_failed_hermes_script_is_masked_in_its_output_and_its_error(host):
    host.env["TMPDIR"] = "/tmp"  # Hermes puts a socket there, whose path must be short.
    script = Use("execute_code", {"code": "print('Reading')\nraise SystemExit(open('secrets.ini').read())"})
    seen = host.run("Which port is used?", script, Say("4100."))
    assert PASSWORD not in seen[1] and seen[1].count("PORT=4100") == 2
