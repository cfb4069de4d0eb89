import json
import os
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from jevk.hosts.bootstrap import open_kernel
from jevk.judges import doctor
from jevk.judges.profiles import profiles
from jevk.kernel.judge import JudgeKind
from jevk.kernel.plugins import Plugins, hookimpl
from tests.judges.asking import KEY, ask, judge, kernel_with, one
from tests.judges.server import Fault, Server
from tests.scripted import ScriptedJudge


def names(explicit=True, **env):
    return [each.traits.name for each in kernel_with(**env).registry(None, explicit)]


def private(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o600)
    return path


def test_the_order_of_tiers(configure):
    assert (names(), names(explicit=False)) == (["embedded"], [])
    assert names(TYPESAFE_API_KEY=KEY, OPENROUTER_API_KEY=KEY) == ["jev"]
    assert names(SYSTEM_ONE_PROVIDER="kev", OPENROUTER_API_KEY=KEY) == ["system-one"]
    configure("judges: {a: {kind: kev}, b: {kind: Ollama}}")
    assert names(SYSTEM_ONE_PROVIDER="kev", TYPESAFE_API_KEY=KEY) == ["system-one", "a", "b"]
    assert kernel_with().registry.tiers[-1] == "embedded"
    configure("judges: {a: {kind: kev}, b: {kind: ollama}}\ntiers: [b]")
    assert names() == ["b"]


@pytest.mark.parametrize("kind", profiles())
def test_every_profile_builds(configure, kind):
    is_agent = kind.endswith("-cli")
    configure(judge("" if is_agent else "https://judge.example", kind=kind, model="m"))
    [mine, *_] = doctor.status(kernel_with()).judges
    assert (mine.problem, mine.remote, mine.requests_left) == ("", True, 1_000 if is_agent else 5_000)


@pytest.mark.parametrize(
    ("env", "url", "model"),
    [
        ({"TYPESAFE_API_KEY": KEY}, "https://api.typesafe.ai/v1/systemone", "jev-latest"),
        (
            {"JEV_API_KEY": KEY, "TYPESAFE_BASE_URL": "https://p.example/x", "TYPESAFE_MODEL": "j"},
            "https://p.example/x/v1/systemone",
            "j",
        ),
        ({"OPENROUTER_API_KEY": KEY}, "https://openrouter.ai/api/v1/systemone", "typesafe/jev-1.13"),
        (
            {"SYSTEM_ONE_PROVIDER": "jev", "SYSTEM_ONE_API_KEY": f"{KEY}\n"},
            "https://api.typesafe.ai/v1/systemone",
            "jev-latest",
        ),
    ],
)
def test_the_usual_variables_work(outside, env, url, model):
    assert ask(one(), **env)
    [request] = outside
    assert (request.url, json.loads(request.content)["model"]) == (url, model)
    assert request.headers["authorization"] == f"Bearer {KEY}"


def test_a_providers_key_goes_to_no_other_address(outside, configure):
    configure(judge("https://other.example", kind="jev"))
    ask(one(), TYPESAFE_API_KEY=KEY)
    ask(one("x"), TYPESAFE_API_KEY=KEY, SYSTEM_ONE_PROVIDER="jev", SYSTEM_ONE_URL="https://other.example")
    assert ["authorization" in request.headers for request in outside] == [False, False]


