"""Put a kernel together from the installed plugins, the config, the store and the judges."""

import os
from collections.abc import Mapping
from functools import cache

from jevk.judges.registry import SiteJudges
from jevk.kernel.config.layers import load_site
from jevk.kernel.config.site import Home, Site, workspace_of
from jevk.kernel.core import Kernel, Runtime
from jevk.kernel.plugins import Plugins
from jevk.ledger.content.store import FileStore
from jevk.ledger.workspace.service import DiskWorkspaces


@cache
def installed_plugins() -> Plugins:
    return Plugins()


def site_at(cwd: str = "", env: Mapping[str, str] | None = None, plugins: Plugins | None = None) -> Site:
    env = dict(os.environ) if env is None else env
    return load_site((plugins or installed_plugins()).points, Home.of(env), workspace_of(cwd), env)


def assemble(site: Site, plugins: Plugins | None = None, runtime: Runtime | None = None) -> Kernel:
    plugins = plugins or installed_plugins()
    runtime = runtime or Runtime()
    workspaces = DiskWorkspaces(site, runtime.in_background)
    return Kernel(site, plugins, FileStore.of(site), SiteJudges(site, plugins.judges), runtime, workspaces)


def open_kernel(
    cwd: str = "", env: Mapping[str, str] | None = None, plugins: Plugins | None = None
) -> Kernel:
    """For a caller who can be told of a broken config. A hook cannot, and runs on what is left of it."""
    site = site_at(cwd, env, plugins)
    if site.errors:
        raise site.errors[0]
    return assemble(site, plugins)
