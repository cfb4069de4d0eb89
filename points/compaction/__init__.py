"""`context.compaction`: which history survives, verbatim?"""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.compaction.point import Compact


@hookimpl
def jevk_points() -> list[PointType]:
    return [Compact]
