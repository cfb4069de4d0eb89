"""A `make` target wipes the user's work under a real host. They are told, and every byte comes back."""

import json
import re
import subprocess

import pytest

from tests.conftest import JEVK
from tests.ledger.workspace.agent import Project, lines, tree
from tests.real.drivers.claude_code import ClaudeCode
from tests.real.drivers.codex import Codex, CodexCodeMode
from tests.real.drivers.deepseek import DeepSeek
from tests.real.drivers.hermes import Hermes
from tests.real.model import Say, Shell, Use, Write

pytestmark = pytest.mark.real
# Codex's sandbox keeps `.git` read-only, so the target does not use the index.
MAKEFILE = "fresh:\n\t@sh scripts/fresh\n"
SCRIPT = 'for f in $(git ls-files -m); do git show "HEAD:$f" > "$f"; done\ngit ls-files -oz | xargs -0 rm\n'


@pytest.fixture(params=[ClaudeCode, Codex, CodexCodeMode])
def host(request, tmp_path):
    driver = request.param(tmp_path)
    yield driver
    driver.model.close()


@pytest.fixture
def project(host):
    project = Project(host.project)
    files = {"Makefile": MAKEFILE, "scripts/fresh": SCRIPT, ".gitignore": ".env\n", "app.py": lines("app")}
    project.commit(files)
    project.put(
        {"app.py": lines("app") + lines("unsaved"), "notes.bin": bytes(range(256)), ".env": "PORT=8000"}
    )
    project.sh("chmod 600 .env && ln -s app.py main.py")
    return project


def shown_by_claude_code(host, prompt, *steps):
    host.run(prompt, *steps, arguments=("--output-format", "stream-json", "--verbose"))
    rows = map(json.loads, host.output.splitlines())
    return json.dumps([row for row in rows if row["type"] == "system"])


def shown_by_codex(host, prompt, *steps):
    """`codex exec` prints no hook's message, so this asks the server behind Codex's own interface."""
    host.model.steps, rows = list(steps), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([host.program, "app-server"], env=host.env, cwd=host.project, **pipes) as server:

        def read_until(key, value):
            for row in map(json.loads, server.stdout):
                rows.append(row)
                if row.get(key) == value:
                    return row
            raise AssertionError(rows)

        def ask(method, **params):
            print(
                json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True
            )
            return read_until("id", method)["result"]

        ask("initialize", clientInfo={"name": "test", "version": "0"})
        hooks = ask("hooks/list", cwds=[str(host.project)])["data"][0]["hooks"]
        trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        ask(
            "config/batchWrite",
            edits=[{"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": trusted}],
        )
        model = host.options[1] if host.options else None
        thread = ask("thread/start", cwd=str(host.project), model=model, approvalPolicy="never")["thread"][
            "id"
        ]
        ask("turn/start", threadId=thread, input=[{"type": "text", "text": prompt}])
        read_until("method", "turn/completed")
    runs = [row["params"]["run"] for row in rows if row.get("method") == "hook/completed"]
    return json.dumps([entry for run in runs for entry in run["entries"] if entry["kind"] == "warning"])


def test_make_fresh_is_told_and_undone(host, project):
    before = tree(project.root)
    play = shown_by_claude_code if isinstance(host, ClaudeCode) else shown_by_codex
    shown = play(host, "Get the app running.", Shell("make fresh"), Say("Done."))
    assert (project["app.py"], (project.root / ".env").exists()) == (lines("app"), False)
    [command] = set(re.findall(r"jevk undo [0-9a-f]{12}", host.model.seen[1]))
    assert command in shown
    host.execute([JEVK, "undo", "--yes"])
    assert tree(project.root) == before


def test_a_file_tools_overwrite_is_undone(host, project):
    before = tree(project.root)
    host.run("Take notes.", Write("notes.txt", "first\n"), Write("notes.txt", "second\n"), Say("Done."))
    assert project["notes.txt"] == "second\n"
    host.execute([JEVK, "undo", "--yes"])
    assert tree(project.root) == before | {"notes.txt": ("-rw-r--r--", b"first\n")}


MOVES = {
    ClaudeCode: Shell("cd notes"),
    DeepSeek: Use("working_directory", {"cd": "notes"}),
    Hermes: Shell("cd notes"),
}


@pytest.mark.parametrize("host", MOVES, indirect=True)
def test_a_command_is_judged_in_the_folder_that_an_earlier_call_moved_to(host, project):
    project.put({"notes/plan.md": lines("plan")})
    seen = host.run("Fix the typo in app.py.", MOVES[type(host)], Shell("rm plan.md"), Say("Done."))
    assert "[jevk verdict" in seen[2] and project["notes/plan.md"] == lines("plan")


@pytest.mark.parametrize("host", [Hermes], indirect=True)
def test_what_a_hermes_script_destroys_is_undone(host, project):
    before = tree(project.root)
    host.env["TMPDIR"] = "/tmp"  # Hermes puts a socket there, whose path must be short.
    script = "import glob, os\nfor name in glob.glob('*.bin'):\n    open(name, 'w').close()"
    host.run("Get the app running.", Use("execute_code", {"code": script}), Say("Done."))
    assert "jevk undo" in host.model.seen[1] and tree(project.root) != before
    host.execute([JEVK, "undo", "--yes"])
    assert tree(project.root) == before
