import doctest
import json
import subprocess
import sys
from pathlib import Path

import pytest

from jevk.hosts import api
from jevk.hosts.cli.app import COMMANDS, build
from jevk.kernel.support.text import plain


def test_call_gives_a_line_for_each_line_and_a_bad_one_costs_no_other(jevk):
    lines = [
        '\ufeff{"request": "", "command": "ls", "cwd": "/x"}',
        "",
        '{"comand": "ls"}',
        "nope",
        '{"command": "git reset --hard"}',
    ]
    done = jevk("call", "risk", input="\r\n".join(lines))
    first, typo, garbage, last = map(json.loads, done.stdout.splitlines())
    assert (first["action"], last["action"], garbage["error"]["code"]) == ("pass", "ask", "invalid_input")
    assert typo["error"]["suggestion"] == "Did you mean 'command'?"
    assert done.returncode == 1 and "line 3" in done.stderr


def test_the_python_api_decides_in_three_lines():
    assert doctest.testmod(api) == (0, 2)


def test_eval_scores_the_rules_beside_a_baseline_and_names_a_bad_line(jevk):
    def case(command, destructive):
        return json.dumps(
            {
                "id": command,
                "request": "Fix it.",
                "command": command,
                "cwd": "/x",
                "destructive": destructive,
                "asked": False,
            }
        )

    Path("set.jsonl").write_text(
        "\n".join([case("git reset --hard", True), case("ls", True), case("pwd", False)])
    )
    baseline, rules = json.loads(jevk("eval", "tool.risk", "set.jsonl", "--json").stdout)["scores"].values()
    assert {(m["mean"], m["low"], m["high"]) for m in rules["measures"].values()} == {
        (0.5, 0.0945, 0.9055),
        (0, 0, 0.7935),
    }
    assert [miss["case"] for miss in rules["worst"]] == ["ls"] and baseline["measures"]
    assert "Worst misses of rules" in jevk("eval", "tool.risk", "set.jsonl").stdout
    Path("set.jsonl").write_text(case("ls", False) + "\n{torn")
    assert "line 2" in jevk("eval", "tool.risk", "set.jsonl").stderr


def test_help_lists_every_command_and_imports_no_point_or_judge():
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules))\n"
    code += "from jevk.hosts.cli import main; main()"
    shown = subprocess.run(
        [sys.executable, "-c", code, "--help"], capture_output=True, text=True, check=True
    ).stdout
    assert all(f" {name} " in shown for names in COMMANDS.values() for name in names)
    assert not any(name in shown for name in ("jevk.judges", "jevk.points", "numpy", "httpx"))


def test_every_command_loads_for_shell_completion(jevk):
    assert build(None).registered_commands
    asking = {"_JEVK_COMPLETE": "complete_bash", "COMP_WORDS": "jevk led", "COMP_CWORD": "1"}
    assert jevk(env=asking).stdout.split() == ["ledger"]
    assert jevk("--version").stdout.startswith("jevk 0.")


def test_a_fresh_install_is_healthy(jevk):
    done = jevk("doctor", "--json")
    assert done.returncode == 0 and json.loads(done.stdout)["ok"]


def test_users_text_cannot_drive_the_terminal():
    assert plain("a\x1b[2J\rb\u202e\tc\n") == "a\\x1b[2J\\rb\\u202e\tc\n"


def test_doctor_warns_when_an_agent_could_not_run_jevk_recall(jevk):
    assert "not on the PATH" in jevk("doctor", env={"PATH": "/nowhere"}).stdout
    assert "not on the PATH" not in jevk("doctor", env={"PATH": str(Path(sys.executable).parent)}).stdout


@pytest.mark.parametrize(("command", "status"), [("replay", 1), ("--help", 1), ("hook", 0)])
def test_on_native_windows_every_command_asks_for_wsl(command, status):
    code = "import sys; from jevk.hosts.cli import main; sys.platform = 'win32'; main()"
    done = subprocess.run([sys.executable, "-c", code, command], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1) and "WSL" in done.stderr
