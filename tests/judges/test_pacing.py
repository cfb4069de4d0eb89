import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from jevk.judges.middleware import pacing
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Ask, Noul
from jevk.kernel.tiers import consult
from tests.judges.asking import ask, judge, kernel_with, one
from tests.judges.server import Fault, Server


def until(condition):
    deadline = Deadline(10)
    while not condition():
        assert deadline.left()
        time.sleep(0.002)


def circuit_of(kernel):
    wrapper = kernel.registry.entry("mine").for_calls
    while not hasattr(wrapper, "circuit"):
        wrapper = wrapper.inner
    return wrapper.circuit


@pytest.mark.parametrize("fault", [Fault(503), Fault(0), Fault(429, headers={"Retry-After": "soon"})])
def test_a_passing_fault_is_retried(fault):
    with Server(faults=[fault]) as server:
        assert ask(seconds=3, SYSTEM_ONE_URL=server.url)
    assert len(server.requests) == 2


@pytest.mark.parametrize("headers", [{"Retry-After": "0.3"}, {"Retry-After": "99", "retry-after-ms": "300"}])
def test_a_retry_waits_as_long_as_it_was_told(headers):
    with Server(faults=[Fault(429, headers=headers)]) as server:
        started = time.monotonic()
        assert ask(SYSTEM_ONE_URL=server.url)
    assert time.monotonic() - started >= 0.3


@pytest.mark.parametrize(
    "when", ["20", "600", formatdate(time.time() + 3000, usegmt=True)], ids=["long", "past", "date"]
)
def test_a_long_wait_fails_at_once_and_holds_back_later_requests(when):
    with Server(faults=[Fault(429, headers={"Retry-After": when})]) as server:
        answers = [ask(one(text), seconds=60, SYSTEM_ONE_URL=server.url) for text in "ab"]
    assert [each.failure.code for each in answers] == ["busy", "busy"] and len(server.requests) == 1


@pytest.mark.lesson(32)
@pytest.mark.parametrize("status", [500, 401])
def test_a_judge_that_is_down_is_left_alone_until_its_pause_ends(configure, status):
    with Server(faults=[Fault(status)] * 3) as server:
        configure(judge(server.url, retries=0))
        codes = [ask().failure.code for _ in range(6)]  # Each has a new kernel, as after a config change.
        assert (len(server.requests), codes[-1]) == (3, "unreachable")
        circuit_of(kernel_with()).paused_until = 0
        assert ask() and ask(one())


@pytest.mark.lesson(32)
def test_a_judge_that_hangs_costs_two_deadlines(configure):
    with Server(delay=30) as server:
        configure(judge(server.url))
        kernel = kernel_with()
        for failures in (2, 4):
            assert ask(kernel=kernel, seconds=0.2).failure.code == "timeout"
            until(lambda: circuit_of(kernel).failures == failures)  # noqa: B023
        assert ask(kernel=kernel).failure.code == "unreachable"


def test_one_fault_seen_by_many_requests_at_once_does_not_pause_the_judge(configure):
    with Server(faults=[Fault(500)] * 4, delay=0.3) as server:
        configure(judge(server.url, retries=0, items=1))
        assert not ask(Ask({}, {text: Noul("Red?", item=text) for text in "abcd"}))
        server.delay = 0
        assert ask()


def test_cancelling_is_not_held_against_the_judge(configure):
    with Server(faults=[Fault(429, headers={"Retry-After": "5"})]) as server:
        configure(judge(server.url))
        kernel, deadline = kernel_with(), Deadline(60)
        with ThreadPoolExecutor() as pool:
            asked = pool.submit(consult, kernel.registry(None, True), one(), deadline)
            until(lambda: circuit_of(kernel).retry_after)
            deadline.cancel()
            assert not asked.result()
        until(lambda: not circuit_of(kernel).running)
        assert (circuit_of(kernel).failures, len(server.requests)) == (0, 1)


def test_four_hundred_items_go_in_twenty_requests_eight_at_a_time():
    together = threading.Barrier(8, timeout=10)

    def script(question):
        if question.item in map(str, range(0, 160, 20)):
            together.wait()
        return 0.5

    with Server(script) as server:
        answers = ask(
            Ask({}, {str(n): Noul("Red?", item=str(n)) for n in range(400)}), SYSTEM_ONE_URL=server.url
        )
    assert (len(answers), len(server.requests), server.most_at_once) == (400, 20, 8)


def test_a_hook_overtakes_waiting_calls_and_the_queue_is_bounded(configure, monkeypatch):
    monkeypatch.setattr(pacing, "_MAX_WAITING", 2)
    release = threading.Event()
    with Server(lambda _: release.wait(10) and 0.5) as server, ThreadPoolExecutor(5) as pool:
        configure(judge(server.url, concurrency=1))
        kernel = kernel_with()
        circuit = circuit_of(kernel)
        for count, (text, seconds) in enumerate(
            [("first", 300), ("bulk", 300), ("more", 300), ("hook", 15)], 1
        ):
            pool.submit(ask, one(text), kernel=kernel, seconds=seconds)
            until(lambda: circuit.running + len(circuit.waiting) == count)  # noqa: B023
        assert ask(one("too many"), kernel=kernel, seconds=300).failure.code == "busy"
        release.set()
    assert [request.json["state"]["text"] for request in server.requests] == ["first", "hook", "bulk", "more"]
    assert server.most_at_once == 1
