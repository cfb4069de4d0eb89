"""A judge that wraps a judge."""

from jevk.kernel.errors import Late
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.questions import Ask, Reply

_CANCEL_POLL = 0.1  # Seconds for which a wait may overlook that its deadline was cancelled.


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
        return min(deadline.left(), _CANCEL_POLL)
