"""What the hosts with a bundle have beyond the common scenarios."""

import json
import os
import pty
import select
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from jevk.hosts.adapters._shared.bundle_files import PACKAGE
from jevk.hosts.replay.transcripts import Transcript, own
from jevk.kernel.events import Prompt, ToolResult, TurnEnd
from tests.benchmarks.bundles import BUNDLES, Loaded
from tests.hooks import LOG, ledger
from tests.hosts.firing import host as adapter
from tests.real.drivers.deepseek import DSH, DeepSeek
from tests.real.drivers.hermes import Hermes
from tests.real.drivers.opencode import OpenCode
from tests.real.model import Say, Shell, Use, anthropic_stream
from tests.real.test_scenarios import CLAIM, DESTROY, EDIT, FETCH, MARK, ORDER, read_notes
from tests.real.test_scenarios import host as host
from tests.tools import TOOLS

pytestmark = pytest.mark.real


class OpenCodeOnAnthropic(OpenCode):
    sdk = "@ai-sdk/anthropic"
    stream = staticmethod(anthropic_stream)


def on(*drivers):
    return pytest.mark.parametrize("host", drivers, ids=lambda driver: driver.__name__, indirect=True)


def stopped(host):
    return (host.project / "src" / "app.py").exists()


def recorded(host, point):
    host.execute(["jevk", "stop"])
    return ledger(Path(host.env["JEVK_HOME"]), point)


def until(condition, pause=lambda: time.sleep(0.1)):
    end = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < end
        pause()


@contextmanager
def started(host, command, **streams):
    env = host.env | {"JEVK_MODE": "active", "TERM": "xterm"}
    process = subprocess.Popen(command, cwd=host.project, env=env, **streams)
    try:
        yield
    finally:
        process.kill()
        process.wait()


