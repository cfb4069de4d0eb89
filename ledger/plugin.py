"""The ledger hears of records as any plugin would."""

import threading

from jevk.kernel.core import Kernel
from jevk.kernel.plugins import hookimpl
from jevk.kernel.records import OutcomeRecord, Record
from jevk.ledger.writer import append


@hookimpl
def jevk_recorded(record: Record, kernel: Kernel) -> str | None:
    """A hook waits for a verdict's append. Outcomes come after the reply, so they can afford more."""
    new_file = append(kernel.site.home.ledger, [record], kernel.site.config.ledger.megabytes)
    if new_file and not kernel.site.errors:  # A broken config leaves only the default bounds.
        threading.Thread(target=_expire, args=[kernel]).start()
    if isinstance(record, OutcomeRecord) and record.result == "regret":
        from jevk.ledger.promotion import demote_if_regretted

        return demote_if_regretted(kernel, record.point)
    return None


def _expire(kernel: Kernel) -> None:
    with kernel.isolate_errors("retention"):
        from jevk.ledger.retention import expire

        expire(kernel.site.home.ledger, kernel.site.config.ledger)
