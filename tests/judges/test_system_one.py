import pytest
from jevcompat.mock import FAULTS, MockConfig, Running

from jevk.kernel.questions import Ask, Choice, Noul
from tests.judges.asking import KEY, MIXED, ask, judge, kernel_with, one
from tests.judges.server import Fault, Raw, Server

# What each fault of the mock must cost. The others must cost nothing.
LOST = {
    "wrong-route": {"red", "kind", "size"},
    "xssi-200": {"red", "kind", "size"},
    "reject-jev-latest": {"red", "kind", "size"},
    "first-question-only": {"kind", "size"},
    "boolean-type": {"red"},
    "noul-range": {"red"},
    "choice-key-case": {"kind"},
    "choice-sum": {"kind"},
    "choice-second": {"kind"},
    "score-keys-1-based": {"size"},
    "score-sum": {"size"},
    "score-argmax": {"size"},
}


@pytest.fixture(scope="module")
def mock():
    config = MockConfig()
    with Running(config) as running:
        yield config, running.url


@pytest.mark.lesson(35)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_reference_mock_costs_only_the_answers_that_it_spoils(mock, fault):
    config, url = mock
    config.faults = frozenset({fault})
    answers = ask(SYSTEM_ONE_URL=url)
    assert MIXED.questions.keys() - answers.keys() == LOST.get(fault, set())
    assert bool(answers.failure) == (fault in LOST)
    assert all(0 <= answer.confidence <= 1 for answer in answers.values())


@pytest.mark.lesson(35)
@pytest.mark.parametrize(
    "nonsense", [1.5, -0.1, True, "0.9", None, float("nan"), float("inf"), 10**400, [0.5]]
)
def test_nonsense_is_no_answer(nonsense):
    with Server(
        lambda q: Raw({"type": "noul", "noul": nonsense}) if q.type == "noul" else q.labels[0]
    ) as server:
        answers = ask(SYSTEM_ONE_URL=server.url)
    assert (set(answers), answers.failure.code) == ({"kind", "size"}, "bad_answer")


@pytest.mark.parametrize("given", [{"type": "refusal"}, {"type": "choice", "choice": "Tests"}, "Tests", []])
def test_a_winner_without_probabilities_is_no_answer(given):
    with Server(Raw(given)) as server:
        assert not ask(SYSTEM_ONE_URL=server.url)


def test_rounding_over_many_options_is_accepted():
    many = Ask({}, {"it": Choice("Which?", dict.fromkeys(map(str, range(200)), ""))})
    with Server({"0": 0.3, "1": 0.1}) as server:
        assert ask(many, SYSTEM_ONE_URL=server.url)["it"].choice == "0"


@pytest.mark.parametrize(
    "extra",
    [
        {"truncated": True},
        {"usage": {"truncated": True}},
        {"usage": {"state_tokens_dropped": 3}},
        {"usage": {"truncated_questions": ["q1"]}},
        {"usage": {"state_tokens": 900, "state_tokens_used": 512}},
    ],
)
def test_an_answer_about_a_shortened_state_is_a_failure(extra):
    with Server(extra=extra) as server:
        answers = ask(SYSTEM_ONE_URL=server.url)
    assert (len(answers), answers.failure.code) == (0, "too_large")


def test_items_become_fields_and_ids_stay_at_home():
    questions = {
        "private/a": Noul("Red?", item="x"),
        "b": Noul("Big?", yes="Large", item="y"),
        "c": Noul("Old?", item="x"),
    }
    with Server(lambda q: 0.9 if q.item == "x" else 0.2) as server:
        answers = ask(Ask({"item_1": "taken"}, questions), SYSTEM_ONE_URL=server.url)
    assert [answers.p(key) for key in questions] == [0.9, 0.2, 0.9]
    [request] = server.requests
    assert request.json["state"] == {"item_1": "taken", "item_2": "x", "item_3": "y"}
    assert request.json["questions"]["q2"]["criteria"] == {"true": "Large", "false": "Otherwise"}
    assert b"private" not in request.body


@pytest.mark.parametrize("tail", ["", "/", "/v1", "/v1/", "/v1/systemone"])
def test_the_address_may_be_written_in_any_usual_way(tail):
    with Server() as server:
        ask(SYSTEM_ONE_URL=f"{server.url}/proxy{tail}")
    assert server.requests[0].path == "/proxy/v1/systemone"


@pytest.mark.lesson(36)
@pytest.mark.parametrize(
    ("status", "said", "code"),
    [
        (400, "no", "refused"),
        (400, "max_tokens_exceeded", "too_large"),
        (401, "no", "refused"),
        (413, "no", "too_large"),
        (422, "no", "refused"),
        (501, "no", "refused"),
        (529, "no", "busy"),
        (200, "no", "bad_answer"),
    ],
)
def test_an_error_is_typed_and_quotes_neither_key_nor_body(status, said, code):
    with Server(faults=[Fault(status, f"{said} echo {KEY}".encode())] * 3) as server:
        failure = ask(seconds=1, SYSTEM_ONE_URL=server.url, SYSTEM_ONE_API_KEY=KEY).failure
    assert failure.code == code
    assert "echo" not in str(failure) and KEY not in str(failure)
    assert len(server.requests) == (3 if code == "busy" else 1)


def test_a_model_name_that_echoes_the_key_is_not_kept():
    with Server(extra={"model": f"m-{KEY}"}) as server:
        assert ask(SYSTEM_ONE_URL=server.url, SYSTEM_ONE_API_KEY=KEY).model == "jev-latest"


def test_a_redirect_is_not_followed():
    with (
        Server() as other,
        Server(faults=[Fault(307, headers={"Location": f"{other.url}/v1/systemone"})]) as server,
    ):
        assert "redirects" in ask(SYSTEM_ONE_URL=server.url, SYSTEM_ONE_API_KEY=KEY).failure.message
    assert not other.requests


def test_what_does_not_fit_is_not_sent(configure):
    with Server() as server:
        configure(judge(server.url, characters=500, options="{choices: 2}"))
        assert ask(one("x" * 500)).failure.code == "too_large"
        assert ask(Ask({}, {"it": MIXED.questions["kind"]})).failure.code == "unfit"
    assert not server.requests


def test_cost_comes_from_the_configured_price(configure):
    with Server(extra={"usage": {"input_tokens": 2_000, "cost": 9}}) as server:
        configure(judge(server.url, price=0.5))
        record = kernel_with().call("judge.items", {"question": "Is this red?", "items": ["a"]}).record
    assert (record.tokens, record.cost, record.model) == (2_000, 0.001, "scripted-1")
