"""The judgment tools: points that listen to no event, and run when they are called."""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.tools.ask import AskTool
from jevk.points.tools.recall import Recall


@hookimpl
def jevk_points() -> list[PointType]:
    return [AskTool, Recall]
