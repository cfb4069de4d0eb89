"""What a judge is: one method, and a statement of what it can take."""

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from msgspec import Struct

from jevk.kernel.config.site import Site
from jevk.kernel.installation import Finding
from jevk.kernel.questions import Ask, Reply, Skill
from jevk.kernel.settings import JudgeSettings

CANCEL_POLL = 0.1  # Seconds for which a wait may overlook that its deadline was cancelled.


class Deadline:
    """One limit on queueing, retries and every tier. Cancelling ends it early."""

    def __init__(self, seconds: float, progress: Callable[[int, int], None] | None = None) -> None:
        self._end = time.monotonic() + seconds
        self._cancelled = threading.Event()
        self.progress = progress  # Told how many questions are answered, and of how many.

    def left(self) -> float:
        return 0.0 if self._cancelled.is_set() else max(0.0, self._end - time.monotonic())

    def cancel(self) -> None:
        self._cancelled.set()

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(min(seconds, self.left()))


class Traits(Struct, frozen=True, kw_only=True):
    name: str
    fit: frozenset[Skill] = frozenset(Skill) - {Skill.SCREEN}
    remote: bool = False
    calibrated: bool = True
    on_trial: bool = False  # At every hook point, until it is promoted there.
    questions: int = 20  # In one request.
    items: int = 20  # In one request. Accuracy was measured to fall with more than 20 in one state.
    characters: int = 100_000  # In one request.
    concurrency: int = 8


class Judge(Protocol):
    @property
    def traits(self) -> Traits: ...

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        """Answer one request that fits the traits, or raise a JudgeError."""
        ...


@runtime_checkable
class ListsModels(Protocol):
    """Optional for a judge: `jevk doctor --ping` shows the models that its server offers."""

    def models(self, deadline: Deadline) -> list[str]: ...


@runtime_checkable
class Downloadable(Protocol):
    """Optional for a judge whose model must be fetched first. Hooks skip it until it is ready."""

    def ready(self) -> bool:
        """Can it answer without a download? Every hook calls this, so it must be quick."""
        ...

    def pull(self, progress: bool = False) -> Path:
        """Fetch or repair the model, and return its folder."""
        ...


@runtime_checkable
class SelfChecking(Protocol):
    """Optional for a judge: it writes its own line of `jevk doctor`, without using the network."""

    def finding(self) -> Finding: ...


class JudgeKind(Struct, frozen=True):
    """What a plugin offers: a name for `kind:` in the config, and a way to build such a judge."""

    name: str
    build: Callable[[str, JudgeSettings, Site], Judge]


class JudgeRegistry(Protocol):
    def __call__(self, names: Sequence[str] | None, explicit: bool) -> Sequence[Judge]:
        """The named judges, or the default tiers, ready to ask. `explicit` is false for hook content."""
        ...
