"""The store's bounds."""

import os
import random
import stat

import pytest

from jevk.hosts.bootstrap import site_at
from jevk.kernel.errors import NotStored
from jevk.kernel.events import SessionStart
from jevk.ledger.workspace import objects, retention
from jevk.ledger.workspace.cache import Cache
from jevk.ledger.workspace.records import Records

DAY = 86_400


def noise(seed):
    return random.Random(seed).randbytes(200_000)


@pytest.fixture
def age(home, monkeypatch):
    def make_older(seconds):
        monkeypatch.setattr(objects, "_touched", Cache(10))
        for path in (home / "store").rglob("*"):
            os.utime(path, (path.stat().st_mtime - seconds,) * 2)

    return make_older


def used():
    return retention.used_bytes(Records(site_at().home))


def test_the_only_copy_of_what_was_destroyed_is_evicted_last(folder, agent, configure, age):
    configure("undo: {megabytes: 4}\n")
    folder.put({"thesis": noise("thesis")})
    loss = agent.run("rm thesis")
    edits = []
    for number in range(40):
        edits.append(agent.write("draft", noise(number)))
        age(100)
        assert used() <= 4_000_000
    with pytest.raises(NotStored):
        agent.undo(edits[1])
    agent.undo(edits[-1])
    agent.undo(loss)
    assert [(folder.root / name).read_bytes() for name in ("thesis", "draft")] == [noise("thesis"), noise(38)]


def test_a_running_calls_save_is_never_evicted(folder, agent, configure, age):
    folder.put({f"work/{number}": noise(number) for number in range(8)})
    call = agent.begin("rm -r work", "work")
    folder.sh("rm -r work")
    configure("undo: {megabytes: 1}\n")
    age(600)
    retention.sweep(site_at())
    configure("")
    agent.undo(agent.end(call))
    assert (folder.root / "work/7").read_bytes() == noise(7)


def test_saves_expire_but_not_while_the_config_is_broken(folder, agent, configure, age):
    folder.put({"thesis": noise("thesis")})
    agent.run("rm thesis")
    age(15 * DAY)
    configure("undo: {days: 90\n")
    agent.workspace(SessionStart).observe()
    assert used() > 200_000
    configure("")
    agent.workspace(SessionStart).observe()
    assert used() == 0


def test_an_unchanged_file_is_stored_once_and_calls_that_change_nothing_leave_no_record(folder, agent, home):
    folder.put({"a": noise(1), "b": noise(1)})
    for _ in range(5):
        agent.run("true")
    assert 200_000 < used() < 220_000


def test_a_session_start_copies_the_users_work_ahead_of_the_first_call(folder, agent):
    folder.put({"a": noise(1)})
    agent.workspace(SessionStart).observe()
    assert used() > 200_000


def test_the_store_is_owner_only_and_gone_after_a_purge(project, agent, home, jevk):
    agent.run("rm .env")
    agent.begin("make")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (home / "store/saves").rglob("*")} == {0o600, 0o700}
    assert jevk("ledger", "purge", "--yes").returncode == 0
    assert not (home / "store").exists()
    assert "Nothing to undo" in jevk("undo", "--yes").stdout
