"""The points that look at a turn as a whole."""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.turn.completion import TurnCompletion


@hookimpl
def jevk_points() -> list[PointType]:
    return [TurnCompletion]
