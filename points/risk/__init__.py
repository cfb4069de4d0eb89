"""The guard on shell commands."""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.risk.point import Risk


@hookimpl
def jevk_points() -> list[PointType]:
    return [Risk]
