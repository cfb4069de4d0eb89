import os

import pytest
from starlette.testclient import TestClient

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.web.workbench.app import build
from tests.scripted import Rig, ScriptedJudge

ORIGIN = "http://127.0.0.1:8000"
PAGE = "/token/recipes/support-triage"
FORM = {"input.request": "I was charged twice."}


@pytest.fixture
def judge():
    return ScriptedJudge({"decision": "billing_review", "steered": 0.0})


@pytest.fixture
def client(judge):
    """In process: no socket is opened."""
    return TestClient(build(lambda: Rig(judge).kernel, "token", 8000), ORIGIN)


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/wrong/recipes/support-triage", {"origin": ORIGIN}),
        ("/recipes/support-triage", {"origin": ORIGIN}),
        (PAGE, {}),
        (PAGE, {"origin": "http://127.0.0.1:9000"}),
        (PAGE, {"origin": "http://other.test:8000", "host": "other.test:8000"}),
    ],
)
def test_a_form_needs_the_token_the_host_and_the_origin(client, judge, path, headers):
    assert client.post(path, data=FORM, headers=headers).status_code == 403
    assert not judge.asked
    assert "billing_review" in client.post(PAGE, data=FORM, headers={"origin": ORIGIN}).text
    assert judge.asked


def test_an_example_asks_no_judge_and_says_so(client, judge):
    assert "No judge was asked" in client.get(f"{PAGE}?case=planted").text
    assert not judge.asked


def test_bad_input_is_explained_and_the_text_is_kept(client):
    page = client.post(PAGE, data={"input.request": "y" * 12_001}, headers={"origin": ORIGIN})
    assert page.status_code == 422 and "the limit is 12,000" in page.text and "y" * 12_001 in page.text
    assert client.get("/token/recipes/nothing").status_code == 404


def test_old_results_are_dropped_and_say_so(client, monkeypatch):
    monkeypatch.setattr("jevk.hosts.web.workbench.app.MAX_RESULTS", 2)
    addresses = [client.post(PAGE, data=FORM, headers={"origin": ORIGIN}).url for _ in range(3)]
    assert [client.get(address).status_code for address in addresses] == [404, 200, 200]
    assert "This result is gone" in client.get(addresses[0]).text


def test_the_setup_form_gives_no_consent_unless_it_is_chosen(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    env = {name: os.environ[name] for name in ("HOME", "JEVK_HOME", "PATH")}
    client = TestClient(build(lambda: open_kernel(env=env), "token", 8000), ORIGIN)
    form = {"judge": "generic", "url": "https://judge.example"}

    def post(**fields):
        return client.post("/token/setup", data=form | fields, headers={"origin": ORIGIN}).text

    assert client.post("/token/setup", data=form).status_code == 403
    assert "Confirm that you may share" in post(scope="everything")
    assert "1 to 365 days" in post(days="0") and not open_kernel().site.config.judges
    assert "calls only" in post()
    assert "internal, to https://judge.example" in post(scope="internal")
