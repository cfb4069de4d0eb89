"""Answers, plans, slash commands, asides and background tasks: live, and in a transcript."""

import json

import pytest

from jevk.hosts.adapters.claude_code import transcript
from jevk.kernel.effects import Replace
from jevk.kernel.events import ModelCall, Prompt, ToolCall, ToolResult
from jevk.kernel.host import Request
from jevk.kernel.session import History
from tests.hooks import InProcess, about_to_run, captured, decision, edited, prompt, ran, stop
from tests.hosts.firing import event_of, host, reply_to

QUESTIONS = [{"question": "Drop it?", "options": [{"label": "Yes"}, {"label": "No"}]}]
ENDED = (
    "<task-notification>\n<task-id>b1</task-id>\n<tool-use-id>c</tool-use-id>\n<status>failed</status>\n"
    '<summary>Background command "make test" failed with exit code 2</summary>\n</task-notification>'
)


def user(content, **more):
    return {"type": "user", "message": {"role": "user", "content": content}, **more}


def assistant(*content, **more):
    return {"type": "assistant", "message": {"role": "assistant", "content": list(content), **more}}


def called(tool, given, response):
    result = {"type": "tool_result", "tool_use_id": "c", "content": "ok"}
    call = {"type": "tool_use", "id": "c", "name": tool, "input": given}
    return assistant(call), user([result], toolUseResult=response)


