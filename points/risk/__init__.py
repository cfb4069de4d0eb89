"""The guard on tool calls, and the caution on requests that cannot be undone."""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.risk.aftermath import LostWork
from jevk.points.risk.input import InputRisk
from jevk.points.risk.point import Risk


@hookimpl
def jevk_points() -> list[PointType]:
    return [Risk, LostWork, InputRisk]
