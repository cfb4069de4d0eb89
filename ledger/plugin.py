"""The ledger hears of records as any plugin would."""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.records import Record
from jevk.kernel.router import Kernel
from jevk.ledger.writer import append


@hookimpl
def jevk_recorded(record: Record, kernel: Kernel) -> None:
    append(kernel.site.home.ledger, [record])