def test_proxies_come_from_the_caller_and_are_not_for_loopback(outside, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://of-the-resident.example")
    base = {name: os.environ[name] for name in ("HOME", "JEVK_HOME")} | {"TYPESAFE_API_KEY": KEY}
    proxied = {"HTTPS_PROXY": "proxy.example:3128"}
    cases = [
        {},
        proxied,
        proxied | {"no_proxy": ".typesafe.ai"},
        proxied | {"SYSTEM_ONE_URL": "https://localhost"},
    ]
    for number, env in enumerate(cases):
        ask(one(str(number)), kernel=open_kernel(env=base | env))
    assert [request.proxy for request in outside] == [None, "http://proxy.example:3128", None, None]


def test_the_provider_record_is_read_and_its_changes_noticed():
    with Server() as server:
        server.routes["/api/ask"] = server.routes["/v1/systemone"]
        kernel = kernel_with()
        record = {"baseUrl": f"{server.url}/api", "model": "jev", "endpointPath": "/ask/", "apiKey": KEY}
        record |= {
            "authHeader": "X-Key",
            "authScheme": "",
            "extraHeaders": {"X-Team": "a"},
            "providerName": "p",
        }
        private(Path.home() / ".config/typesafe-ai-jev-skill.json", "\ufeff" + json.dumps(record))
        assert ask(hook=True, kernel=kernel).judge.name == "provider"
    assert {"x-key": KEY, "x-team": "a"}.items() <= server.requests[0].headers.items()


def test_a_model_that_ollama_forwards_is_remote(configure):
    configure(
        "judges: {a: {kind: ollama-chat, model: 'big:120b-cloud'}, b: {kind: ollama-chat, model: small}}"
    )
    assert names(explicit=False) == ["b"]


def test_a_replaced_key_is_used_at_once(configure, tmp_path):
    with Server() as server:
        configure(judge(server.url, key_file=tmp_path / "key"))
        kernel = kernel_with()
        for key in ("first-key", "second-key"):
            private(tmp_path / "key", key)
            assert ask(one(key), kernel=kernel) and server.requests[-1].headers["authorization"].endswith(key)


def test_a_key_file_must_be_private(tmp_path):
    path = private(tmp_path / "key", f"\ufeff{KEY}\r\n")
    with Server() as server:
        env = {"SYSTEM_ONE_URL": server.url, "SYSTEM_ONE_API_KEY_FILE": str(path)}
        assert ask(**env) and server.requests[0].headers["authorization"] == f"Bearer {KEY}"
        path.chmod(0o644)
        assert "chmod 600" in str(ask(one(), **env).failure)


@pytest.mark.parametrize(
    ("config", "env", "said"),
    [
        (judge("http://judge.example"), {}, "plain HTTP"),
        (judge(f"https://me:{KEY}@judge.example"), {}, "user, query"),
        (judge("judge.example:8000"), {}, "not an http"),
        (judge("https://judge.example", kind="olama"), {}, "'ollama'"),
        (judge("https://judge.example", options="{windo: 1}"), {}, "'window'"),
        (judge("https://judge.example", key_env=KEY), {}, "named by key_env"),
        (judge("https://judge.example", key_env="K"), {"K": "<your key>"}, "not a key"),
        ("judges: {mine: {}}", {}, "no url"),
        ("tiers: [embeded]", {}, "'embedded'"),
        ("", {"SYSTEM_ONE_URL": "https://judge.example", "SYSTEM_ONE_ALLOW_REMOTE": "0"}, "forbids"),
        ("", {"SYSTEM_ONE_URL": "https://judge.example", "SYSTEM_ONE_TIMEOUT_MS": "9s"}, "TIMEOUT_MS"),
        ("", {"JEV_SKILL_CONFIG": "missing.json"}, "missing.json"),
    ],
)
def test_a_misconfigured_judge_fails_alone_and_doctor_names_the_cause(outside, configure, config, env, said):
    configure(config)
    kernel = kernel_with(**env)
    assert said in str(ask(kernel=kernel).failure) and not outside
    [broken] = [each for each in doctor.findings(kernel) if each.status == "broken"]
    assert said in broken.detail + broken.fix and KEY not in repr(broken)


def test_a_plugins_kind_is_wrapped_like_any_other(configure):
    scripted = ScriptedJudge({"it": 0.7}, remote=True)

    class Plugin:
        @hookimpl
        def jevk_judges(self):
            return [JudgeKind("theirs", lambda *_: scripted), JudgeKind("faulty", lambda *_: 1 / 0)]

    configure("judges: {a: {kind: faulty}, b: {kind: theirs}}")
    kernel = open_kernel(plugins=Plugins(Plugin()))
    assert not ask(one(), hook=True, kernel=kernel)
    assert [ask(one("password='hunter2'"), kernel=kernel).judge.name for _ in range(2)] == ["b", "b"]
    assert [each.state for each in scripted.asked] == [{"text": "password='[redacted]'"}]


def test_nothing_heavy_is_imported_until_a_judge_is_asked():
    code = "import sys; from jevk.hosts.bootstrap import open_kernel as k; assert k().registry(None, False)"
    code += "; print({'httpx', 'sqlite3', 'keyring', 'ssl', 'numpy'} & set(sys.modules))"
    env = os.environ | {"SYSTEM_ONE_PROVIDER": "kev"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "set()\n"


def test_doctor_is_offline_until_it_pings_and_a_ping_is_never_cached():
    with Server() as server:
        kernel = kernel_with(SYSTEM_ONE_URL=server.url, SYSTEM_ONE_API_KEY=KEY)
        shown = repr(list(doctor.findings(kernel))) + msgspec.json.encode(doctor.status(kernel)).decode()
        assert "$SYSTEM_ONE_API_KEY" in shown and KEY not in shown and not server.requests
        *_, ping = doctor.findings(kernel, ping=True)
        assert ping.status == "ok" and "Models: scripted-1" in ping.detail
        assert [each["type"] for each in server.requests[0].json["questions"].values()] == [
            "noul",
            "choice",
            "score",
        ]
        server.faults = [Fault(401)]
        assert list(doctor.findings(kernel, ping=True))[-1].status == "broken"


@pytest.mark.lesson(35)
@pytest.mark.parametrize(
    ("fault", "code"), [(Fault(200, {"answers": {"q1": {"noul": 7}}}), "bad_answer"), (Fault(401), "refused")]
)
def test_a_hook_point_falls_back_to_its_rules_and_records_why(configure, fault, code):
    configure("points: {tool.risk: {promoted: [system-one]}}")
    with Server(faults=[fault]) as server:
        subject = {"request": "Tidy things up", "command": "git reset --hard"}
        decision = kernel_with(SYSTEM_ONE_URL=server.url).call("tool.risk", subject)
    assert (decision.verdict.action, decision.record.fallback) == ("ask", code)


def test_a_call_whose_judge_is_down_says_so_and_fetches_no_model(jevk):
    with Server(faults=[Fault(401)]) as judge:
        done = jevk("items", "Is this a fix?", input="a fix", env={"SYSTEM_ONE_URL": judge.url})
    assert done.returncode == 2 and "401" in done.stderr
    assert not (Path.home() / ".cache").exists()
