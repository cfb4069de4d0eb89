"""Show later events to earlier verdicts, until each is known to be regretted or confirmed."""

from typing import Any

from msgspec import convert

from jevk.kernel.allowing import count_approval
from jevk.kernel.core import Kernel
from jevk.kernel.decision import Decision, time_of
from jevk.kernel.events import Acted, Event
from jevk.kernel.records import FORMAT, OutcomeRecord
from jevk.kernel.session import Session, Settled, Watch


class OutcomeTracker:
    def __init__(self, kernel: Kernel, session: Session) -> None:
        self._kernel, self._session = kernel, session

    def watch(self, decision: Decision[Any, Any], event: Event, applied: bool, missed: range) -> None:
        """Follow a verdict. `missed` are the positions of events that came while its judge was busy."""
        clue = decision.point.watch(decision.subject, decision.verdict) if decision.effect else None
        if clue is not None:
            watch = Watch(
                decision.id, decision.point.name, event.agent, event.id, applied, clue, decision.allow
            )
            self._session.add(watch)
            for later in self._session.between(missed.start, missed.stop):
                if not isinstance(later, Acted) and self._show(watch, later):
                    break

    def update(self, event: Event) -> None:
        for watch in list(self._session.watches.values()):
            self._show(watch, event)

    def _show(self, watch: Watch, later: Event) -> bool:
        """True once the watch is over: it has an outcome, or its point is gone or has failed."""
        kernel = self._kernel
        point_type = kernel.points.get(watch.point)
        outcome = None
        with kernel.isolate_errors(watch.point):
            if point_type and point_type.clue:
                if not isinstance(watch.clue, point_type.clue):  # It was read back from the journal.
                    watch.clue = convert(watch.clue, point_type.clue)
                outcome = kernel.dry_run_point(point_type, later).outcome(watch, later)
                if outcome is None:
                    self._session.save_clue(watch)
                    return False
        self._session.add(Settled(watch.id))
        if outcome:
            record = OutcomeRecord(
                v=FORMAT,
                id=f"{watch.id}-o",
                at=time_of(later),
                point=watch.point,
                of=watch.id,
                result=outcome.result,
                why=outcome.why,
                spent=outcome.spent,
            )
            kernel.record(record, self._session)
            approved = outcome.result == "regret" or outcome.why == "approved"
            if approved and watch.allow and watch.applied and kernel.runtime.source == "live":
                count_approval(kernel.store, kernel.workspace_id, watch.point, watch.allow, watch.id)
        return True
