"""Registers the tool that runs recipes. No recipe is read until one is asked for."""

from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.recipes.tool import RecipeTool


@hookimpl
def jevk_points() -> list[PointType]:
    return [RecipeTool]