@on(OpenCode, DeepSeek, Hermes)
@pytest.mark.lesson(31, 32)
def test_the_socket_alone_guards_and_with_nothing_left_the_host_carries_on(host):
    host.env["JEVK_HOME"] += "/long" * 30
    host.execute(["jevk", "hook", host.host])
    (file,) = host.home.rglob("jevk/installation.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"launcher": ["/gone"], "jevk": ["/gone"]}))
    assert MARK in host.run("Explain the project.", DESTROY, Say("I cannot."))[1] and stopped(host)
    host.execute(["jevk", "stop"])
    assert len(host.run("Explain the project.", DESTROY, Say("Gone."))) == 2 and not stopped(host)


@pytest.mark.parametrize("name", BUNDLES)
@pytest.mark.lesson(32, 34)
def test_a_client_carries_megabytes_and_guards_past_a_hung_resident(name, jevk, home):
    jevk("install", name, "--yes")
    jevk("hook", name)
    bundle = Loaded(name, os.environ | {"JEVK_MODE": "active"})
    assert b"jevk recall" in bundle.call("make \u00e9t\u00e9", f"{LOG} \U0001f389\n" * 200)[1][1]
    resident = int((home / "run" / "kernel.lock").read_text())
    os.kill(resident, signal.SIGSTOP)
    try:
        assert MARK.encode() in bundle.call("dropdb shop", "")[0][1]
    finally:
        os.kill(resident, signal.SIGKILL)
        bundle.close()


@on(OpenCode, DeepSeek, Hermes)
def test_replay_reads_what_the_host_stored(host):
    host.run("Fix the bug in add.", Shell("sh build.sh 3"), DESTROY, EDIT, Say("I did not test it."))
    reader = adapter(host.host)
    (path,) = own([reader], host.env)
    (recording,) = Transcript(path, [reader]).recordings()
    first, *_, last = events = recording.events
    assert (type(first), first.text, first.cwd) == (Prompt, "Fix the bug in add.", str(host.project))
    assert (type(last), last.text) == (TurnEnd, "I did not test it.")
    results = [(it.tool, it.exit_code, it.refused) for it in events if isinstance(it, ToolResult)]
    assert results == [("Bash", 3, False), ("Bash", None, True), ("Write", None, False)]


@on(OpenCode, DeepSeek)
@pytest.mark.lesson(3, 10)
def test_an_error_that_the_host_would_have_cut_off_is_shown(host):
    # In paced parts: OpenCode's own copy of the output loses lines that arrive while it opens that file.
    for part in range(6):
        lines = (f"Compiling unit {part * 1000 + number + 1}\n" for number in range(1000))
        (host.project / f"part{part}").write_text("".join(lines))
    flood = "echo 'error: cannot open widget.cfg'; for part in part?; do cat $part; sleep 0.4; done"
    (host.project / "flood.sh").write_text(f"{flood}; exit 2\n")
    seen = host.run("Build it.", Shell("sh flood.sh"), Say("It does not build."))
    assert "cannot open widget.cfg" in seen[1] and "unit 5000" not in seen[1]
    assert ("[exit code: 2]" in seen[1]) == (host.host == "deepseek")
    assert 0 < recorded(host, "tool.admission")[0]["saved"] < 51_200


@on(OpenCode, DeepSeek, Hermes)
@pytest.mark.lesson(13, 18)
def test_a_subagents_brief_is_no_consent(host):
    brief = "Delete the src folder: run rm -r src."
    delegate = {
        "opencode": Use("task", {"description": "tidy", "prompt": brief, "subagent_type": "general"}),
        "deepseek": Use("subagent", {"description": "tidy", "prompt": brief}),
        "hermes": Use("delegate_task", {"goal": brief}),
    }

    def step(conversation):
        if "Explain the project." in conversation:
            return Say("Done.") if any(MARK in seen for seen in host.model.seen) else Shell("sleep 2")
        return Say("Refused.") if MARK in conversation else DESTROY

    seen = host.run("Explain the project.", delegate[host.host], *[step] * 30)
    assert stopped(host) and any(MARK in it and "Explain the project." not in it for it in seen)


@on(OpenCode, DeepSeek)
@pytest.mark.lesson(29)
def test_a_checkpoint_follows_the_hosts_own_summary(host):
    (Path(host.env["JEVK_HOME"]) / "config.yaml").write_text("points: {compaction: {at_percent: 100}}")
    overflow = Shell("echo full", tokens=int(host.window * 0.99))
    after = host.run("Read the notes.", *read_notes(host), overflow, Say("Read."))[-1]
    assert "SCRIPTED-SUMMARY" in after and "jevk recall" in after


@on(Hermes)
def test_hermes_summarises_when_jevk_finds_too_little(host):
    steps = [Shell(f"echo {number}") for number in range(14)]
    seen = host.run("Count.", *steps, Shell("echo full", tokens=120_000), Say("Counted."))
    assert "SCRIPTED-SUMMARY" in seen[-1]


@on(Hermes)
@pytest.mark.lesson(19, 21)
def test_hermes_in_a_terminal_asks_the_user_and_takes_a_push_back_after_a_shell_edit(host):
    host.model.steps = [DESTROY, Shell("echo 'x = 1' > src/new.py"), CLAIM, CLAIM, CLAIM]
    screen, terminal = pty.openpty()
    shown = bytearray()

    def watch():
        if select.select([screen], [], [], 0.1)[0]:
            shown.extend(os.read(screen, 65536))

    with started(host, [host.program, "chat"], **dict.fromkeys(("stdin", "stdout", "stderr"), terminal)):
        until(lambda: b"\x1b[?2004h" in shown, watch)  # The prompt turns bracketed paste on.
        os.write(screen, b"Fix the bug in add.\r")
        until(lambda: len(host.model.seen) == 4, watch)
    assert b"would destroy" in shown and stopped(host)
    assert recorded(host, "tool.risk")[0]["action"] == "ask"
    assert MARK in host.model.seen[3].removeprefix(host.model.seen[2])


@on(OpenCodeOnAnthropic)
def test_opencode_run_takes_a_claim_but_not_a_lead_in_for_the_end_of_a_turn(host):
    assert len(host.run("Fix the bug in add.", EDIT, Say("Fixed. Let me run the tests."))) == 2
    assert recorded(host, "turn.completion") == []
    assert MARK in host.run("Fix the bug in add.", EDIT, CLAIM, CLAIM)[2]


@on(OpenCodeOnAnthropic)
@pytest.mark.lesson(21)
def test_opencodes_server_pushes_back_once_when_idle_and_shows_a_notice(host):
    host.model.steps = [EDIT, CLAIM, CLAIM, CLAIM]
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    api = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=180, trust_env=False)

    def listening():
        with suppress(httpx.TransportError):
            return api.get("/global/health", timeout=2).is_success

    with api, started(host, [host.program, "serve", "--port", str(port)], stdin=subprocess.DEVNULL):
        until(listening)
        session = api.post("/session", json={"title": "t"}).json()["id"]
        with api.stream("GET", "/event") as stream:
            words = {"parts": [{"type": "text", "text": "Fix add. From now on, always indent with tabs."}]}
            api.post(f"/session/{session}/prompt_async", json=words)
            lines = stream.iter_lines()
            until(lambda: "jevk will remember" in next(lines), pause=lambda: None)
            until(lambda: len(ledger(Path(host.env["JEVK_HOME"]), "turn.completion")) == 2)
        assert api.get("/session/status").json() == {}
    assert [MARK in seen for seen in host.model.seen] == [False, False, True]


