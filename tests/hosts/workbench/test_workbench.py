import re
import subprocess
from contextlib import contextmanager

import pytest
from starlette.testclient import TestClient

from jevk.hosts.web.workbench.app import build
from tests.conftest import JEVK
from tests.judges.server import Server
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


@contextmanager
def workbench():
    with subprocess.Popen([JEVK, "recipes", "serve"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@pytest.mark.real
def test_in_a_browser_from_the_catalogue_to_a_receipt(home, monkeypatch):
    from tests.browser import page_in

    markup = "</textarea><img src=x> refund"
    with Server(lambda asked: 0.01 if asked.type == "noul" else {"<b>money</b>": 0.9, "bugs": 0.1}) as judge:
        monkeypatch.setenv("SYSTEM_ONE_URL", judge.url)
        with workbench() as link, page_in("light") as page:
            complaints = []
            page.on("console", lambda message: complaints.append(message.text))
            page.goto(link)
            assert page.locator("a.card").count() == 38
            page.get_by_text("Triage a support request").click()
            page.get_by_label("What the customer wrote").fill(markup)
            page.get_by_label("Support taxonomy").fill("<b>money</b>: refunds\nbugs")
            page.get_by_role("button", name="Ask the judge").click()
            assert page.locator(".verdict").inner_text().split() == ["verify", "<b>money</b>"]
            assert page.get_by_role("row").first.inner_text().split() == ["<b>money</b>", "90%"]
            assert page.get_by_label("What the customer wrote").input_value() == markup
            assert not complaints and not page.locator("img").count()
            receipt = page.locator("#result code").inner_text()
    assert receipt in next((home / "ledger").glob("*.ndjson")).read_text()
