"""When a judge is asked: a breaker, a bounded queue and retries, all inside the caller's one deadline."""

import random
import threading
import time

from jevk.judges.faults import Barred, Closed, Wait
from jevk.judges.middleware.layer import Layer
from jevk.kernel.errors import Busy, JudgeError, Late, Unreachable
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.questions import Ask, Reply

_STRIKES = 3  # In a row. A timeout counts twice, as it has cost someone a whole deadline.
_FIRST_PAUSE, _LONGEST_PAUSE = 15.0, 600.0
_LONGEST_HOLD = 3600.0  # Of what Retry-After may ask for.
_LONGEST_WAIT = 15.0  # Past this, the next tier or a retryable error serves the caller better.
_MAX_WAITING = 256
_BACKOFF, _LONGEST_BACKOFF = 0.5, 5.0  # As the official System One client has them.


class Line:
    """The state of the way to one judge. It belongs to the process, and outlives any one site."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.running = 0
        self.waiting: list[tuple[float, int]] = []
        self.held_until = 0.0
        self.strikes = 0
        self.heard_at = 0.0
        self.pause = 0.0
        self.paused_until = 0.0
        self.cause = ""


class _OnLine(Layer):
    def __init__(self, inner: Judge, line: Line) -> None:
        super().__init__(inner)
        self.line = line


class Breaker(_OnLine):
    """Stops calling a judge that is down. After each pause, one request finds out whether it is back."""

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        line, started = self.line, time.monotonic()
        with line.changed:
            if started < line.paused_until:
                raise Unreachable(
                    line.cause, f"It is left alone for {line.paused_until - started:.0f} s more."
                )
            if line.strikes >= _STRIKES:
                line.paused_until = started + min(deadline.left(), line.pause)
        due = started + deadline.left()
        try:
            reply = self.inner.ask(ask, deadline)
        except JudgeError as error:
            cancelled = not deadline.left() and time.monotonic() < due - 0.01
            if (error.retryable or isinstance(error, Barred)) and not cancelled:
                self._strike(error, started)
            elif not cancelled:
                self._clear()
            raise
        self._clear()
        return reply

    def _clear(self) -> None:
        line = self.line
        with line.changed:
            line.strikes, line.pause, line.paused_until, line.heard_at = 0, 0.0, 0.0, time.monotonic()

    def _strike(self, error: JudgeError, started: float) -> None:
        line = self.line
        with line.changed:
            if started < line.heard_at:  # Requests that were under way together tell of one fault.
                return
            line.heard_at, line.cause = time.monotonic(), error.message
            line.strikes += 2 if isinstance(error, Late) else 1
            if line.strikes >= _STRIKES:
                line.pause = min(line.pause * 2 or _FIRST_PAUSE, _LONGEST_PAUSE)
                line.paused_until = line.heard_at + line.pause


class Queued(_OnLine):
    """The nearest deadline goes first, so a hook overtakes trials and bulk calls."""

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        line, ticket = self.line, (time.monotonic() + deadline.left(), threading.get_ident())
        with line.changed:
            if sum(other < ticket for other in line.waiting) >= _MAX_WAITING:
                raise Busy(f"{_MAX_WAITING} requests are already waiting for the {self.traits.name} judge.")
            line.waiting.append(ticket)
            try:
                while line.running >= self.traits.concurrency or ticket != min(line.waiting):
                    line.changed.wait(self.patience(deadline))
            finally:
                line.waiting.remove(ticket)
                line.changed.notify_all()
            line.running += 1
        try:
            return self.inner.ask(ask, deadline)
        finally:
            with line.changed:
                line.running -= 1
                line.changed.notify_all()


class Retried(_OnLine):
    """Retry-After holds back every request to the judge, not just the one that was told.

    A timeout is not retried: what is left of the deadline is better spent on the next tier.
    """

    def __init__(self, inner: Judge, line: Line, retries: int) -> None:
        super().__init__(inner, line)
        self._retries = retries

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        attempt = 0
        while True:
            if (hold := self.line.held_until - time.monotonic()) > 0:
                if hold >= min(deadline.left(), _LONGEST_WAIT):
                    raise Wait(f"The {self.traits.name} judge has asked not to be called yet.", hold)
                deadline.sleep(hold)
            try:
                return self.inner.ask(ask, deadline)
            except JudgeError as error:
                asked = error.seconds if isinstance(error, Wait) else None
                if asked is not None:
                    self.line.held_until = time.monotonic() + min(asked, _LONGEST_HOLD)
                if not error.retryable or isinstance(error, Closed | Late) or attempt == self._retries:
                    raise
                if asked is None:
                    # A short deadline means that someone is waiting, so the pause shrinks with it.
                    pause = min(_BACKOFF * 2**attempt, _LONGEST_BACKOFF, deadline.left() / 50)
                    deadline.sleep(pause * random.uniform(0.75, 1))
                if not deadline.left():
                    raise
            attempt += 1
