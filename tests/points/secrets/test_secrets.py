import json
import re
from pathlib import Path
from random import Random

import pytest
from msgspec import structs

from jevk.kernel.effects import Confirm, Deny, Note, Notice, Replace
from jevk.kernel.events import ToolCall, ToolResult
from jevk.kernel.support.secrets import redact
from jevk.points.secrets.masking import MARKER
from tests.points.secrets.cases import cases, value
from tests.scripted import Rig

SECRET, OTHER = (value("a 32", Random(seed)) for seed in (1, 2))
ENV = f"PORT=4100\nAPI_TOKEN={SECRET}\n"


def shown(case):
    return Rig().decide("tool.secrets", tool=case.tool, command=case.command, output=case.output).text


def call(tool, replaceable="always", **given):
    return ToolCall(tool=tool, input=given, cwd=str(Path.cwd()), id="call", replaceable=replaceable)


def read_env(rig):
    Path(".env").write_text(ENV)
    (effect,) = rig.send(structs.replace(call("Read", file_path=".env"), id="read").result(output=ENV))
    return effect.text


def kinds(effects):
    return [type(effect) for effect in effects]


@pytest.mark.parametrize(
    "case", [*cases("hidden.txt", Random(0))], ids=lambda case: case.command or case.tool
)
def test_secrets_are_masked_and_redacted_and_lines_keep_their_numbers(case):
    masked = shown(case)
    assert masked.count("\n") == case.output.count("\n")
    for text in (masked, redact(case.output, case.command)):
        assert [
            each for each in case.values if len(each) > 5 and (each[:8] in text or each[-8:] in text)
        ] == []


@pytest.mark.parametrize("case", [*cases("shown.txt", Random(0))], ids=lambda case: case.command or case.tool)
def test_look_alikes_stay(case):
    assert shown(case) == case.output


def test_names_stay_and_equal_values_get_equal_markers():
    text = f"PORT=1\r\nA_TOKEN={SECRET}\r\nB_TOKEN={OTHER}\r\nC_TOKEN={SECRET}\r\n"
    verdict = Rig().decide("tool.secrets", command="env", output=text)
    first, second, third = MARKER.findall(verdict.text)
    assert first == third != second and MARKER.sub("", verdict.text) == re.sub(r"\w{32}", "", text)
    assert [(each.name, each.line) for each in verdict.hidden] == [
        ("A_TOKEN", 2),
        ("B_TOKEN", 3),
        ("C_TOKEN", 4),
    ]


def test_a_value_that_the_model_wrote_itself_is_not_masked():
    assert Rig().send(call("Bash", command=f"API_TOKEN={SECRET} env").result(output=ENV)) == []


def test_the_command_line_gives_the_text(jevk):
    done = jevk("call", "tool.secrets", input=json.dumps({"tool": "Bash", "command": "env", "output": ENV}))
    assert MARKER.sub("*", json.loads(done.stdout)["text"]) == "PORT=4100\nAPI_TOKEN=*\n"


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Write", {"file_path": ".env", "content": "{}DEBUG=1\n"}),
        ("Write", {"file_path": ".env.staging", "content": "{}"}),
        ("Edit", {"file_path": ".env", "old_string": "PORT=4100\n", "new_string": "{}"}),
        ("Edit", {"file_path": ".env", "edits": [{"new_string": "{}"}]}),
        ("Bash", {"command": "cat > .env <<'EOF'\n{}EOF"}),
        ("PowerShell", {"command": "Set-Content .env '{}'"}),
        ("mcp__railway__set_variables", {"variables": {"all": "{}"}}),
    ],
)
def test_a_marker_is_never_written_back_even_by_another_session(tool, given):
    masked = json.dumps(read_env(Rig()))[1:-1]
    assert Deny in kinds(Rig().send(call(tool, **json.loads(json.dumps(given).replace("{}", masked)))))


def test_a_file_that_already_holds_a_marker_can_be_edited():
    Path("manual.md").write_text(text := read_env(Rig()))
    assert (
        Rig().send(call("Edit", file_path="manual.md", old_string=text, new_string=f"# Example\n{text}"))
        == []
    )


