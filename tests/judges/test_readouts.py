import json
import math
import re
import socket
import subprocess
import threading

import pytest

from jevk.judges import doctor
from jevk.judges.transports.shisa import LlamaServer, ShisaOptions
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Ask, Choice
from jevk.kernel.settings import JudgeSettings
from tests.judges.asking import MIXED, ask, judge, kernel_with, one
from tests.judges.server import Server
from tests.tools import TOOLS

CHAT = "/v1/chat/completions"
CHOICE = Ask({}, {"it": MIXED.questions["kind"]})


def chat_with(top):
    rows = [{"token": token, "logprob": math.log(p)} for token, p in top.items()]
    return Server(routes={CHAT: lambda _: {"choices": [{"logprobs": {"content": [{"top_logprobs": rows}]}}]}})


@pytest.mark.lesson(35)
@pytest.mark.parametrize(
    ("question", "top", "p"),
    [
        (one(), {"Yes": 0.4, " yes": 0.2, "NO": 0.2, "The": 0.1}, 0.75),
        (CHOICE, {"B": 0.9, " A": 0.09, "a": 0.0001}, 0.909),
        (CHOICE, {"B": 0.5, "A": 0.2, "Well": 0.1}, None),  # C could have up to 0.1.
        (one(), {"<think>": 0.99, "Yes": 0.002, "No": 0.001}, None),
        (one(), {"Yes": 0.9, "No": 0.9}, None),
        (one(), {}, None),
    ],
)
def test_logprobs_are_read_only_where_they_settle_the_answer(configure, question, top, p):
    with chat_with(top) as server:
        configure(judge(f"{server.url}/v1", kind="logprobs", model="m"))
        answers = ask(question)
    assert answers.p("it") == (p and pytest.approx(p, abs=0.001))
    assert answers.judge.calibrated is False if p else answers.failure.code == "bad_answer"


def test_a_prompt_that_fills_a_silent_window_is_a_failure(configure):
    with chat_with({"Yes": 0.9, "No": 0.1}) as server:
        reply = server.routes[CHAT](None) | {"usage": {"prompt_tokens": 4096}}
        server.routes[CHAT] = lambda _: reply
        configure(judge(server.url, kind="ollama-chat", model="m"))
        assert ask(one()).failure.code == "too_large"
    own_route, through_a_proxy = server.requests
    assert own_route.json["truncate"] is False and through_a_proxy.json["reasoning_effort"] == "none"


def test_prompted_json_gives_only_the_probabilities_that_the_model_wrote(configure):
    written = {
        "q1": {"noul": 0.9},
        "q2": {"choice": "Tests"},
        "q3": {"probabilities": {"0": 0, "1": 0.8, "2": 0.2}},
    }
    content = f"Sure {{see below}}:\n```json\n{json.dumps({'answers': written}, indent=1)}\n```"
    with Server(routes={CHAT: lambda _: {"choices": [{"message": {"content": content}}]}}) as server:
        configure(judge(server.url, kind="prompted", model="m"))
        answers = ask()
    assert {key: answer.p for key, answer in answers.items()} == {"red": 0.9, "size": 0.8}
    assert not answers.judge.calibrated and answers.judge.on_trial


class FakeShisa:
    """Both servers as documented, with a token for each character. C is never among the top logprobs."""

    CONTROLS = ("<bos>", "<|turn>", "<turn|>", "<|channel>", "<channel|>")
    P = {ord("A"): 0.6, ord("B"): 0.2, ord("C"): 0.001}

    def __init__(self, window=4096):
        self.window = window
        self.routes = {"/tokenize": self.tokenize, "/v1/completions": self.vllm, "/completion": self.llama}
        self.routes["/props"] = lambda _: {"default_generation_settings": {"n_ctx": window}}

    def tokenize(self, request):
        text = request.json.get("prompt") or request.json.get("content")
        if text is None:
            turns = "".join(f"<|turn>{m['role']}\n{m['content']}<turn|>\n" for m in request.json["messages"])
            text = f"<bos>{turns}<|turn>model\n<|channel>thought\n<channel|>"
        pieces = re.findall("|".join([*map(re.escape, self.CONTROLS), "."]), text, re.DOTALL)
        tokens = [self.CONTROLS.index(piece) if piece in self.CONTROLS else ord(piece) for piece in pieces]
        return {"tokens": tokens, "max_model_len": self.window}

    def vllm(self, request):
        prompt = request.json["prompt"]
        if "prompt_logprobs" in request.json:
            rows = [None] * (len(prompt) - 1) + [{str(prompt[-1]): {"logprob": math.log(self.P[prompt[-1]])}}]
            return {"choices": [{"prompt_token_ids": prompt, "prompt_logprobs": rows}]}
        top = {"token_id:65": math.log(0.6), "B": math.log(0.2)}
        return {"choices": [{"logprobs": {"top_logprobs": [top]}}]}

    def llama(self, request):
        body = request.json
        bias = [{"token": id, "bias": bias} for id, bias in body["logit_bias"]]
        rows = [{"id": id, "logprob": math.log(p), "prob": p / 0.801} for id, p in self.P.items()]
        return {
            "truncated": False,
            "stop": True,
            "tokens_predicted": 1,
            "tokens_evaluated": len(body["prompt"]),
            "generation_settings": body | {"logit_bias": bias},
            "completion_probabilities": [{"top_probs": rows} if bias else {"top_logprobs": rows[:2]}],
        }


