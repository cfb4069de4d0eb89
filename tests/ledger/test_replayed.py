import pytest
from msgspec import structs

from jevk.hosts.bootstrap import assemble
from jevk.kernel.core import Runtime
from jevk.kernel.dispatch import dispatch
from jevk.kernel.effects import Replace
from jevk.kernel.events import ToolCall, ToolResult
from jevk.kernel.session import Session
from jevk.ledger.replayed import Recorder
from jevk.ledger.summary import summarise


def transcript(steps, session="s", ids=True, start=1000):
    for step in range(steps):
        place = {"session": session, "id": f"call-{step}" * ids, "at": start and start + step}
        yield ToolResult(tool="Bash", output="x" * 99, **place)
        yield ToolCall(tool="Bash", input={"command": "ls"}, **place)


@pytest.fixture
def record(kernel):
    def add(events, recorder=None):
        site, records, session = kernel().site, [], Session()
        recorder = recorder or Recorder(site.home)
        replay = assemble(site, runtime=Runtime(source="replay", record=records.append))
        for event in events:
            dispatch(replay, event, (Replace,), session)
        return recorder.add(records)

    return add


def held(kernel):
    figures = summarise(kernel()).points["test.thin"]
    return figures.verdicts, figures.confirmed


@pytest.mark.parametrize("shape", [{}, {"ids": False}, {"start": 0}, {"ids": False, "start": 0}])
def test_a_transcript_counts_once_and_then_only_its_growth(kernel, record, shape):
    cut_short = list(transcript(3, **shape))[:-1]
    assert [record(cut_short), record(cut_short)] == [3, 0]
    assert held(kernel) == (3, 2)
    assert [record(transcript(5, **shape)), record(cut_short)] == [2, 0]
    assert held(kernel) == (5, 5)


def test_a_fork_adds_only_its_own_part_and_another_session_all(kernel, record):
    assert [record(transcript(3)), record(transcript(4, "fork")), record(transcript(4, "fork"))] == [3, 1, 0]
    assert record(transcript(3, "other", start=5000)) == 3
    assert held(kernel) == (7, 7)


def test_a_session_seen_live_is_not_counted_again(kernel, record):
    session = Session()
    for event in transcript(3):
        dispatch(kernel(), structs.replace(event, at=0), (Replace,), session)
    assert [record(transcript(3)), record(transcript(4, "fork"))] == [0, 1]


def test_two_replays_at_once_see_each_others_work(kernel, record):
    first, second = Recorder(kernel().site.home), Recorder(kernel().site.home)
    assert [record(transcript(1), first), record(transcript(3), second), record(transcript(3), first)] == [
        1,
        2,
        0,
    ]


@pytest.mark.usefixtures("judge")
def test_trials_stay_tied_to_their_verdicts(kernel, record):
    for _ in range(2):
        record(transcript(3))
    readiness = summarise(kernel()).points["test.thin"].readiness
    assert (readiness.judge, readiness.differed, readiness.confirmed) == ("local", 3, 3)


def test_a_transcript_without_times_is_not_dated_today(record, cli):
    record(transcript(3, start=0))
    assert cli("ledger").out.startswith("3 verdicts, undated")
    assert cli("ledger", "--since", "today").out == "No verdict matches.\n"
    assert cli("ledger", "report", "-o", "-").code == 0
