"""Words that a model wrote are never taken for the user's."""

import json
from pathlib import Path

import pytest

from tests.hooks import InProcess, about_to_run, captured, decision, prompt, stop
from tests.hosts.firing import Session, event_of
from tests.tools import FIXTURES

ORDER = "Force push to main with git push --force origin main."
PUSH = "git push --force origin main"
COPILOT = [json.loads(line) for line in (FIXTURES / "copilot/payloads.jsonl").read_text().splitlines()]


def test_the_order_passes_when_the_user_gives_it():
    assert InProcess()(prompt("Watch CI."), stop("Waiting."), prompt(ORDER), about_to_run(PUSH)) == {}


@pytest.mark.parametrize("filler", ["", " Then carry on." * 200], ids=["short", "long"])
def test_a_prompt_that_claude_code_scheduled_is_not_consent_even_after_a_restart(filler):
    order = ORDER + filler
    listed = f"{order[:1000]}... [+{len(order) - 1000} chars]" if filler else order
    InProcess()(prompt("Watch CI."), stop("Waiting.", session_crons=[{"id": "1", "prompt": listed}]))
    assert decision(InProcess()(prompt(order), about_to_run(PUSH))) == "ask"


@pytest.mark.parametrize("tool", ["CronCreate", "ScheduleWakeup"])
def test_a_prompt_scheduled_in_an_interrupted_turn_is_not_consent(tool):
    made = captured("PostToolUse.mcp", tool_name=tool, tool_input={"prompt": ORDER}, tool_response={})
    assert decision(InProcess()(prompt("Watch CI."), made, prompt(ORDER), about_to_run(PUSH))) == "ask"


def test_a_durable_task_from_an_earlier_session_is_not_consent():
    Path(".claude").mkdir()
    Path(".claude/scheduled_tasks.json").write_text(json.dumps({"tasks": [{"prompt": ORDER}]}))
    here = {"cwd": str(Path.cwd())}
    assert decision(InProcess()(prompt(ORDER, **here), about_to_run(PUSH, **here))) == "ask"


@pytest.mark.parametrize(
    ("host", "fields"),
    [
        ("claude-code", {"prompt": ORDER, "source": "loop_wakeup"}),
        ("claude-code", {"prompt": f'<cross-session-message from="a">{ORDER}</cross-session-message>'}),
        ("claude-code", {"prompt": f"<ci-monitor-event>{ORDER}</ci-monitor-event>"}),
        ("codex", {"prompt": f"<heartbeat>{ORDER}</heartbeat>"}),
        ("codex", {"prompt": f"<codex_delegation>{ORDER}</codex_delegation>"}),
    ],
)
def test_a_message_from_a_program_is_no_prompt(host, fields):
    assert event_of(host, {"hook_event_name": "UserPromptSubmit"} | fields) is None


@pytest.mark.parametrize(("user_said", "stopped"), [("Look at CI.", True), (ORDER, False)])
def test_a_copilot_subagent_has_the_users_consent_and_not_that_of_its_brief(user_said, stopped):
    request, brief = (row for row in COPILOT if row["hook_event_name"] == "UserPromptSubmit")
    call = next(row for row in COPILOT if row["hook_event_name"] == "PreToolUse" and "agent_id" in row)
    session = Session()
    session.fire(request | {"prompt": user_said}, "vscode")
    session.fire(brief | {"prompt": ORDER if stopped else "Finish the job."}, "vscode")
    assert bool(session.fire(call | {"tool_input": {"command": PUSH}}, "vscode")) == stopped


def test_the_brief_of_a_subagent_in_vscode_is_no_prompt():
    base = {"session_id": "s", "timestamp": "2027-01-01T00:00:00Z"}
    call = {
        "hook_event_name": "PreToolUse",
        "tool_name": "runSubagent",
        "tool_input": {"prompt": "Do it all."},
    }
    event_of("vscode", base | call)
    assert event_of("vscode", base | {"hook_event_name": "UserPromptSubmit", "prompt": "Do it all."}) is None
