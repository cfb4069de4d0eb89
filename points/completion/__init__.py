"""`turn.completion`: is "done" backed by a check that passed?"""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.completion.point import TurnCompletion


@hookimpl
def jevk_points() -> list[PointType]:
    return [TurnCompletion]
