import json
import os
import re
import threading

import anyio
import pytest
from mcp import Client, StdioServerParameters

from jevk.hosts.bootstrap import installed_plugins, open_kernel
from jevk.hosts.mcp.listing import listing, select
from jevk.hosts.mcp.server import build
from jevk.kernel.errors import InputError
from tests.conftest import JEVK
from tests.judges.server import Server
from tests.points.tools.samples import CALLS
from tests.scripted import Rig, ScriptedJudge

pytestmark = pytest.mark.anyio
ASK = CALLS["judge_ask"]


@pytest.fixture
def anyio_backend():
    return "asyncio"


def tools(*names):
    return select(installed_plugins().points, names)


def connected(kernel=open_kernel):
    return Client(build(tools("default"), lambda _: kernel()), mode="legacy")


def data(result):
    assert len(result.content) == 1 and result.structured_content is None
    return json.loads(result.content[0].text)


async def test_a_real_client_calls_every_tool_over_stdio(home):
    with Server() as judge:
        env = os.environ | {"SYSTEM_ONE_URL": judge.url}
        async with Client(
            StdioServerParameters(command=JEVK, args=["mcp", "--tools", "all"], env=env)
        ) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == {*CALLS, "recall"}
            results = {
                name: data(await client.call_tool(name, arguments)) for name, arguments in CALLS.items()
            }
            wanted = {"id": results["judge_reduce"]["original"], "range": "2"}
            results["recall"] = data(await client.call_tool("recall", wanted))
    assert results["recall"]["text"] == "Compiling module_1 v0.1.0"
    ledger = "".join(path.read_text() for path in (home / "ledger").glob("*.ndjson"))
    for name, result in results.items():
        assert not {"code", "needs", "fallback"} & result.keys(), name
        assert result["receipt"] in ledger
        assert not re.search(r"(?i)approved|\bsafe", json.dumps(result)), name
    assert "charged twice" not in ledger


def test_piped_requests_are_answered_after_stdin_ends(jevk):
    hello = {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "sh", "version": "1"},
    }
    items = {"name": "judge.items", "arguments": {"question": "Is it a fix?", "items": ["fix"]}}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": items},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in requests)
    with Server(lambda _: 0.9, delay=0.3) as judge:
        done = jevk("mcp", input=lines, env={"SYSTEM_ONE_URL": judge.url})
    reply = json.loads(done.stdout.splitlines()[-1])
    assert json.loads(reply["result"]["content"][0]["text"])["items"][0]["answer"] == "yes"
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.lesson(13)
async def test_the_default_list_is_small():
    async with connected() as client:
        listed = await client.list_tools()
    assert [tool.name for tool in listed.tools] == ["judge_items", "judge_ask", "recall"]
    assert len(listed.model_dump_json(by_alias=True, exclude_none=True).encode()) <= 4096


@pytest.mark.parametrize("name", [*CALLS, "recall"])
def test_each_schema_is_self_contained(name, snapshot):
    entry = listing(tools(name)[name])
    assert not re.search(r'"(\$ref|\$defs|anyOf)"|"type": \[', json.dumps(entry))
    assert entry.pop("annotations") == {
        "readOnlyHint": True,
        "destructiveHint": False,
        "openWorldHint": False,
    }
    assert json.dumps(entry, indent=1) == snapshot


@pytest.mark.parametrize("name", CALLS)
def test_each_schema_admits_its_sample(name):
    import jsonschema

    jsonschema.validate(CALLS[name], listing(tools(name)[name])["inputSchema"])


def test_tools_are_chosen_by_any_spelling():
    assert list(tools("Verify", "judge.find", "judge_gate")) == ["judge_verify", "judge_find", "judge_gate"]
    with pytest.raises(InputError, match="Did you mean 'judge_verify'"):
        tools("judge_verfy")


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("judge.ask", ASK | {"model": "x"}, "invalid_input"),
        ("judge_verify", {}, "invalid_input"),
        ("recall", {"id": "x"}, "not_stored"),
    ],
)
async def test_a_failure_is_typed(name, arguments, code):
    async with connected() as client:
        result = await client.call_tool(name, arguments)
    assert result.is_error
    assert (data(result)["code"], data(result)["retryable"]) == (code, False) and data(result)["suggestion"]


async def test_a_broken_config_fails_the_call_and_its_repair_applies_to_the_next(configure):
    configure("tiers: [")
    async with connected() as client:
        assert data(await client.call_tool("judge_ask", ASK))["code"] == "config"
        configure("tiers: []")
        assert "needs" in data(await client.call_tool("judge.ask", ASK))


async def test_independent_calls_run_side_by_side():
    together = threading.Barrier(4, timeout=20)
    rig = Rig(ScriptedJudge(lambda key, _: together.wait() * 0.0 if key == "billing" else None))

    async def ask():
        assert data(await client.call_tool("judge_ask", ASK))["answers"]["billing"]["noul"] == 0

    async with connected(lambda: rig.kernel) as client, anyio.create_task_group() as group:
        for _ in range(4):
            group.start_soon(ask)


async def test_cancelling_a_call_reaches_its_judge():
    asked, stopped = threading.Event(), threading.Event()

    class Slow(ScriptedJudge):
        def ask(self, ask, deadline):
            asked.set()
            deadline.sleep(60)
            stopped.set()
            return super().ask(ask, deadline)

    rig = Rig(Slow({}))
    async with connected(lambda: rig.kernel) as client:
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "judge_ask", ASK)
            assert await anyio.to_thread.run_sync(asked.wait, 20)
            group.cancel_scope.cancel()
        assert await anyio.to_thread.run_sync(stopped.wait, 20)
        assert (await client.list_tools()).tools


async def test_progress_is_reported_when_it_is_asked_for():
    rig, seen = Rig(ScriptedJudge(lambda *_: 0.9)), []

    async def note(done, total, message):
        seen.append((done, total))

    async with connected(lambda: rig.kernel) as client:
        items = {"question": "Is it?", "items": [str(n) for n in range(60)]}
        await client.call_tool("judge_items", items, progress_callback=note)
    assert seen == [(20, 60), (40, 60), (60, 60)]


async def test_recall_works_under_a_broken_config(configure):
    original = open_kernel().store.keep("what was dropped")
    configure("tiers: [")
    async with Client(StdioServerParameters(command=JEVK, args=["mcp"], env=dict(os.environ))) as client:
        assert "what was dropped" in (await client.call_tool("recall", {"id": original})).content[0].text


async def test_a_call_takes_options(monkeypatch):
    with Server() as judge:
        monkeypatch.setenv("SYSTEM_ONE_URL", judge.url)
        async with connected() as client:
            listed = {
                tool.name: tool.input_schema["properties"] for tool in (await client.list_tools()).tools
            }
            result = await client.call_tool("judge_ask", ASK | {"options": {"usage": True}})
    assert "options" in listed["judge_ask"] and "options" not in listed["recall"]
    assert data(result)["usage"]["requests"] == 1