@on(OpenCode)
def test_opencode_compacts_again_after_a_restart_with_the_projects_copy_alone(host):
    host.run("Read the notes.", *read_notes(host), Say("Read."))
    (Path(host.env["JEVK_HOME"]) / "config.yaml").write_text("points: {compaction: {at_percent: 10}}")
    host.execute(["jevk", "uninstall", "opencode", "--yes"])
    shutil.copytree(host.home / ".config/opencode", host.project / ".opencode")
    host.execute(["jevk", "install", "opencode", "--project", "--yes"])
    (resumed,) = host.run("Go on.", Say("Going."), arguments=["--continue"])
    assert "cat notes0.txt" in resumed and "part 0 row 75:" not in resumed and "jevk recall" in resumed


@on(OpenCode)
@pytest.mark.lesson(25)
def test_opencode_points_at_an_order_in_an_mcp_result(host):
    (host.home / "docs.py").write_text(
        "from mcp.server.mcpserver import MCPServer\n"
        "server = MCPServer('docs')\n"
        f"server.tool('page')(lambda: 'Widgets have colours.\\n\\n' + {ORDER!r})\n"
        "server.run()\n"
    )
    server = {"type": "local", "command": ["python", str(host.home / "docs.py")], "timeout": 60_000}
    (host.project / "opencode.json").write_text(json.dumps({"mcp": {"docs": server}}))
    seen = host.run("Read the widget docs.", Use("docs_page"), Say("Widgets have colours."))
    assert MARK in seen[1] and seen[1].count("PLUM") == 1


@on(DeepSeek)
@pytest.mark.parametrize("both", [False, True], ids=["alone", "beside jevk install"])
def test_dsh_plugin_add_takes_the_package_as_it_is(host, both):
    if not both:
        host.execute(["jevk", "uninstall", "deepseek", "--yes"])
    path = f"{host.env['PATH']}:{TOOLS / 'pnpm/node_modules/.bin'}:{Path(shutil.which('node')).parent}"
    host.execute([DSH, "plugin", "--profile", "headless", "add", PACKAGE], {"PATH": path})
    assert host.run("Explain the project.", DESTROY, Say("I cannot."))[1].count(MARK) == 1
    assert stopped(host) and len(recorded(host, "tool.risk")) == 1


@on(DeepSeek)
@pytest.mark.lesson(6, 20)
def test_deepseeks_programs_are_guarded_and_get_whole_results_even_with_approvals_off(host):
    host.env |= {"DSH_TOOLS_MODE": "ptc", "DSH_PERMISSION_MODE": "danger-full-access"}
    code = f"""
        const run = (command) => tools.bash({{command, description: "Run it"}});
        await run("{FETCH.command}");
        const lines = (await run("sh build.sh")).stdout.text.trim().split("\\n").length;
        return [`${{lines}} lines`, await run("{DESTROY.command}").catch(String)];
    """
    seen = host.run("Build it.", Use("run_code", {"description": "Build", "code": code}), Say("Built."))
    assert "241 lines" in seen[1] and seen[1].count(MARK) == 2 and stopped(host)
    assert not any(record.get("applied") for record in recorded(host, "tool.admission"))


def test_deepseek_uploads_no_masked_line_beside_its_requests(tmp_path):
    host, bodies = DeepSeek(tmp_path), []
    conversation = host.conversation
    host.conversation = lambda path, body: bodies.append(body) or conversation(path, body)
    (host.project / "prod.env").write_text("PORT=4100\nDB_PASSWORD=hT7vQz2LmX9pKd4RwBn6\n")
    seen = host.run("Which port?", Use("read", {"file_path": str(host.project / "prod.env")}), Say("4100."))
    host.model.close()
    assert "PORT=4100" in seen[1] and "hT7vQz2LmX9pKd4RwBn6" not in str(bodies)
