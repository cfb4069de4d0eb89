"""Each package beside this file is a plugin, so that adding a point touches one folder."""

from jevk import points
from jevk.kernel.plugins import modules_in

jevk_plugins = modules_in(points)