def test_writing_a_stand_in_over_a_masked_value_needs_the_users_yes():
    rig = Rig()
    read_env(rig)
    assert rig.send(call("Edit", file_path=".env", old_string="PORT=4100", new_string="PORT=1")) == []
    rig.send(call("Write", file_path=".env", content="PORT=1\nAPI_TOKEN=****\n"))
    assert [(each.action, each.rule) for each in rig.verdicts("tool.secrets")][-1] == (
        "ask",
        "loses-masked-value",
    )


@pytest.mark.parametrize(
    ("replaceable", "command", "expected"),
    [
        ("never", "cat .env", [Confirm]),
        ("never", "grep -n TOKEN .env | head", [Confirm]),
        ("never", "cat .env*", [Confirm]),
        ("never", "cat .env.plain", []),
        ("never", "grep -n ^PORT= .env", []),
        ("never", "cat .env | grep -iE 'port|host'", []),
        ("never", "grep -iE 'port|token' .env", [Confirm]),
        ("never", "grep -v PORT .env", [Confirm]),
        ("never", "grep PORT .env -A3", [Confirm]),
        ("never", "grep -c TOKEN .env", []),
        ("never", "cat .env | cut -d= -f1", []),
        ("never", "cat .env > /dev/shm/copy.$$", []),
        ("never", "source .env && make", []),
        ("never", "export $(cat .env)", []),
        ("on-success", "cat .env", []),
        ("on-success", "ls && cat .env .env.plain", []),
        ("on-success", "cat .env && make", [Deny]),
        ("on-success", "cat .env .env.missing", [Deny]),
        ("on-success", "cat .env .env.missing || true", []),
        ("always", "cat .env && make", []),
    ],
)
def test_a_credentials_file_is_guarded_before_the_read_where_the_result_cannot_be_masked(
    replaceable, command, expected
):
    Path(".env").write_text(ENV)
    Path(".env.plain").write_text("PORT=1\n")
    assert kinds(Rig().send(call("Bash", replaceable, command=command))) == expected


def test_the_user_is_told_when_a_secret_gets_through():
    effects = Rig(honours=(Note, Notice)).send(ToolResult(tool="Bash", output=ENV))
    assert (
        kinds(effects) == [Note, Notice] and "API_TOKEN" in effects[1].text and SECRET not in effects[1].text
    )


def test_an_allowed_path_opens_that_file_and_nothing_else(configure):
    configure("points: {tool.secrets: {allow: [.env]}}")
    Path(".env").write_text(ENV)
    rig = Rig()
    assert rig.send(call("Read", "never", file_path=".env")) == []
    assert rig.send(call("Read", file_path=str(Path(".env").absolute())).result(output=ENV)) == []
    assert rig.send(call("Bash", command="cat ./.env").result(output=ENV)) == []
    assert kinds(rig.send(call("Bash", command="cat .env; env").result(output=ENV))) == [Replace]
    found = f".env:2:API_TOKEN={SECRET}\nprod.env:2:API_TOKEN={OTHER}\n"
    (effect,) = rig.send(call("Bash", command="grep -rn TOKEN .").result(output=found))
    assert SECRET in effect.text and OTHER not in effect.text


@pytest.mark.parametrize("event", ["PostToolUse", "PostToolUseFailure"])
@pytest.mark.parametrize("command", ["make test", "printenv API_TOKEN; make test"])
def test_the_secret_reaches_no_file_of_jevks(jevk, home, event, command):
    log = "".join(f"compiling module {number} of the project ... ok\n" for number in range(600))
    output = f"{log}{SECRET if 'printenv' in command else ENV}\n{log[:200]}error: failed\n"
    payload = {"hook_event_name": event, "session_id": "s", "tool_name": "Bash", "tool_use_id": "1"}
    payload |= {"tool_input": {"command": command}, "tool_response": {"stdout": output}, "error": output}
    reply = jevk("hook", "claude-code", input=json.dumps(payload), env={"JEVK_MODE": "active"}).stdout
    jevk("stop")
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).decode(
        errors="replace"
    )
    assert "compiling module" in stored and SECRET not in stored + reply
