"""The report: one page with its charts as inline SVG. It has no script, and asks for no other file."""

from contextlib import suppress

from jinja2 import Environment, PackageLoader, StrictUndefined

from jevk.kernel.core import Kernel
from jevk.kernel.errors import NotStored
from jevk.kernel.support.secrets import redact
from jevk.kernel.support.text import plain
from jevk.ledger import answers, wording
from jevk.ledger.reader import Filter, Ledger
from jevk.ledger.readiness import percent
from jevk.ledger.report.charts import Charts
from jevk.ledger.report.series import Series
from jevk.ledger.summary import summary_of
from jevk.ledger.tally import Tally


def page(kernel: Kernel, ledger: Ledger, chosen: Filter, details: bool) -> str:
    def subject_of(name: str) -> str:
        with suppress(NotStored):
            return plain(redact(kernel.store.recall(name)).partition("\n\n")[0][:800]) if details else ""
        return ""

    tally = Tally(ledger, chosen)
    summary, series = summary_of(kernel, tally), Series(tally, kernel.plugins.points)
    templates = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return templates.get_template("page.html").render(
        summary=summary,
        answers=answers,
        rules=sorted(
            series.rules.values(), key=lambda row: (not row.applied, row.rank, -row.outcomes.total())
        ),
        subject_of=subject_of,
        narrowed=chosen != Filter(),
        wording=wording,
        percent=percent,
        wide=Charts(summary, series, narrow=False),
        narrow=Charts(summary, series, narrow=True),
    )
