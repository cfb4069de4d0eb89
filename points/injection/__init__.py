"""tool.injection: which fetched lines give orders to the model?"""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.points.injection.point import Injection


@hookimpl
def jevk_points() -> list[PointType]:
    return [Injection]
