"""Each package in `adapters/` is a plugin, so that adding a host touches one folder."""

from jevk.hosts import adapters
from jevk.kernel.plugins import modules_in

jevk_plugins = [*modules_in(adapters), "jevk.hosts.doctor.tools"]
