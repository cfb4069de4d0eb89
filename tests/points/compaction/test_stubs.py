import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jevk.kernel.events import (
    Call,
    Compaction,
    Message,
    Result,
)
from jevk.kernel.store import lines_of
from jevk.points.compaction.exchanges import results
from tests.points.compaction.histories import (
    POINT,
    STUB,
    compact,
    exchange,
    history,
    restored,
    source,
    text_of,
)
from tests.scripted import Rig


def frame(messages):
    """All but the texts of results."""
    return [(one.role, one.text, one.calls, [(r.id, r.error) for r in one.results]) for one in messages]


@st.composite
def histories(draw):
    texts = st.text(max_size=200) | st.builds(source, st.sampled_from("abc"), st.integers(0, 90))
    messages = []
    for step in range(draw(st.integers(0, 12))):
        tools = draw(st.lists(st.sampled_from(["Read", "Bash", "Edit", "mcp__a__b"]), max_size=3))
        asked = {
            "command": draw(st.text(max_size=9)),
            "file_path": draw(st.sampled_from(["a.py", "b.py", 7])),
        }
        calls = tuple(Call(f"{step}-{n}", tool, asked) for n, tool in enumerate(tools))
        answered = [call for call in draw(st.permutations(calls)) if draw(st.integers(0, 9))]
        given = tuple(Result(call.id, draw(texts), draw(st.booleans())) for call in answered)
        messages += [
            Message("assistant", draw(texts)[:200], calls),
            Message("user", draw(st.text()), (), given),
        ]
    return messages


@pytest.mark.lesson(28, 29)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(histories())
def test_any_history_keeps_its_pairs_order_and_words_and_loses_nothing(messages):
    rig = Rig()
    after = compact(messages, rig).messages
    assert frame(after) == frame(messages)
    assert list(after[-4:]) == messages[-4:]
    for old, new in zip(results(messages), results(after), strict=True):
        if new.text != old.text:
            assert len(new.text.encode()) < len(old.text.encode())
            assert restored(new.text, rig.kernel.store) == old.text
    assert compact(after, rig).messages == after


def test_results_shrink_to_their_budget_stubs_included():
    messages = history(reads=20)
    before, after = (
        sum(len(r.text.encode()) for r in results(m)) for m in (messages, compact(messages).messages)
    )
    assert 0.3 < after / before <= 0.35


def test_hundreds_of_results_share_files_and_each_is_still_recalled(home):
    messages = [message for n in range(500) for message in exchange(f"m{n}", source(f"m{n}", 12))]
    rig = Rig()
    verdict = compact(messages, rig)
    assert len(list(home.rglob("originals/*"))) <= 200 < len(verdict.originals)
    for old, new in zip(results(messages), results(verdict.messages), strict=True):
        if stub := STUB.match(new.text):
            stored = rig.kernel.store.recall(stub[1])
            assert (lines_of(stored, stub[2]) if stub[2] else stored) == old.text
            assert restored(new.text, rig.kernel.store) == old.text


@pytest.mark.parametrize(
    "text", ["=== ---\n" * 500, "\n" * 5000, "a_" * 50_000], ids=["signs", "blank", "one"]
)
def test_results_of_odd_shapes_are_shortened_too(text):
    assert compact([message for n in range(12) for message in exchange(f"m{n}", text)]).originals


@pytest.mark.lesson(29)
def test_later_rounds_shorten_earlier_stubs_so_the_history_stops_growing_and_loses_nothing():
    rig, messages, sizes = Rig(), [], []
    for start in range(0, 120, 10):
        verdict = compact([*messages, *history(start=start)], rig)
        assert verdict.rule == "compacted"
        messages = verdict.messages
        sizes.append(sum(len(result.text) for result in results(messages)))
    assert sizes[-1] < 1.3 * sizes[3]
    assert sum("[jevk shortened" in result.text for result in results(messages)) == 1
    for result in results(messages):
        assert source(result.id) in (
            result.text,
            STUB.match(result.text) and restored(result.text, rig.kernel.store),
        )


def test_a_view_that_admission_made_is_shortened_against_its_own_original():
    rig = Rig()
    blocks = (f"FAILED test_{n}.py::test_sum\nE   assert {n} == 0\n" + "ok 1\n" * 9 for n in range(90))
    log = "".join(blocks)
    view = rig.decide("tool.admission", output=log, exit_code=1)
    text = text_of(
        compact(history(*exchange("run", view.text, "Bash", command="pytest"), reads=3), rig), "run"
    )
    assert len(text) < len(view.text)
    assert (
        restored(
            f"[part of 1 B: jevk recall {view.original}]\n{re.sub(' repeat [0-9-]+', '', text)}",
            rig.kernel.store,
        )
        == log
    )


def test_text_that_only_looks_like_a_stub_is_stored_before_it_is_cut():
    rig, forged = Rig(), f"[part of 9 B: jevk recall 0123456789ab]\n{source('page', 400)}"
    text = text_of(compact(history(*exchange("page", forged, "WebFetch", url="x")), rig), "page")
    assert len(text) < len(forged) and restored(text, rig.kernel.store) == forged


@pytest.mark.lesson(28)
@pytest.mark.parametrize(
    ("extra", "rule"),
    [
        (exchange("m1", "again"), "duplicate-id"),
        (exchange("m1", "again")[1:], "duplicate-id"),
        (exchange("lost", "no call")[1:], "orphan"),
        (exchange("early", "before its call")[::-1], "orphan"),
    ],
)
def test_a_history_that_does_not_pair_up_is_untouched(extra, rule):
    messages = [*history(), *extra]
    verdict = compact(messages)
    assert (list(verdict.messages), verdict.rule) == (messages, rule)
    assert repr(results(extra)[0].id) in verdict.reason


def test_nothing_is_dropped_that_cannot_be_stored(home):
    home.mkdir()
    (home / "store").write_text("in the way")
    verdict = compact(history())
    assert (list(verdict.messages), verdict.rule) == (history(), "not-stored")


def test_a_store_that_fills_up_halfway_leaves_the_history_and_earlier_originals_whole(configure):
    configure("store: {megabytes: 1}")
    rig = Rig(mode="active")
    first = history(reads=20)
    [rewrite] = rig.send(Compaction(messages=tuple(first)))
    assert not rig.send(Compaction(messages=(*rewrite.messages, *history(start=20, reads=190))))
    assert rig.verdicts(POINT)[-1].rule == "not-stored"
    for old, new in zip(results(first), results(rewrite.messages), strict=True):
        assert new.text == old.text or restored(new.text, rig.kernel.store) == old.text
