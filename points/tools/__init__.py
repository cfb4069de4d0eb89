"""The judgment tools: points that listen to no event, and run when they are called."""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.tools.ask import AskTool
from jevk.points.tools.attention import Change, Findings
from jevk.points.tools.choosing import Classify, Decide
from jevk.points.tools.claims import Verify
from jevk.points.tools.compare import Compare
from jevk.points.tools.completion import Completion
from jevk.points.tools.context import Compact, Reduce
from jevk.points.tools.extract import Extract
from jevk.points.tools.failures import Attempts, Triage
from jevk.points.tools.fields import Fields
from jevk.points.tools.ranking import Find, Rerank
from jevk.points.tools.recall import Recall
from jevk.points.tools.review import Gate, Review
from jevk.points.tools.screen import Screen


@hookimpl
def jevk_points() -> list[PointType]:
    return [
        AskTool,
        Findings,
        Change,
        Classify,
        Decide,
        Verify,
        Compare,
        Completion,
        Compact,
        Reduce,
        Extract,
        Triage,
        Attempts,
        Fields,
        Find,
        Rerank,
        Recall,
        Review,
        Gate,
        Screen,
    ]
