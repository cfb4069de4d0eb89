"""Replay many transcripts on every core, and count each event once."""

import gc
import os
import signal
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from jevk.hosts.replay.run import Replay, ReplayedFile

_MIN_BYTES = 1_000_000  # With less than this, starting workers takes longer than the work.

_replay: Replay  # In a worker.


@contextmanager
def replay_files(
    files: Sequence[Path], env: Mapping[str, str], *, judges: bool, lasting: bool
) -> Iterator[Iterator[ReplayedFile]]:
    """The results in the order of the files. Enter it before starting any thread, as it may fork."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(files))
    # With judges there is one process, so that their limits hold and a model is loaded once.
    if judges or workers < 2 or sum(map(_size, files)) < _MIN_BYTES:
        yield _without_copies(map(Replay(env, judges=judges, lasting=lasting).run_file, files))
        return
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(dict(env), lasting))
    try:
        yield _without_copies(pool.map(_run_file, files))
    finally:
        pool.shutdown(cancel_futures=True)


def _without_copies(results: Iterator[ReplayedFile]) -> Iterator[ReplayedFile]:
    """Two files may hold the same session, one of them a longer version."""
    seen: dict[tuple[str, str, str], int] = {}
    for result in results:
        for session in result.sessions:
            key = (session.host, session.name, session.first_event)
            session.drop_before(seen.get(key, 0))
            seen[key] = max(seen.get(key, 0), session.events)
        yield result


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _start_worker(env: Mapping[str, str], lasting: bool) -> None:
    global _replay
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent shows what it has.
    _replay = Replay(env, judges=False, lasting=lasting)
    gc.set_threshold(100_000)  # A transcript is many small objects, and almost none form cycles.


def _run_file(path: Path) -> ReplayedFile:
    return _replay.run_file(path)
