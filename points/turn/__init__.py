"""The points that look at a turn as a whole."""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.turn.completion import TurnCompletion
from jevk.points.turn.continuation import TurnContinue
from jevk.points.turn.review import TurnReview
from jevk.points.turn.stuck import TurnStuck


@hookimpl
def jevk_points() -> list[PointType]:
    return [TurnCompletion, TurnContinue, TurnStuck, TurnReview]
