"""Work that no host waits for: points in shadow, outcomes, and judges on trial."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Full, Queue

from jevk.kernel.router import Work

_BACKLOG = 256
_TRIAL_THREADS = 4


class Background:
    def __init__(self) -> None:
        self._ordered = _workers(1)
        self._trials = _workers(_TRIAL_THREADS)
        self._request = threading.local()

    def later(self, work: Work) -> None:
        held = getattr(self._request, "held", None)
        if held is not None:
            held.append(work)
        else:
            self._ordered.put(work)

    def aside(self, work: Work) -> None:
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


def _workers(count: int) -> Queue[Work]:
    queue: Queue[Work] = Queue(_BACKLOG)

    def serve() -> None:
        while True:
            with suppress(Exception):
                queue.get()()
            queue.task_done()

    for _ in range(count):
        threading.Thread(target=serve, daemon=True).start()
    return queue
