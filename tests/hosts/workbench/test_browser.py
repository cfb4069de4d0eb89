"""The workbench in a real browser, at desktop and phone widths."""

import os
import re
import subprocess
from contextlib import contextmanager

import pytest

from tests.conftest import JEVK
from tests.judges.asking import KEY
from tests.judges.server import Fault, Server
from tests.tools import TOOLS

pytestmark = pytest.mark.real


@pytest.fixture(params=[(1200, 900), (390, 700)], ids=["desktop", "phone"])
def workbench(request, home):
    """Serves the workbench with only the given variables, and opens it."""
    from tests.browser import page_in

    @contextmanager
    def start(**env):
        env = {
            "HOME": os.environ["HOME"],
            "JEVK_HOME": str(home),
            "HF_HUB_OFFLINE": "1",
            "PATH": str(home / "bin"),
            **env,
        }
        with subprocess.Popen(
            [JEVK, "recipes", "serve"], stdout=subprocess.PIPE, text=True, env=env
        ) as server:
            try:
                link = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
                with page_in("light", *request.param) as page:
                    page.goto(link)
                    yield page
            finally:
                server.terminate()

    return start


def submit(page, request, labels=""):
    page.get_by_label("What the customer wrote").fill(request)
    page.get_by_label("Support taxonomy").fill(labels)
    with page.expect_navigation():
        page.get_by_role("button", name="Ask the judge").click()


def assert_readable(page, selector):
    """The element is on screen, nothing is wider than the screen, and no backtick shows."""
    box, screen = page.locator(selector).bounding_box(), page.viewport_size
    assert 0 <= box["y"] <= screen["height"] - box["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
    assert "`" not in page.locator("main").inner_text()


def test_from_the_catalogue_to_a_receipt(workbench, home):
    markup, team = "</textarea><img src=x> refund", "Billing and <b>payments</b> team"
    script = {team: 0.9, "Bugs/faults": 0.1}
    with (
        Server(lambda asked: 0.01 if asked.type == "noul" else script) as judge,
        workbench(SYSTEM_ONE_URL=judge.url) as page,
    ):
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        assert (page.locator("a.card").count(), page.locator(".mark").count()) == (38, 0)
        page.get_by_text("Triage a support request").click()
        submit(page, markup, f"{team}: charges and refunds\nBugs/faults - it crashes")
        assert page.locator(".verdict b").inner_text() == team
        assert page.get_by_role("row").first.inner_text().split()[-1] == "90%"
        assert page.get_by_label("What the customer wrote").input_value() == markup
        assert not complaints and not page.locator("img").count()
        assert_readable(page, ".verdict")
        receipt = page.locator("#receipt").inner_text()
        assert f"jevk ledger show {receipt}" in page.locator("#result").inner_text()

        submit(page, "Hi", "billing: refunds\n: faults")
        assert "line 2" in page.get_by_role("alert").inner_text()
        assert_readable(page, "[role=alert]")
    assert receipt in next((home / "ledger").glob("*.ndjson")).read_text()


def test_back_and_reload_show_a_result_without_asking_again(workbench, configure):
    with Server(lambda asked: 0.01 if asked.type == "noul" else "sales") as judge:
        configure(f"judges: {{mine: {{url: '{judge.url}', cache_minutes: 0}}}}")
        with workbench() as page:
            page.get_by_text("Triage a support request").click()
            submit(page, "First")
            first = page.url, page.locator("#receipt").inner_text()
            submit(page, "Second")
            assert page.url != first[0]
            for move in (page.go_back, page.reload):
                move()
                assert (page.url, page.locator("#receipt").inner_text()) == first
            assert page.get_by_label("What the customer wrote").input_value() == "First"
    assert len(judge.requests) == 2


def test_recipes_beyond_the_judge_are_marked_and_an_example_is_on_screen(workbench):
    with workbench() as page:
        marked = page.locator("a.card", has=page.locator(".mark"))
        assert 0 < marked.count() < 38
        marked.first.click()
        assert "cannot answer this recipe" in page.locator(".notice").inner_text()
        assert_readable(page, ".notice")
        page.get_by_role("link", name="clear").click()
        page.wait_for_selector(".verdict")
        assert_readable(page, ".verdict")


def test_the_embedded_judge_answers_when_the_configured_one_fails(workbench):
    with (
        Server(faults=[Fault(401)]) as judge,
        workbench(SYSTEM_ONE_URL=judge.url, HF_HOME=str(TOOLS / "huggingface")) as page,
    ):
        page.get_by_text("Triage a support request").click()
        submit(page, "I was charged twice for March and would like a refund.")
        assert page.locator(".verdict b").inner_text() == "billing_review"
        assert "HTTP 401" in page.locator("#result .notice").inner_text()
        assert_readable(page, ".verdict")


def test_a_judge_is_chosen_on_the_setup_page(workbench, home):
    def save(url):
        page.get_by_label("Never shown again").fill(KEY)
        page.locator("[name=url]").fill(url)
        with page.expect_navigation():
            page.get_by_role("button", name="Save").click()
        assert KEY not in page.content()
        assert_readable(page, "[role=status]")
        return page.get_by_role("status").inner_text()

    with Server() as judge, workbench() as page:
        page.get_by_role("link", name="Choose another judge").click()
        page.get_by_role("combobox").select_option("generic")
        page.get_by_text("Key, model and address").click()
        assert "plain HTTP" in save("http://judge.example") and not home.exists()
        assert "answered noul, choice and score" in save(judge.url)
        page.reload()
        page.get_by_role("link", name="All recipes").click()
        page.wait_for_selector("a.card")
        assert not page.locator(".mark").count()
    [question] = [request for request in judge.requests if request.body]
    assert question.headers["authorization"] == f"Bearer {KEY}"
