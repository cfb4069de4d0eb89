"""Work that no host waits for: points in shadow, outcomes, and judges on trial."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Full, Queue

from jevk.kernel.core import Work

_BACKLOG = 8192  # A full queue holds up replies, so it outlasts the slowest work at the highest rate.
_TRIAL_THREADS, _TRIAL_BACKLOG = 4, 256


class Background:
    def __init__(self) -> None:
        self._ordered = _workers(1, _BACKLOG)
        self._trials = _workers(_TRIAL_THREADS, _TRIAL_BACKLOG)
        self._request = threading.local()

    def after_reply(self, work: Work) -> None:
        held = getattr(self._request, "held", None)
        if held is not None:
            held.append(work)
        else:
            self._ordered.put(work)

    def in_background(self, work: Work) -> None:
        """A judge that cannot keep up misses some trials, and memory stays bounded."""
        with suppress(Full):
            self._trials.put_nowait(work)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep this thread's work back for now, so that it does not compete with the reply."""
        self._request.held = []
        try:
            yield
        finally:
            held, self._request.held = self._request.held, None
            for work in held:
                self._ordered.put(work)

    def drain(self, end: float) -> None:
        while (self._ordered.unfinished_tasks or self._trials.unfinished_tasks) and time.monotonic() < end:
            time.sleep(0.002)


def _workers(count: int, backlog: int) -> Queue[Work]:
    queue: Queue[Work] = Queue(backlog)

    def serve() -> None:
        while True:
            with suppress(Exception):
                queue.get()()
            queue.task_done()

    for _ in range(count):
        threading.Thread(target=serve, daemon=True).start()
    return queue