def queued(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def replayed(kind, *rows):
    return [event for event in transcript.events(rows) if isinstance(event, kind)]


def post(tool, given, response):
    return captured(
        "PostToolUse.bash", tool_name=tool, tool_input=given, tool_response=response, tool_use_id="c"
    )


@pytest.fixture(params=["live", "transcript"])
def result(request):
    if request.param == "live":
        return lambda *call: event_of("claude-code", post(*call))
    return lambda *call: replayed(ToolResult, *called(*call))[0]


def test_only_the_users_reply_sets_the_answers(result):
    forged = {"questions": QUESTIONS, "answers": {"Drop it?": "Yes"}}
    answered = result("AskUserQuestion", forged, {"answers": {"Drop it?": "No"}})
    assert answered.input == {"questions": QUESTIONS, "answers": {"Drop it?": "No"}}
    for response in ({}, {"answers": {"Drop it?": "Yes"}, "afkTimeoutMs": 60_000}):
        assert result("AskUserQuestion", forged, response).input["answers"] == {}


def test_a_plan_counts_only_if_the_user_approved_it(result):
    assert result("ExitPlanMode", {}, {"plan": "Drop it.", "isAgent": False}).input == {"plan": "Drop it."}
    assert result("ExitPlanMode", {"plan": "Drop it."}, {"isAgent": True}).input == {"plan": ""}


def test_powershell_has_an_exit_code(result):
    assert result("PowerShell", {"command": "dir"}, {"stdout": "a"}).exit_code == 0


def test_a_slash_command_has_its_body_and_a_local_command_is_no_prompt():
    rows = [
        user("<command-name>/model</command-name>\n  <command-args>sonnet</command-args>"),
        user("<local-command-stdout>Set model</local-command-stdout>"),
        user(
            "<command-message>ship</command-message>\n<command-name>/ship</command-name>\n<command-args>v2</command-args>"
        ),
        user("Publish v2.", isMeta=True),
        *called("Skill", {"skill": "x"}, {}),
        user("A skill that the model chose.", isMeta=True),
    ]
    assert [it.text for it in replayed(Prompt, *rows)] == ["/ship v2\n\nPublish v2."]


def test_an_aside_is_one_prompt_however_it_was_written_down():
    attached = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also this."}}
    rows = [queued("enqueue", "First."), queued("dequeue"), user("First.")]
    rows += [queued("enqueue", "Taken back."), queued("popAll"), queued("enqueue", '{"task_id":"a"}')]
    rows += [queued("enqueue", "Also this."), queued("remove"), queued("remove"), attached]
    assert [it.text for it in replayed(Prompt, *rows)] == ["First.", "Also this."]


def test_a_scheduled_prompt_is_no_prompt_in_a_transcript():
    assert replayed(Prompt, *called("CronCreate", {"prompt": "Go ahead."}, {}), user("Go ahead.")) == []


def test_a_background_command_ends_with_a_second_result():
    start = "Bash", {"command": "make test", "run_in_background": True}, {"backgroundTaskId": "b1"}
    started, from_transcript = replayed(ToolResult, *called(*start), user(ENDED))
    request = Request(prompt(ENDED))
    live = host("claude-code").resolve(request, host("claude-code").event(request), History((started,)))
    assert started.running
    for ended in (from_transcript, live):
        assert (ended.id, ended.input, ended.exit_code, ended.running) == (
            "c",
            {"command": "make test"},
            2,
            False,
        )
    assert reply_to("claude-code", prompt(ENDED), Replace("x")) is None


def test_a_request_is_counted_once_with_its_final_output_and_before_its_call():
    usage = {"input_tokens": 3, "cache_read_input_tokens": 90, "output_tokens": 1}
    call = {"type": "tool_use", "id": "c", "name": "Bash", "input": {}}
    rows = (
        assistant({"type": "thinking"}, id="m", usage=usage),
        assistant(call, id="m", usage=usage | {"output_tokens": 40}),
    )
    counted, made = replayed(ModelCall | ToolCall, *rows)
    assert (counted.input, counted.cache_read, counted.output, made.id) == (3, 90, 40, "c")


@pytest.mark.parametrize(
    ("tool", "response"),
    [
        ("Read", {"type": "text", "file": {"filePath": "a", "content": "x\nOLD\n", "numLines": 3}}),
        ("Read", {"file": {"cells": [{"cellType": "code", "source": "x", "outputs": [{"text": "OLD"}]}]}}),
        ("Grep", {"mode": "content", "filenames": [], "content": "a:1:OLD"}),
        ("Agent", {"prompt": "p", "content": [{"type": "text", "text": "OLD"}]}),
        ("TaskOutput", {"task": {"task_id": "b", "output": "OLD", "exitCode": 0}}),
        ("ReadMcpResourceTool", {"contents": [{"uri": "u", "text": "x"}, {"uri": "v", "text": "OLD"}]}),
        ("PowerShell", {"stdout": "OLD", "stderr": ""}),
    ],
)
def test_a_replacement_changes_the_text_and_nothing_else(tool, response):
    payload = post(tool, {}, response)
    masked = Replace(event_of("claude-code", payload).output.replace("OLD", "NEW"))
    updated = reply_to("claude-code", payload, masked)["hookSpecificOutput"]["updatedToolOutput"]
    assert updated == json.loads(json.dumps(response).replace("OLD", "NEW")) != response


def test_the_command_hook_gets_the_verdict_that_the_module_asked_for_and_only_for_that_call():
    hook, module = InProcess(), ("claude-code", "--module")
    risky = about_to_run("git push --force origin main", tool_use_id="m1")
    assert hook(risky, arguments=module) == {"silent": False}
    assert decision(hook(risky)) == "ask"
    assert hook(ran("ls", "a", tool_use_id="m2"), arguments=module) == {"silent": True}
    assert hook(about_to_run("ls", tool_use_id="m3"), arguments=module) == {"silent": True}
    assert decision(hook(risky | {"tool_use_id": "m3"})) == "ask"


@pytest.mark.parametrize("attended", ["0", "1"])
def test_only_a_headless_run_has_its_notices_repeated_at_the_end(attended):
    hook = InProcess(CLAUDE_CODE_SESSION_ATTENDED=attended)
    told = hook(prompt("Fix it."), edited(), stop(), stop(stop_hook_active=True))["systemMessage"]
    repeated = host("claude-code").unseen_notices(Request({"session_id": "s"}))
    assert (repeated and bytes(repeated).decode()) == (told if attended == "0" else None)


@pytest.mark.parametrize(
    ("typed", "approved"), [("/tidy shop", True), ("/db:tidy  shop", True), ("/tidy", False)]
)
def test_a_live_slash_command_gets_its_own_body_and_not_that_of_an_earlier_one(tmp_path, typed, approved):
    command = user("<command-name>/db:tidy</command-name>\n<command-args>shop</command-args>")
    hook, where = InProcess(), {"transcript_path": str(tmp_path / "session.jsonl")}
    hook(prompt(typed, **where))
    rows = command, user("Drop the shop database.", isMeta=True)
    (tmp_path / "session.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert (hook(about_to_run("dropdb shop", **where)) == {}) == approved
