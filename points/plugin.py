"""Each module or folder beside this one is a plugin, so that adding a point touches one file."""

from pkgutil import iter_modules

from jevk import points

jevk_plugins = [
    module.name for module in iter_modules(points.__path__, "jevk.points.") if module.name != __name__
]
