"""The kernel: the plugins, config, store and judges of one workspace, and a way to call a point."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from types import TracebackType
from typing import Any

from msgspec import Struct, structs

from jevk.kernel.config.site import Site
from jevk.kernel.decision import Decision, Trigger, decide
from jevk.kernel.effects import Save
from jevk.kernel.errors import JevkError, StoreError, locate
from jevk.kernel.events import Event
from jevk.kernel.judge import Deadline, Judge, JudgeRegistry
from jevk.kernel.plugins import Plugins
from jevk.kernel.point import Point, Points, PointType
from jevk.kernel.records import Record, Source
from jevk.kernel.session import Session
from jevk.kernel.settings import Mode
from jevk.kernel.store import DryRunStore, Store
from jevk.kernel.support.validation import convert
from jevk.kernel.workspace import NoDisk, Workspaces

Work = Callable[[], object]


def at_once(work: Work) -> None:
    work()


class Runtime(Struct, frozen=True, kw_only=True):
    """What differs between the resident, a replay and a single call."""

    source: Source = "live"
    after_reply: Callable[[Work], None] = at_once  # Runs work once the host has its reply, in order.
    in_background: Callable[[Work], None] = at_once  # Runs judges on trial, in any order.
    record: Callable[[Record], None] | None = None  # Takes the place of the `jevk_recorded` plugins.
    fault: Callable[[str], None] = lambda _: None  # Is told when a plugin raises.


class Kernel:
    def __init__(
        self,
        site: Site,
        plugins: Plugins,
        store: Store,
        registry: JudgeRegistry,
        runtime: Runtime,
        workspaces: Workspaces = lambda *_: NoDisk(),
    ) -> None:
        self.site = site
        self.plugins = plugins
        self.store = store
        self.registry = registry
        self.runtime = runtime
        self.workspaces = workspaces

    @property
    def points(self) -> Points:
        return self.plugins.points

    def call(
        self, name: str, subject: Any, deadline: Deadline | None = None, explicit: bool = False
    ) -> Decision[Any, Any]:
        """Decide now, whatever the mode. The subject is the point's own type, or JSON data for it.

        A hook point gets the judges of a live hook, unless a tool passes its call on as `explicit`.
        """
        point_type = self.points.find(name)
        if not isinstance(subject, point_type.subject_type()):
            subject = convert(subject, point_type.subject_type())
        explicit = explicit or not point_type.events
        limits = self.site.config.deadlines
        point = point_type(self, self.store, self.workspaces(Event(cwd=str(self.site.workspace)), False))
        trigger = Trigger(
            subject=lambda: subject,
            judges=lambda: self.judges(point_type, explicit)[0],
            deadline=deadline or Deadline(limits.call if explicit else limits.hook),
            record=self.record,
            source="call",
        )
        decision = decide(point, trigger)
        assert decision
        if decision.rounds and not any(decision.rounds) and (failure := decision.rounds[-1].failure):
            return structs.replace(decision, verdict=point.unanswered(subject, decision.verdict, failure))
        return decision

    def dry_run_point(self, point_type: PointType, event: Event) -> Point[Any, Any]:
        """A point that can write nothing: for shadow mode, trials, outcomes and scoring."""
        return point_type(self, DryRunStore(self.store), self.workspaces(event, True))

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

    def record(self, record: Record, session: Session | None = None) -> str:
        """Hand a record to the plugins. Returns what they want the user told; a session holds that too."""
        if self.runtime.record:
            self.runtime.record(record)
            return ""
        notice = self.plugins.recorded(record, self, lambda _, error: self.report("recording", error))
        if notice and session:
            session.hold_notice(notice)
        return notice

    def store_names(self, session: str) -> None:
        """Keep the workspace's path and the session's id, so that `jevk ledger show` can name them."""
        if self.site.keeps_subjects and not self.idle:
            with suppress(StoreError):
                self.store.keep_subject(os.path.realpath(self.site.workspace))
                self.store.keep_subject(session)

    def new_session(self) -> Session:
        """One that lives only in memory."""
        return Session(remember=self.plugins.remember)

    @cached_property
    def idle(self) -> bool:
        """Every hook point is off, so nothing of a session needs to be remembered."""
        listening = (name for name, point in self.points.items() if point.events)
        return all(self.site.options[name].mode is Mode.OFF for name in listening)

    @cached_property
    def saving(self) -> bool:
        """An active point saves files, so the workspace has to see every event."""
        savers = (name for name, point in self.points.items() if Save in point.effects)
        return any(self.site.options[name].mode is Mode.ACTIVE for name in savers)

    @cached_property
    def workspace_id(self) -> str:
        """A host may name the folder through a symlink, while a command sees its real path."""
        return self.store.digest(os.path.realpath(self.site.workspace))

    def isolate_errors(self, culprit: str) -> "_Isolation":
        """A `with` block whose error is reported, and stops neither the other plugins nor the host."""
        return _Isolation(self, culprit)

    def report(self, culprit: str, error: Exception) -> None:
        """Note an error for `jevk doctor`, without its message: that may quote the user's text."""
        cause = error.code if isinstance(error, JevkError) else getattr(error, "strerror", None)
        self.runtime.fault(
            f"{culprit}: {cause} ({locate(error)})" if cause else f"{culprit}: {locate(error)}"
        )


class _Isolation(Struct):
    """A class, as it is entered many times an event and `contextmanager` costs four times as much."""

    kernel: Kernel
    culprit: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: TracebackType | None) -> bool:
        if isinstance(error, Exception):
            self.kernel.report(self.culprit, error)
        return isinstance(error, Exception)
