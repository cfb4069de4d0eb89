import io
from pathlib import Path

import pytest

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.first_day import offer_promotions
from tests.hosts.cli.test_cost import rows, run, write

POINT = "tool.admission"


@pytest.fixture
def past():
    """Enough sessions with no regret to support admission."""
    for number in range(4):
        made = rows(f"s{number}", start=1_790_000_000 + number * 100_000)
        write(Path.home() / ".claude" / "projects" / "shop" / f"{number}.jsonl", made)


def mode():
    return open_kernel().site.options[POINT].mode


@pytest.mark.parametrize(
    ("answers", "after"), [("y\ny\n", "active"), ("y\nn\n", "shadow"), ("n\n", "shadow")]
)
def test_an_install_offers_to_replay_and_then_the_promotion(past, monkeypatch, capsys, answers, after):
    monkeypatch.setattr("sys.stdin", io.StringIO(answers))
    offer_promotions(ask=True)
    assert mode() == after
    assert ("Your own sessions support it" in capsys.readouterr().out) == answers.startswith("y")


def test_yes_to_an_install_promotes_nothing_and_names_the_command(past):
    assert "jevk replay --record" in run("install", "claude-code", "--yes")
    run("replay", "--record")
    assert f"jevk promote {POINT}" in run("install", "claude-code", "--yes")
    assert mode() == "shadow"


def test_a_point_that_the_user_demoted_is_not_offered_again(past):
    for command in (["replay", "--record"], ["promote", POINT], ["demote", POINT]):
        run(*command)
    assert POINT not in run("install", "claude-code", "--yes")


def test_with_no_past_sessions_nothing_is_said(capsys):
    offer_promotions(ask=True)
    assert not capsys.readouterr().out
