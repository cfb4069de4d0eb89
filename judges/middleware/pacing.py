"""A circuit breaker, a bounded queue and retries. All three share the caller's deadline."""

import random
import threading
import time

from jevk.judges.errors import AccessDenied, NoConnection, RetryLater
from jevk.judges.middleware.wrapper import JudgeWrapper
from jevk.kernel.errors import Busy, JudgeError, Late, Unreachable
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.questions import Ask, Reply

_MAX_FAILURES = 3  # In a row. A timeout counts twice, because it used up a whole deadline.
_FIRST_PAUSE, _LONGEST_PAUSE = 15.0, 600.0
_LONGEST_HOLD = 3600.0  # The upper limit on Retry-After.
_LONGEST_WAIT = 15.0  # Past this, the next tier or a retryable error serves the caller better.
_MAX_WAITING = 256
_BACKOFF, _LONGEST_BACKOFF = 0.5, 5.0  # The same as in the official System One client.


class CircuitState:
    """Circuit-breaker and queue state for one judge, shared by the whole process."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.running = 0
        self.waiting: list[tuple[float, int]] = []
        self.retry_after = 0.0
        self.failures = 0
        self.last_result_at = 0.0
        self.pause = 0.0
        self.paused_until = 0.0
        self.cause = ""


class _CircuitWrapper(JudgeWrapper):
    def __init__(self, inner: Judge, circuit: CircuitState) -> None:
        super().__init__(inner)
        self.circuit = circuit


class Breaker(_CircuitWrapper):
    """Stops calling a judge that is down. After each pause, one request finds out whether it is back."""

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        circuit, started = self.circuit, time.monotonic()
        with circuit.changed:
            if started < circuit.paused_until:
                raise Unreachable(
                    circuit.cause, f"It is left alone for {circuit.paused_until - started:.0f} s more."
                )
            if circuit.failures >= _MAX_FAILURES:
                circuit.paused_until = started + min(deadline.left(), circuit.pause)
        due = started + deadline.left()
        try:
            reply = self.inner.ask(ask, deadline)
        except JudgeError as error:
            cancelled = not deadline.left() and time.monotonic() < due - 0.01
            if (error.retryable or isinstance(error, AccessDenied)) and not cancelled:
                self._record_failure(error, started)
            elif not cancelled:
                self._reset()
            raise
        self._reset()
        return reply

    def _reset(self) -> None:
        circuit = self.circuit
        with circuit.changed:
            circuit.failures, circuit.pause, circuit.paused_until = 0, 0.0, 0.0
            circuit.last_result_at = time.monotonic()

    def _record_failure(self, error: JudgeError, started: float) -> None:
        circuit = self.circuit
        with circuit.changed:
            if started < circuit.last_result_at:  # Concurrent requests that fail together count once.
                return
            circuit.last_result_at, circuit.cause = time.monotonic(), error.message
            circuit.failures += 2 if isinstance(error, Late) else 1
            if circuit.failures >= _MAX_FAILURES:
                circuit.pause = min(circuit.pause * 2 or _FIRST_PAUSE, _LONGEST_PAUSE)
                circuit.paused_until = circuit.last_result_at + circuit.pause


class Queued(_CircuitWrapper):
    """The nearest deadline goes first, so a hook overtakes trials and bulk calls."""

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        circuit, ticket = self.circuit, (time.monotonic() + deadline.left(), threading.get_ident())
        with circuit.changed:
            if sum(other < ticket for other in circuit.waiting) >= _MAX_WAITING:
                raise Busy(f"{_MAX_WAITING} requests are already waiting for the {self.traits.name} judge.")
            circuit.waiting.append(ticket)
            try:
                while circuit.running >= self.traits.concurrency or ticket != min(circuit.waiting):
                    circuit.changed.wait(self.poll_interval(deadline))
            finally:
                circuit.waiting.remove(ticket)
                circuit.changed.notify_all()
            circuit.running += 1
        try:
            return self.inner.ask(ask, deadline)
        finally:
            with circuit.changed:
                circuit.running -= 1
                circuit.changed.notify_all()


class Retried(_CircuitWrapper):
    """Retries passing faults. Retry-After delays every request to the judge, not only one.

    A timeout is not retried: what is left of the deadline is better spent on the next tier.
    """

    def __init__(self, inner: Judge, circuit: CircuitState, retries: int) -> None:
        super().__init__(inner, circuit)
        self._retries = retries

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        attempt = 0
        while True:
            if (hold := self.circuit.retry_after - time.monotonic()) > 0:
                if hold >= min(deadline.left(), _LONGEST_WAIT):
                    raise RetryLater(f"The {self.traits.name} judge has asked not to be called yet.", hold)
                deadline.sleep(hold)
            try:
                return self.inner.ask(ask, deadline)
            except JudgeError as error:
                asked = error.seconds if isinstance(error, RetryLater) else None
                if asked is not None:
                    self.circuit.retry_after = time.monotonic() + min(asked, _LONGEST_HOLD)
                if not error.retryable or isinstance(error, NoConnection | Late) or attempt == self._retries:
                    raise
                if asked is None:
                    # A short deadline means that someone is waiting, so the pause shrinks with it.
                    pause = min(_BACKOFF * 2**attempt, _LONGEST_BACKOFF, deadline.left() / 50)
                    deadline.sleep(pause * random.uniform(0.75, 1))
                if not deadline.left():
                    raise
            attempt += 1
