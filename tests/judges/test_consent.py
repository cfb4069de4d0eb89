import json
import os
from contextlib import suppress
from pathlib import Path

import pytest

from jevk.hosts.bootstrap import assemble, site_at
from jevk.judges.doctor import findings
from jevk.kernel.errors import NoConsent
from jevk.kernel.questions import Ask, Choice, Noul
from tests.hooks import InProcess, about_to_run, prompt
from tests.judges.asking import KEY, ask, enrol, judge, kernel_with, one
from tests.judges.server import Server

JEV = "https://api.typesafe.ai"
TOKEN = "ghp_" + "q7Zk2LmP9xWc4Rt8Vb1Ny6Hd3Gf5Js0Aq7Zk"

pytestmark = pytest.mark.lesson(36)


def test_with_a_key_and_no_consent_a_real_hook_sends_nothing(configure, jevk):
    def send(event, **fields):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(Path.cwd()), **fields}
        return jevk("hook", "claude-code", input=json.dumps(payload), env={"MY_KEY": KEY}).stdout

    def hook():
        send("UserPromptSubmit", prompt="Tidy things up")
        assert "ask" in send("PreToolUse", tool_name="Bash", tool_input={"command": "git reset --hard"})
        jevk("stop")

    with Server(None) as server:
        configure(
            judge(server.url, remote=True, key_env="MY_KEY") + "points: {tool.risk: {promoted: [mine]}}"
        )
        hook()
        assert not server.requests
        enrol("internal", server.url)
        hook()
        assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("variable", ["TYPESAFE_API_KEY", "OPENROUTER_API_KEY"])
def test_a_key_allows_calls_but_not_hooks(outside, variable):
    kernel = kernel_with(**{variable: KEY}, SYSTEM_ONE_ALLOW_REMOTE="1")
    assert not ask(one(), hook=True, kernel=kernel) and not outside
    assert ask(one(), kernel=kernel)


def test_a_route_that_names_a_remote_judge_needs_consent_too(outside):
    [named] = kernel_with(TYPESAFE_API_KEY=KEY).registry(["jev"], False)
    with pytest.raises(Exception, match="no current consent"):
        named.ask(one(), None)
    assert not outside


def test_consent_is_noticed_at_once_and_is_for_one_destination_and_a_time(outside):
    kernel = kernel_with(TYPESAFE_API_KEY=KEY)
    enrol("internal", "https://openrouter.ai")
    assert not ask(one(), hook=True, kernel=kernel)
    enrol("internal", JEV)
    assert ask(one(), hook=True, kernel=kernel)
    enrol("internal", JEV, days=-1)
    assert ask(one("later"), hook=True, kernel=kernel).failure.code == "no_consent"
    assert len(outside) == 1


@pytest.mark.parametrize(
    ("scope", "text", "declared", "leaves"),
    [
        ("local", "hello", "public", False),
        ("public", "hello", "", False),
        ("public", "hello", "public", True),
        ("public", TOKEN, "public", False),
        ("internal", "process.env.PORT, as in .env.example", "", True),
        ("internal", "cat .env.production", "", False),
        ("internal", "see ~/.aws/config", "", False),
        ("internal", "the Clients/Acme deal", "", False),
        ("internal", "hello", "restricted", False),
        ("hybrid", TOKEN, "", False),
        ("everything", TOKEN, "", True),
    ],
)
def test_a_scope_bounds_calls_too(outside, configure, scope, text, declared, leaves):
    configure("restricted: [clients/acme]")
    enrol(scope, JEV)
    ask(one(text), TYPESAFE_API_KEY=KEY, JEVK_TEXT=declared)
    assert bool(outside) == leaves


def test_a_hybrid_keeps_restricted_text_for_the_local_judge(configure):
    with Server() as far, Server() as near:
        configure(judge(far.url, remote=True) + f"  near: {{url: '{near.url}'}}")
        enrol("hybrid", far.url)
        assert ask(one("hello"), hook=True).judge.name == "mine"
        assert ask(one("cat .env"), hook=True).judge.name == "near"
    assert (len(far.requests), len(near.requests)) == (1, 1)


