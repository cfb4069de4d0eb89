"""A really full disk, a really read-only one, and kills at random moments. Mounting needs root."""

import os
import random
import signal
import subprocess
import threading
from contextlib import suppress

import pytest

from tests.hooks import LOG, about_to_run, decision, fire, ledger, ran

pytestmark = pytest.mark.real

RISKY = about_to_run("dropdb shop")
ACTIVE = {"JEVK_MODE": "active"}


@pytest.fixture
def disk(home, jevk):
    home.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m,mode=700", "tmpfs", home], check=True)
    yield home
    subprocess.run(["mount", "-o", "remount,rw", home], check=True)
    jevk("stop")
    subprocess.run(["umount", "--lazy", home], check=True)


@pytest.mark.lesson(4)
@pytest.mark.parametrize("warm", [False, True])
def test_on_a_full_disk_the_guard_answers_nothing_is_thinned_and_no_record_is_lost(disk, jevk, warm):
    if warm:
        fire(RISKY)
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(2_000_000))
    assert [decision(fire(RISKY)) for _ in range(20)] == ["ask"] * 20
    assert fire(ran("make", LOG), env=ACTIVE) == {}
    doctor = jevk("doctor")
    assert doctor.returncode == 1 and "No space left" in doctor.stdout
    (disk / "filler").unlink()
    assert fire(ran("make", LOG), env=ACTIVE)
    assert "tool.admission" in jevk("ledger", "tail").stdout


def test_on_a_read_only_disk_the_guard_answers_and_nothing_is_thinned(disk, jevk):
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    assert decision(fire(RISKY)) == "ask"
    assert fire(ran("make", LOG), env=ACTIVE) == {}
    doctor = jevk("doctor")
    assert doctor.returncode == 1 and "Read-only" in doctor.stdout


def test_kills_at_random_moments_cost_no_answer_and_no_original(home, jevk):
    done, chance, killed = threading.Event(), random.Random(1), set()

    def kill():
        while not done.wait(chance.uniform(0.05, 0.9)):
            with suppress(OSError, ValueError):
                if (pid := int((home / "run" / "kernel.lock").read_text())) not in killed:
                    os.kill(pid, signal.SIGKILL)
                    killed.add(pid)

    killer = threading.Thread(target=kill)
    killer.start()
    try:
        thinned = {}
        while len(killed) < 10:
            assert decision(fire(RISKY)) == "ask"
            log = f"run {len(thinned)}\n{LOG}"
            thinned[log] = fire(ran("make", log), env=ACTIVE)["hookSpecificOutput"]["updatedToolOutput"][
                "stdout"
            ]
    finally:
        done.set()
        killer.join()
    for log, view in thinned.items():
        assert (home / "store/v1/originals" / view.partition("jevk recall ")[2][:12]).read_text() == log
    assert len(ledger(home, "tool.risk")) >= len(thinned)
