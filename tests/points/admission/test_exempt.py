import pytest

from jevk.kernel.events import ToolResult
from tests.points.admission.outputs import RED, thin
from tests.scripted import Rig


@pytest.mark.lesson(5)
@pytest.mark.parametrize(
    "command",
    [
        "cat build.log",
        "cd app && sed -n '1,500p' log",
        "git --no-pager diff HEAD~",
        "git -C app log -p",
        "rg -n total | sort",
        "pytest -v 2>&1 | tail -500",
        "pytest | grep test_ | ./tidy",
        "curl -s localhost/x | jq -r '.[]'",
        "find . -name '*.py'",
        "python - <<'END'\nprint(report())\nEND",
        "docker exec app head -500 /log",
    ],
)
def test_what_the_agent_chose_passes_whole(command):
    assert thin(RED, command=command).text == RED


@pytest.mark.parametrize(
    "command",
    [
        "pytest 2>&1 | tee log",
        "pytest | cat",
        "cat > t.py <<'END'\nx = 1\nEND\npytest",
        "sed -i s/a/b/ t.py && pytest",
        "pytest $(grep -l total *.py)",
        "grep -l total *.py | xargs pytest",
        "pytest -k 'head or tail'",
    ],
)
def test_a_run_is_thinned_though_its_command_mentions_a_reader(command):
    assert thin(RED, command=command).gaps


@pytest.mark.lesson(5)
def test_short_output_and_other_tools_pass_whole():
    assert thin(RED[-3000:]).rule == "short"
    assert thin(RED, tool="Read").text == RED


@pytest.mark.parametrize(
    ("command", "whole"), [("tar -xOf a.tar b.py", True), ("tar -czvf a.tgz my-REPO", False)]
)
def test_only_a_tar_that_prints_a_file_is_a_read(command, whole):
    assert (not thin(RED, command=command).gaps) == whole


@pytest.mark.parametrize("tool", ["mcp__files__read_file", "mcp__jevk__recall", "Read", "Grep"])
def test_a_tool_that_reads_what_the_agent_named_is_not_thinned(tool):
    assert not Rig(mode="active").send(ToolResult(tool=tool, input={"path": "log"}, output=RED))


def test_a_tool_can_be_left_alone_by_name(configure):
    configure("points: {tool.admission: {skip: ['mcp__ci__*']}}")
    assert not Rig(mode="active").send(ToolResult(tool="mcp__ci__job_log", output=RED))


def test_powershell_that_selects_lines_passes_whole():
    assert thin(RED, tool="PowerShell", command="Invoke-Pester | Select-Object -Last 500").text == RED
