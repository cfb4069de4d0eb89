"""The plain answers, the advice, and the report."""

import json
import time
from datetime import date, datetime, timedelta

import pytest

from jevk.kernel.records import OutcomeRecord
from jevk.ledger.writer import append, stamp
from tests.browser import page_in

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def day(history, home, kernel):
    live = {"applied": True, "version": 1}
    subject = kernel().store.keep_subject(f"<b>dropdb shop</b> # {TOKEN}")
    history(3, "confirmed", point="tool.risk", action="ask", rule="drop-database", subject=subject, **live)
    history(1, "regret", point="tool.risk", action="ask", rule="drop-database", **live)
    saves = history(40, point="tool.risk", action="save", **live)
    undo = OutcomeRecord(**stamp(), point="tool.risk", of=saves[0].id, result="confirmed", why="undone")
    append(home / "ledger", [undo])
    history(2, point="tool.secrets", action="replace", **live)
    history(1, "confirmed", point="turn.completion", action="continue", **live)
    history(12, "regret", saved=500)
    history(3, "confirmed", saved=500)
    for name in ("turn.stuck", "turn.review"):
        history(5, point=name, action="pass")


def test_the_screen_opens_with_what_was_done_and_what_to_do(cli, day):
    lines = [" ".join(line.split()) for line in cli("ledger").out.splitlines() if line.strip()]
    assert lines[1:12] == [
        "What jevk did",
        "Stopped 4 calls to ask you; right in 3 of 4",
        "Saved your files before 40 calls",
        "Undone 1 call, with `jevk undo`",
        "Masked secrets in 2 results",
        "Sent back 1 turn with an unsupported claim; right in 1 of 1",
        "What it would have done, in shadow and in replays (a net 7.5 kB kept out of the context)",
        "Changed 15 results (test.thin); right in 3 of 15",
        "Next",
        "test.thin it was wrong in 12 of 15 known outcomes; turn it off",
        "$ jevk demote test.thin --off",
    ]
    assert "Never had to step in: turn.review, turn.stuck." in lines
    cli("demote", "test.thin", "--off")
    assert "demote" not in cli("ledger").out.partition("Changes")[0]


@pytest.mark.parametrize(
    ("word", "days"), [("today", 0), ("Yesterday", 1), ("monday", date.today().weekday())]
)
def test_since_takes_the_name_of_a_day(cli, history, word, days):
    midnight = datetime.combine(date.today() - timedelta(days), datetime.min.time()).timestamp()
    history(1, at=midnight - 1)
    history(2, at=midnight)
    assert json.loads(cli("ledger", "--json", "--since", word).out)["points"]["test.thin"]["verdicts"] == 2


def test_the_report_counts_by_rule_and_holds_content_only_with_details(cli, day):
    page = cli("ledger", "report", "-o", "-").out
    assert "drop database" in page and "dropdb" not in page
    assert page.index("jevk demote test.thin --off") < page.index("<svg")
    detailed = cli("ledger", "report", "--details", "-o", "-").out
    assert detailed.count("&lt;b&gt;dropdb shop") == 3 and TOKEN not in detailed


def test_a_filtered_report_knows_the_outcomes_and_charts_the_worst_point(cli, history):
    history(5, "regret", version=1, at=time.time() - 60)
    history(30, "confirmed", point="test.guard", action="ask")
    for narrowed in ([], ["--since", "1d"], ["--point", "test.thin"]):
        page = cli("ledger", "report", "-o", "-", *narrowed).out
        chart = page.partition('<figure class="regret')[2].partition("</figure>")[0]
        assert "test.thin" in chart and "no outcome is known" not in page.lower()


@pytest.mark.real
@pytest.mark.parametrize("width", [390, 1200])
def test_the_report_is_readable_on_a_phone_and_a_desktop(cli, day, tmp_path, width):
    cli("ledger", "report", "--details", path := tmp_path / "report.html")
    with page_in(width=width) as page:
        page.goto(path.as_uri())
        boxes = page.evaluate(
            """[...document.querySelectorAll("svg text, td, dd, li")].filter(each => each.textContent.trim())
               .map(each => each.getBoundingClientRect().toJSON()).filter(box => box.width)"""
        )
        assert len(boxes) > 50 and min(box["height"] for box in boxes) >= 11
        assert min(box["left"] for box in boxes) >= 0 and max(box["right"] for box in boxes) <= width
        assert page.locator(".next").bounding_box()["y"] < page.locator("figure").first.bounding_box()["y"]
