"""tool.secrets: keep credentials in tool results from the model."""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.secrets.point import Secrets


@hookimpl
def jevk_points() -> list[PointType]:
    return [Secrets]