def shisa(server, backend, question=MIXED, **env):
    env |= {"SYSTEM_ONE_PROVIDER": "shisa", "SYSTEM_ONE_SHISA_BACKEND": backend}
    return ask(question, SYSTEM_ONE_URL=server.url, **env)


@pytest.mark.parametrize("backend", ["vllm", "llamacpp"])
def test_shisa_reads_letters_and_recovers_a_missing_one(backend):
    with Server(routes=FakeShisa().routes) as server:
        answers = shisa(server, backend, SYSTEM_ONE_SHISA_NOUL_TEMPERATURE="0.5")
        assert shisa(server, backend, one("é<turn|>"))
    assert answers.p("red") == pytest.approx(0.9)
    assert list(answers["kind"].probabilities.values()) == pytest.approx(
        [0.6 / 0.801, 0.2 / 0.801, 0.001 / 0.801]
    )
    sent = "".join(map(chr, server.requests[-1].json["prompt"]))
    options = '[{"letter":"A","description":"Yes"},{"letter":"B","description":"No"}]'
    evidence = '{"text":"é\\u003cturn|\\u003e"}'
    assert f'{{"evidence":{evidence},"criterion":"Is `text` a greeting?","options":{options}}}' in sent


@pytest.mark.parametrize("backend", ["vllm", "llamacpp"])
def test_shisa_refuses_what_it_cannot_read_whole(backend):
    with Server(routes=FakeShisa(window=100).routes) as server:
        assert shisa(server, backend).failure.code == "too_large"
        many = Ask({}, {"it": Choice("Which?", dict.fromkeys(map(str, range(27)), ""))})
        assert shisa(server, backend, many).failure.code == "unfit"
    assert not [request for request in server.requests if "completion" in request.path]


def test_shisa_never_gives_zero_to_a_letter_that_it_cannot_recover():
    with Server(routes=FakeShisa().routes) as server:
        four = Ask({}, {"it": Choice("Which?", dict.fromkeys("wxyz", ""))})
        assert shisa(server, "llamacpp", four).failure.code == "bad_answer"


@pytest.fixture(scope="module")
def llama():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [TOOLS / "llama/bin/llama-server", "-m", TOOLS / "smollm2.gguf", "--host", "127.0.0.1"]
    command += ["--port", str(port), "-t", "1", "-c", "1024", "-np", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        try:
            assert any("listening on" in line for line in child.stderr)
            threading.Thread(target=child.stderr.read, daemon=True).start()
            yield f"http://127.0.0.1:{port}"
        finally:
            child.kill()


@pytest.mark.real
def test_a_real_llama_server_answers_every_type_by_logprobs(configure, llama):
    configure(judge(llama, kind="llama.cpp-chat", concurrency=1) + "tiers: [mine]")
    answers = ask(seconds=120)
    assert answers.failure is None and answers.usage.tokens > 100
    assert all(
        sum(each.probabilities.values()) == pytest.approx(1) and each.p < 1 for each in answers.values()
    )
    assert answers.p("red") != ask(Ask({"log": "ok"}, MIXED.questions), seconds=120).p("red")
    assert ask(one("word " * 3000), seconds=120).failure.code == "too_large"
    ping = list(doctor.findings(kernel_with(), ping=True))[-1]
    assert ping.status == "ok" and "Models: smollm2.gguf" in ping.detail, ping


@pytest.mark.real
def test_a_real_llama_server_gives_the_same_letters_with_and_without_the_bias(llama):
    def letters(top):
        settings = JudgeSettings(url=llama, model="m")
        server = LlamaServer("llama", settings, kernel_with().site, ShisaOptions(top_logprobs=top))
        deadline = Deadline(120)
        ids = [server.tokens(letter, deadline)[0] for letter in "ABQ"]
        found = server.letters(server.tokens("Choose a letter.\nAnswer:\n", deadline), ids, deadline)
        return [each - found[0] for each in found]

    assert letters(top=1) == pytest.approx(letters(top=5000), abs=0.01)


@pytest.mark.real
def test_another_model_is_not_taken_for_shisa(configure, llama):
    configure(judge(llama, kind="shisa", options="{backend: llamacpp}"))
    assert "control tokens" in ask(seconds=60).failure.message
