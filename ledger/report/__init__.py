"""The report: one page with its charts as inline SVG. It has no script, and asks for no other file."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from jevk.kernel.core import Kernel
from jevk.ledger import wording
from jevk.ledger.reader import Filter, Ledger
from jevk.ledger.readiness import percent
from jevk.ledger.report import charts
from jevk.ledger.report.series import Series
from jevk.ledger.summary import summary_of
from jevk.ledger.tally import Tally


def page(kernel: Kernel, chosen: Filter) -> str:
    tally = Tally(Ledger(kernel.site.home.ledger), chosen)
    summary, series = summary_of(kernel, tally), Series(tally, kernel.plugins.points)
    templates = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return templates.get_template("page.html").render(
        summary=summary,
        points=sorted(summary.points.items(), key=lambda item: (-item[1].differed, item[0])),
        narrowed=chosen != Filter(),
        wording=wording,
        percent=percent,
        verdicts=charts.verdicts(series),
        savings=charts.savings(series),
        regret=charts.regret(summary),
        latency=charts.latency(summary),
        calibration=charts.calibration(series),
    )
