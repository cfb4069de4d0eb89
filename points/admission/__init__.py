"""`tool.admission`: which lines of long output does the agent need?"""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.admission.point import Admission


@hookimpl
def jevk_points() -> list[PointType]:
    return [Admission]
