"""Each folder beside this file is a plugin, so that adding a host touches one folder."""

from pkgutil import iter_modules

from jevk import hosts

jevk_plugins = [module.name for module in iter_modules(hosts.__path__, "jevk.hosts.") if module.ispkg]
