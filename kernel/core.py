"""The kernel: it gives each event or call to the points, with their settings and judges."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from msgspec import Struct, structs

from jevk.kernel.config.site import Site
from jevk.kernel.decision import Decision, decide
from jevk.kernel.dispatch import Dispatcher
from jevk.kernel.effects import Effect, Honours
from jevk.kernel.errors import JevkError, locate
from jevk.kernel.events import Event
from jevk.kernel.judge import Deadline, Judge, JudgeRegistry
from jevk.kernel.plugins import Plugins
from jevk.kernel.point import PointType
from jevk.kernel.records import Record, Source, VerdictRecord
from jevk.kernel.session import Session
from jevk.kernel.settings import Mode
from jevk.kernel.store import Store
from jevk.kernel.support.validation import convert

Work = Callable[[], None]


def at_once(work: Work) -> None:
    work()


class Runtime(Struct, frozen=True, kw_only=True):
    """What differs between a resident, a replay and a single call."""

    source: Source = "live"
    after_reply: Callable[[Work], None] = at_once  # Runs work after the reply, in order.
    in_background: Callable[[Work], None] = at_once  # Runs judges on trial, in any order.
    record: Callable[[Record], None] | None = None  # In place of the `jevk_recorded` plugins.
    fault: Callable[[str], None] = lambda _: None  # Hears of a plugin that raised.


class Kernel:
    def __init__(
        self, site: Site, plugins: Plugins, store: Store, registry: JudgeRegistry, runtime: Runtime
    ) -> None:
        self.site = site
        self.plugins = plugins
        self.store = store
        self.registry = registry
        self.runtime = runtime

    def handle(self, event: Event, honours: Honours, session: Session) -> list[Effect]:
        """What the host should do about an event. All that it need not wait for is done later."""
        return Dispatcher(self, event, honours, session).effects()

    def call(
        self, name: str, subject: Any, deadline: Deadline | None = None, explicit: bool = False
    ) -> Decision[Any, Any]:
        """Decide now, whatever the mode. The subject is the point's own type, or JSON data for it.

        A hook point gets the judges of a live hook, unless a tool passes its call on as `explicit`.
        """
        kind = self.plugins.points.find(name)
        if not isinstance(subject, kind.subject_type()):
            subject = convert(subject, kind.subject_type())
        explicit = explicit or not kind.events
        limits = self.site.config.deadlines
        deadline = deadline or Deadline(limits.call if explicit else limits.hook)
        point = kind(self, self.store)
        decision = decide(point, subject, self.judges(kind, explicit)[0], deadline)
        at = round(time.time(), 3)
        self.record(
            VerdictRecord(
                **decision.facts(), at=at, source="call", workspace=self.workspace_id, mode=Mode.ACTIVE
            )
        )
        if decision.rounds and not any(decision.rounds) and (failure := decision.rounds[-1].failure):
            return structs.replace(decision, verdict=point.unanswered(subject, decision.verdict, failure))
        return decision

    def judges(self, point: PointType, explicit: bool = False) -> tuple[Sequence[Judge], Sequence[Judge]]:
        """A point's tiers, and its judges on trial."""
        if not point.asks:
            return (), ()
        options = self.site.options[point.name]
        judges = [*self.registry(options.judges, explicit), *self.registry(options.trial, explicit)]
        tiers: list[Judge] = []
        trial: list[Judge] = []
        for name, judge in {judge.traits.name: judge for judge in judges}.items():
            unproven = not explicit and (point.judges_start_on_trial or judge.traits.on_trial)
            if not judge.traits.fit.isdisjoint(point.asks):
                on_trial = name not in options.promoted and (unproven or name in options.trial)
                (trial if on_trial else tiers).append(judge)
        return tiers, trial

    def record(self, record: Record) -> str:
        """Hand a record on. What comes back is for the user to read."""
        if self.runtime.record:
            self.runtime.record(record)
            return ""
        notices = []
        for recorder in self.plugins.recorders:
            with self.isolate_errors("recording"):
                notices.append(recorder(record, self))
        return " ".join(filter(None, notices))

    @cached_property
    def idle(self) -> bool:
        """Every point that listens is off, so nothing of a session need be remembered."""
        listening = (name for name, point in self.plugins.points.items() if point.events)
        return all(self.site.options[name].mode is Mode.OFF for name in listening)

    @cached_property
    def workspace_id(self) -> str:
        """As the ledger names it."""
        return self.store.digest(str(self.site.workspace))

    @contextmanager
    def isolate_errors(self, culprit: str) -> Iterator[None]:
        """A plugin that raises is reported, and never stops the others or the host."""
        try:
            yield
        except Exception as error:
            cause = error.code if isinstance(error, JevkError) else getattr(error, "strerror", None)
            self.runtime.fault(
                f"{culprit}: {cause} ({locate(error)})" if cause else f"{culprit}: {locate(error)}"
            )
