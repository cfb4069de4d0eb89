"""A judge that wraps a judge, and the state that such judges share in a process."""

import threading
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar

from jevk.kernel.errors import Late
from jevk.kernel.judge import CANCEL_POLL, Deadline, Judge
from jevk.kernel.questions import Ask, Reply

P = ParamSpec("P")
T = TypeVar("T")


def shared(make: Callable[P, T]) -> Callable[P, T]:
    """One result for each set of arguments. A bare `lru_cache` gives racing threads one each."""
    lock, cached = threading.Lock(), lru_cache(maxsize=256)(make)

    @wraps(make)
    def get(*arguments: P.args, **named: P.kwargs) -> T:
        with lock:
            return cached(*arguments, **named)  # type: ignore[arg-type]

    return get


class Layer:
    def __init__(self, inner: Judge) -> None:
        self.inner = inner
        self.traits = inner.traits

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        return self.inner.ask(ask, deadline)

    def patience(self, deadline: Deadline) -> float:
        """How long to wait before looking again."""
        if not deadline.left():
            raise Late(f"The {self.traits.name} judge did not answer in time.")
        return min(deadline.left(), CANCEL_POLL)
