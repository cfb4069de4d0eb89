import re
from itertools import chain

import pytest

from jevk.kernel.effects import Checkpoint, Note, Rewrite
from jevk.kernel.events import (
    Compaction,
    Message,
    Offer,
    SessionEnd,
    SessionStart,
    ToolResult,
)
from jevk.points.compaction.exchanges import results
from tests.points.compaction.histories import (
    POINT,
    compact,
    exchange,
    history,
    source,
)
from tests.scripted import Rig, ScriptedJudge


def logs(start, count=12):
    """Old output that nobody is likely to need."""
    runs = (
        exchange(
            f"run{n}",
            "\n".join(f"part {n} row {row}: nothing to see here" for row in range(300)),
            "Bash",
            command=f"./sync {n}",
        )
        for n in range(start, start + count)
    )
    return (Message("user", "Sync."), *chain(*runs), Message("assistant", "Synced."))


@pytest.mark.lesson(12)
@pytest.mark.parametrize(
    ("offer", "rule"),
    [
        (Offer(tokens=60_000), "pays"),
        (Offer(tokens=200_000), None),
        (Offer(tokens=200_000, percent=62), None),
        (Offer(tokens=200_000, idle=1800), None),
        (Offer(tokens=200_000, idle=1800, cache_seconds=300), "cold-cache"),
        (Offer(tokens=200_000, percent=80), "nearly-full"),
    ],
)
def test_an_offer_is_taken_only_when_it_pays_or_the_window_is_nearly_full(offer, rule):
    rig = Rig(mode="active")
    assert bool(rig.send(Compaction(messages=logs(0), offer=offer))) == bool(rule)
    assert [record.rule for record in rig.verdicts(POINT)] == [rule] * bool(rule)


def test_in_shadow_an_offer_earns_evidence_and_a_second_counts_only_what_it_adds(home):
    rig, cold = Rig(), Offer(tokens=60_000, idle=4000)
    step = ToolResult(tool="Read", input={"file_path": "new.py"})
    rig.send(Compaction(messages=logs(0), offer=cold), step)
    assert not rig.send(Compaction(messages=logs(0) + logs(20, 3), offer=cold), step, SessionEnd())
    first, second = rig.verdicts(POINT)
    assert 0 < second.saved < first.saved
    assert [record.result for record in rig.outcomes(POINT)] == ["confirmed"] * 2
    assert not list(home.rglob("originals/*"))


@pytest.mark.lesson(29)
def test_nothing_left_is_told_apart_from_a_failed_judge():
    kernel = Rig(ScriptedJudge({})).kernel
    first = kernel.call(POINT, {"messages": history()}).as_json()
    again = kernel.call(POINT, {"messages": first["messages"]}).as_json()
    assert (first["rule"], first["fallback"]) == ("compacted", "bad_answer")
    assert (again["rule"], again.get("fallback")) == ("nothing-left", None)


@pytest.mark.lesson(12)
def test_history_is_rewritten_only_when_the_host_compacts():
    rig = Rig(mode="active")
    reads = [ToolResult(tool="Read", input={"file_path": f"{n}.py"}, output=source(n)) for n in range(30)]
    assert not any(isinstance(effect, Rewrite) for read in reads for effect in rig.send(read))
    assert not rig.verdicts(POINT)
    assert [type(effect) for effect in rig.send(Compaction(messages=tuple(history())))] == [Rewrite]


def test_a_small_gain_is_left_to_the_host():
    messages = (Message("user", "words " * 30_000), *history())
    assert not Rig(mode="active").send(Compaction(messages=messages))
    assert compact(messages).originals


def test_a_host_that_cannot_replace_history_gets_recall_ids_afterwards(snapshot):
    rig = Rig(mode="active", honours=(Checkpoint, Note))
    run = exchange("run", source("log") + "\n3 passed", "Bash", command="pytest -q")
    assert not rig.send(Compaction(messages=tuple(history(*run, reads=5))))
    [note] = rig.send(SessionStart(source="compact"))
    assert rig.kernel.store.recall(re.findall(r"jevk recall (\w+)", note.text)[-1]) == results(run)[0].text
    assert re.sub("[0-9a-f]{12}", "ID", note.text) == snapshot


def test_a_user_who_prefers_the_cheaper_summary_gets_only_compactions_that_pay(configure):
    configure("points: {context.compaction: {avoid_summary: false}}")
    rig = Rig(mode="active")
    assert not rig.send(Compaction(messages=logs(0), offer=Offer(tokens=200_000, percent=80)))
    assert rig.send(Compaction(messages=logs(0), offer=Offer(tokens=60_000, percent=80)))
    assert not rig.send(Compaction(messages=logs(0)))
    assert [record.rule for record in rig.verdicts(POINT)] == ["pays", "left-to-host"]
    assert "jevk recall" in rig.send(SessionStart(source="compact"))[0].text
    assert compact(logs(0), rig).originals


def test_earlier_recall_ids_outlive_a_summary_that_jevk_could_not_avoid():
    rig = Rig(mode="active")
    first = compact(history(), rig)
    later = (*first.messages, Message("user", "words " * 30_000), *history(start=10, reads=1))
    assert not rig.send(Compaction(messages=later))
    assert rig.verdicts(POINT)[-1].rule == "too-little"
    assert first.originals["m0"] in rig.send(SessionStart(source="compact"))[0].text
