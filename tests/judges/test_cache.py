import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from jevk.judges.middleware import cache
from jevk.judges.middleware.database import database
from jevk.kernel.config.site import Home
from tests.judges.asking import MIXED, ask, judge, kernel_with, one
from tests.judges.server import Server


@pytest.fixture
def server(configure):
    with Server() as server:
        configure(judge(server.url))
        yield server


def test_a_repeat_is_free_and_the_same(server):
    first, second = ask(), ask()
    assert (first, first.model) == (second, second.model)
    assert (len(server.requests), second.usage.tokens) == (1, 0)


def test_another_model_or_an_expired_reply_is_asked_again(server, configure, home):
    ask()
    configure(judge(server.url, model="other"))
    ask()
    database(Home(home, home)).run("update answers set expires = 1")
    ask()
    assert len(server.requests) == 3


def test_identical_requests_under_way_are_joined(server):
    server.delay, kernel = 0.2, kernel_with()
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda _: ask(kernel=kernel), range(6)))
    assert len(server.requests) == 1


def test_a_reply_with_gaps_is_not_kept(server):
    server.script = lambda question: 0.9 if question.type == "noul" else None
    assert len(ask()) == len(ask()) == 1
    assert len(server.requests) == 2


@pytest.mark.lesson(36)
def test_it_is_private_and_holds_no_content(server, home):
    ask()
    files = [*(home / "cache").iterdir(), home / "cache.key"]
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    kept = b"".join(path.read_bytes() for path in files)
    assert b"scripted-1" in kept
    assert not any(word.encode() in kept for word in (MIXED.state["log"], "report", "Tests", "kind"))


def test_it_is_bounded(server, home, monkeypatch):
    monkeypatch.setattr(cache, "MAX_REPLIES", 3)
    for text in "abcdef":
        ask(one(text))
    assert database(Home(home, home)).run("select count(*) from answers") == [(3,)]


@pytest.mark.parametrize("harm", ["garbage", "purged", "blocked"])
def test_it_survives_harm(server, home, harm):
    ask(one())
    shutil.rmtree(home / "cache")
    if harm == "garbage":
        (home / "cache").mkdir()
        database(Home(home, home)).path.write_bytes(b"not a database" * 500)
    elif harm == "blocked":
        (home / "cache").write_text("a file in the folder's place")
    assert ask(one()) and ask(one())
    assert len(server.requests) == 2


@pytest.mark.parametrize("limit", [{"daily_requests": 2}, {"daily_megabytes": 0.0025}])
def test_a_daily_limit_stops_requests_but_not_cached_answers(server, configure, limit):
    configure(judge(server.url, **limit))
    results = [ask(one(letter * 1000)) for letter in "abca"]
    assert [each.failure and each.failure.code for each in results] == [None, None, "over_budget", None]
    assert len(server.requests) == 2


def test_a_daily_limit_holds_under_threads_and_starts_afresh_each_day(server, configure, home):
    configure(judge(server.url, daily_requests=5))
    kernel = kernel_with()
    with ThreadPoolExecutor(8) as pool:
        assert sum(map(bool, pool.map(lambda n: ask(one(str(n)), kernel=kernel), range(16)))) == 5
    database(Home(home, home)).run("update spent set day = '2000-01-01'")
    assert ask(one("tomorrow"))