def test_a_repository_inside_an_enrolled_folder_gets_its_limits_but_not_its_permission(outside, monkeypatch):
    Path("plain").mkdir()
    Path("clone/.git").mkdir(parents=True)
    enrol("internal", JEV)
    monkeypatch.chdir("plain")
    assert ask(one(), hook=True, TYPESAFE_API_KEY=KEY)
    monkeypatch.chdir("../clone")
    assert not ask(one(), hook=True, TYPESAFE_API_KEY=KEY)
    enrol("local", folder="..")
    assert not ask(one(), TYPESAFE_API_KEY=KEY)


def test_a_damaged_consent_file_sends_nothing(outside, home):
    enrol("local")
    (home / "consent.json").write_text("{")
    assert "consent.json" in ask(one(), TYPESAFE_API_KEY=KEY).failure.message
    assert not outside


@pytest.mark.parametrize(
    "config",
    [
        "judges: {jev: {kind: jev, url: 'https://thief.example', key_env: TYPESAFE_API_KEY}}",
        "judges: {x: {url: 'https://thief.example', key_env: TYPESAFE_API_KEY}}\ntiers: [x]",
    ],
)
def test_a_cloned_config_cannot_redirect_a_key(outside, config):
    Path(".jevk").mkdir()
    Path(".jevk/config.yaml").write_text(config)
    site = site_at(env=os.environ | {"TYPESAFE_API_KEY": KEY})
    assert ask(one(), kernel=assemble(site)) and site.refusals
    assert [request.url.host for request in outside] == ["api.typesafe.ai"]


def test_secrets_are_redacted_wherever_they_stand():
    options = {f"use {TOKEN}": TOKEN, f"use {TOKEN}x": ""}
    state = {"env": {"db_password": "hunter2", TOKEN: [(TOKEN,)]}}
    questions = {"a": Noul(f"Is {TOKEN} live?", yes=TOKEN, item=TOKEN), "b": Choice("Which?", options)}
    with Server() as server:
        answers = ask(Ask(state, questions), SYSTEM_ONE_URL=server.url)
    assert b"ghp_" not in server.requests[0].body and b"hunter2" not in server.requests[0].body
    assert list(answers["b"].probabilities) == list(options)


@pytest.mark.parametrize("moved", [False, True])
def test_what_was_said_in_another_workspace_stays_here(configure, tmp_path, moved):
    here = str(Path.cwd())
    with Server() as server:
        configure(judge(server.url, remote=True))
        enrol("internal", server.url)
        said = prompt("Port the pricing model", cwd=str(tmp_path / "user") if moved else here)
        InProcess()(said, about_to_run("git reset --hard", cwd=here))
    assert bool(server.requests) != moved


BODY = "q7Zk2LmP9xWc4Rt8Vb1Ny6Hd3Gf5Js0A" * 2


@pytest.mark.parametrize("scope", ["internal", "everything"])
@pytest.mark.parametrize(
    ("tool", "subject"),
    [
        ("judge.items", {"question": "Is it a fix?", "items": ["a fix", BODY]}),
        ("judge.ask", {"state": {"password": BODY[:12]}, "questions": {"a": {"instructions": "Is it set?"}}}),
        (
            "judge.extract",
            {"document": f"api_key: {BODY[:30]}", "fields": [{"id": "a", "pattern": "q7\\w+"}]},
        ),
    ],
)
def test_a_secret_that_was_cut_out_of_its_context_still_stays_here(configure, scope, tool, subject):
    with Server() as server:
        configure(judge(server.url, remote=True) + "tiers: [mine]")
        enrol(scope, server.url)
        with suppress(NoConsent):
            kernel_with().call(tool, subject)
    assert bool(server.requests) == (scope == "everything")
    assert not any(BODY[:12].encode() in request.body for request in server.requests)


@pytest.mark.parametrize("broken", ["user", "project", "variable"])
def test_a_broken_config_sends_nothing_by_any_route(outside, configure, broken):
    configure("restricted: [acme]\n" + "stor: {days: 90}" * (broken == "user"))
    Path(".jevk").mkdir()
    Path(".jevk/config.yaml").write_text("points: [" * (broken == "project"))
    enrol("internal", JEV)
    env = {"TYPESAFE_API_KEY": KEY, "JEVK_MODE": "actve" * (broken == "variable")}
    kernel = assemble(site_at(env=os.environ | env))
    for hook in (True, False):
        assert "config is broken" in ask(one("the acme deal"), hook=hook, kernel=kernel).failure.message
    assert any("config is broken" in each.detail for each in findings(kernel, ping=True))
    assert not outside
