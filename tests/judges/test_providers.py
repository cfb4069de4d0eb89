"""The hosted chat providers, against a server that refuses the fields that each provider refuses."""

import json
import math

import jsonschema
import pytest

from jevk.judges import doctor
from jevk.kernel.questions import Ask, Choice
from tests.judges.asking import KEY, ask, judge, kernel_with, one
from tests.judges.server import Fault, Server
from tests.judges.writing import written_answers

CHAT, MESSAGES = "/v1/chat/completions", "/v1/messages"
GENERATE = "/v1beta/models/gemini-flash-lite-latest:generateContent"
KINDS = ("anthropic", "openai", "gemini")


def refusal(message, status=400, **more):
    return Fault(status, {"error": {"message": message, **more}})


def held_to(schema, prompt):
    text = written_answers(prompt)
    if schema:
        jsonschema.validate(json.loads(text), schema)
    return text


def openai(request):
    body = request.json
    if not body["model"].startswith("gpt-4"):
        for field in {"max_tokens", "temperature", "logprobs"} & body.keys():
            return refusal(f"Unsupported parameter: '{field}' is not supported with this model.")
    choice = {"finish_reason": "stop"}
    if body.get("logprobs"):
        top = [{"token": token, "logprob": math.log(p)} for token, p in {"Yes": 0.6, "No": 0.4}.items()]
        choice["logprobs"] = {"content": [{"top_logprobs": top}]}
    else:
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        choice["message"] = {"content": held_to(schema, body["messages"][0]["content"]), "refusal": None}
    return {"model": "m-1", "choices": [choice], "usage": {"prompt_tokens": 70}}


def anthropic(request):
    body = request.json
    if "temperature" in body or "max_tokens" not in body or "anthropic-version" not in request.headers:
        return refusal("invalid_request_error")
    text = held_to(
        body.get("output_config", {}).get("format", {}).get("schema"), body["messages"][0]["content"]
    )
    content = [{"type": "thinking", "thinking": '{"answers": {}}'}, {"type": "text", "text": text}]
    return {"model": "m-1", "content": content, "stop_reason": "end_turn", "usage": {"input_tokens": 70}}


def gemini(request):
    body = request.json
    text = held_to(
        body["generationConfig"].get("responseJsonSchema"), body["contents"][0]["parts"][0]["text"]
    )
    parts = [{"text": '{"answers": {}}', "thought": True}, {"text": text}]
    candidate = {"content": {"parts": parts}, "finishReason": "STOP"}
    return {"modelVersion": "m-1", "candidates": [candidate], "usageMetadata": {"promptTokenCount": 70}}


@pytest.fixture
def provider(configure, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    routes = {CHAT: openai, "/v1beta/openai/chat/completions": openai, MESSAGES: anthropic, GENERATE: gemini}
    with Server(routes=routes) as server:

        def choose(kind, path="", **settings):
            configure(judge(server.url + path, kind=kind, key_env="MY_KEY", **settings) + "tiers: [mine]")
            return server

        yield choose


@pytest.mark.parametrize("kind", KINDS)
def test_one_request_answers_every_type_and_is_marked_uncalibrated(provider, kind):
    server = provider(kind)
    answers = ask()
    assert [(each.choice, each.p) for each in answers.values()] == [("yes", 0.9), ("Tests", 0.9), ("0", 0.9)]
    assert (answers.judge.calibrated, answers.model, answers.usage.tokens) == (False, "m-1", 70)
    assert len(server.requests) == 1 and b"chema" in server.requests[0].body


@pytest.mark.parametrize(
    ("kind", "url", "header", "value"),
    [
        ("anthropic", f"https://api.anthropic.com{MESSAGES}", "x-api-key", KEY),
        ("openai", f"https://api.openai.com{CHAT}", "authorization", f"Bearer {KEY}"),
        ("gemini", f"https://generativelanguage.googleapis.com{GENERATE}", "x-goog-api-key", KEY),
    ],
)
def test_a_key_in_the_environment_is_used_only_once_it_is_chosen(
    outside, configure, kind, url, header, value
):
    env = {f"{kind.upper()}_API_KEY": KEY}
    assert kernel_with(**env).registry.tiers == ["embedded"]
    configure(f"judges: {{mine: {{kind: {kind}}}}}")
    ask(**env)
    assert [(request.url, request.headers[header]) for request in outside] == [(url, value)]


def test_logprobs_are_read_where_the_model_gives_them(provider):
    server = provider("openai", model="gpt-4.1-nano")
    assert ask(one()).p("it") == pytest.approx(0.6)
    many = Ask({}, {"it": Choice("Which?", dict.fromkeys(map(str, range(30)), ""))})
    assert ask(many).p("it") == 0.9 and "response_format" in server.requests[-1].json


def test_a_model_that_rejects_logprobs_is_asked_for_json_from_then_on(provider):
    server, kernel = provider("openai", options="{readout: logprobs}"), kernel_with()
    assert [ask(one(text), kernel=kernel).p("it") for text in "ab"] == [0.9, 0.9]
    assert ["logprobs" in request.json for request in server.requests] == [True, False, False]


def test_a_field_that_the_model_refuses_by_name_is_left_out(provider):
    server, kernel = provider("prompted", model="gpt-5"), kernel_with()
    assert all(ask(one(text), kernel=kernel) for text in "ab")
    assert len(server.requests) == 4 and server.requests[-1].json["max_completion_tokens"] > 500


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        (
            "prompted",
            "{temperature: null, max_completion_tokens: 99}",
            {"temperature": None, "max_tokens": None},
        ),
        ("openai", "{reasoning_effort: high, store: null}", {"reasoning_effort": "high", "store": None}),
        ("anthropic", "{max_tokens: 99}", {"max_tokens": 99}),
    ],
)
def test_the_body_option_overrides_or_removes_any_field(provider, kind, body, expected):
    server = provider(kind, model="gpt-5", options=f"{{body: {body}}}")
    assert ask()
    assert {field: server.requests[0].json.get(field) for field in expected} == expected


