"""How a point is scored on a labelled set."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct

C = TypeVar("C")  # A labelled case.
S = TypeVar("S")  # The point's subject.
V = TypeVar("V")  # The point's verdict.


class Marks(Struct, frozen=True):
    """One case's marks, each from 0 to 1. A measure that does not apply to the case is left out."""

    measures: Mapping[str, float]
    miss: float = 0.0  # How badly it went; the worst are shown.
    remark: str = ""  # What went wrong, in a line.


class Exam(Generic[C, S, V]):
    """`jevk eval` gives the mean of each measure with its interval, beside a plain baseline."""

    baseline_name: ClassVar[str]

    def cases(self, row: Mapping[str, Any]) -> Iterable[C]:
        """The cases in one line of the labelled file; usually one. Raise InputError for a bad line."""
        raise NotImplementedError

    def subject(self, case: C) -> S:
        raise NotImplementedError

    def baseline(self, subject: S) -> V:
        raise NotImplementedError

    def mark(self, case: C, verdict: V) -> Marks:
        raise NotImplementedError
