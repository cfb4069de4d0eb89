"""The base class of the judges that wrap another judge."""

import threading
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar

from jevk.kernel.errors import Late
from jevk.kernel.judge import CANCEL_POLL, Deadline, Judge
from jevk.kernel.questions import Ask, Reply

P = ParamSpec("P")
T = TypeVar("T")


def one_per_process(make: Callable[P, T]) -> Callable[P, T]:
    """Like `lru_cache`, but threads that race get the same object."""
    lock, cached = threading.Lock(), lru_cache(maxsize=256)(make)

    @wraps(make)
    def get(*arguments: P.args, **named: P.kwargs) -> T:
        with lock:
            return cached(*arguments, **named)  # type: ignore[arg-type]

    return get


class JudgeWrapper:
    def __init__(self, inner: Judge) -> None:
        self.inner = inner
        self.traits = inner.traits

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        return self.inner.ask(ask, deadline)

    def poll_interval(self, deadline: Deadline) -> float:
        """Seconds to wait before checking the deadline again. Raises Late once it has passed."""
        if not deadline.left():
            raise Late(f"The {self.traits.name} judge did not answer in time.")
        return min(deadline.left(), CANCEL_POLL)