def test_the_body_option_merges_into_a_nested_field(provider):
    server = provider("gemini", options="{body: {generationConfig: {maxOutputTokens: 99}}}")
    assert ask()
    config = server.requests[0].json["generationConfig"]
    assert config["maxOutputTokens"] == 99 and "responseJsonSchema" in config


@pytest.mark.parametrize("kind", ["gemini", "prompted"])
@pytest.mark.parametrize("path", ["/v1beta/openai/", "/v1beta/openai/chat/completions"])
def test_a_base_url_with_its_own_version_gets_no_second_one(provider, kind, path):
    server = provider(kind, path, model="gpt-4")
    assert ask() and server.requests[0].path == "/v1beta/openai/chat/completions"


@pytest.mark.parametrize("kind", KINDS)
def test_a_schema_that_the_provider_refuses_is_left_out(provider, kind):
    server = provider(kind)
    server.faults = [refusal("The compiled grammar is too large.")]
    assert len(ask()) == 3 and b"chema" not in server.requests[1].body


@pytest.mark.parametrize(("stated", "p"), [({"7": 0.8, "9": 0.2}, 0.8), ({"7": 0.6}, None), ({"x": 1}, None)])
def test_options_may_be_left_out_only_when_the_rest_add_up_to_one(provider, stated, p):
    text = json.dumps({"answers": {"q1": {"probabilities": stated}}})
    provider("openai").faults = [Fault(200, {"choices": [{"message": {"content": text}}]})]
    assert ask(Ask({}, {"it": Choice("Which?", dict.fromkeys(map(str, range(200)), ""))})).p("it") == p


@pytest.mark.parametrize(
    ("kind", "fault", "code", "said"),
    [
        ("anthropic", Fault(200, {"content": [], "stop_reason": "refusal"}), "refused", "declined"),
        (
            "anthropic",
            Fault(200, {"content": [{"text": '{"answers": {"q1": {"noul": 0.'}]}),
            "bad_answer",
            "",
        ),
        ("anthropic", refusal("Your credit balance is too low."), "refused", "no credit"),
        ("anthropic", refusal("prompt is too long: 250000 tokens"), "too_large", ""),
        ("openai", Fault(200, {"choices": [{"message": {"refusal": "No."}}]}), "refused", "declined"),
        ("openai", Fault(200, {"choices": [{"message": {"content": "Yes"}}]}), "bad_answer", ""),
        ("openai", refusal("Check your plan.", 429, code="insufficient_quota"), "refused", "no credit"),
        ("gemini", Fault(200, {"promptFeedback": {"blockReason": "OTHER"}}), "refused", "declined"),
        ("gemini", Fault(200, {"candidates": [{"finishReason": {}, "content": 5}]}), "bad_answer", ""),
        ("gemini", refusal("Not valid.", details=[{"reason": "API_KEY_INVALID"}]), "refused", "the key"),
        ("gemini", refusal("Slow down.", 429, details=[{"retryDelay": "40s"}]), "busy", "40 s"),
    ],
)
def test_a_fault_is_a_typed_error_and_never_a_probability(provider, kind, fault, code, said):
    server = provider(kind)
    server.faults = [fault]
    answers = ask(one())
    assert (len(answers), answers.failure.code, len(server.requests)) == (0, code, 1)
    assert said in str(answers.failure)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("status", [400, 401])
def test_only_a_ping_quotes_the_cause_and_never_the_key(provider, kind, status):
    cause = f"This region is closed to {KEY} ({KEY[:9]}..., ts-l***t8Vb)."
    provider(kind).faults = [refusal(cause, status)] * 2
    assert "region" not in str(ask().failure)
    [ping] = [each for each in doctor.findings(kernel_with(), ping=True) if each.topic == "ping mine"]
    assert ping.status == "broken"
    assert ping.detail.endswith("It said: This region is closed to [redacted] [redacted] [redacted]")
