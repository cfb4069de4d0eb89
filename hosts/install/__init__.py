"""The one installer. Hosts say what they want as data, and this puts it in their files."""

import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from jevk.kernel.config.site import Home, workspace_of
from jevk.kernel.effects import Alert, Notice, can_act
from jevk.kernel.errors import JevkError
from jevk.kernel.host import Host
from jevk.kernel.installation import Finding, Target
from jevk.kernel.plugins import Plugins
from jevk.kernel.point import PointType
from jevk.kernel.support.files import user_folder

if TYPE_CHECKING:
    from jevk.hosts.install.changes import Installer


def installer(
    host: Host, project: bool = False, env: Mapping[str, str] = os.environ, cwd: str = ""
) -> "Installer":
    from jevk.hosts.bootstrap import installed_plugins
    from jevk.hosts.install.changes import Installer
    from jevk.hosts.install.receipts import Backups
    from jevk.hosts.resident.command import launcher

    target = Target(
        home=user_folder(env),
        env=env,
        project=workspace_of(cwd) if project else None,
        launcher=launcher(),
        jevk=_jevk(),
        tools=installed_plugins().tools,
    )
    return Installer(host, target, Backups(Home.of(env).settings / "backups"))


def installable(plugins: Plugins) -> list[Host]:
    """Some hosts are known only from their transcripts."""
    return [host for host in plugins.hosts.values() if type(host).pieces is not Host.pieces]


def findings(plugins: Plugins, env: Mapping[str, str] = os.environ) -> Iterator[Finding]:
    """For `jevk doctor`: lines about each host that is installed or present. The topic is its name."""
    for host in installable(plugins):
        user, project = installer(host, False, env), installer(host, True, env)
        scopes = [scope for scope in (user, project) if scope.installed()]
        lines = list(dict.fromkeys(line for scope in scopes for line in _findings(scope)))
        if not lines and user.has_plugin():
            lines = [Finding(host.name, "ok", "connected by the native plugin")]
        yield from lines
        if lines and (points := acting(host, plugins)):
            basis = "" if host.tested else " (by its documentation; never run)"
            yield Finding(host.name, "ok", f"can act{basis}: {', '.join(points)}")
        elif not lines and host.present(user.target):
            yield Finding(host.name, "warning", "found, but not connected", f"jevk install {host.name}")


def acting(host: Host, plugins: Plugins) -> list[str]:
    """The points with an effect that this host honours, if only in a weaker form."""

    def acts(point: PointType) -> bool:
        supported = [effects for event, effects in host.honours.items() if issubclass(event, point.events)]
        # `can_act` also counts a notice that only reaches the ledger.
        others = [effect for effect in point.effects if effect not in (Notice, Alert)]
        return any(can_act(point.effects if Notice in effects else others, effects) for effects in supported)

    return [point.name for point in plugins.points.values() if acts(point)]


def _findings(scope: "Installer") -> Iterator[Finding]:
    host = scope.host
    try:
        changes = scope.plan(installing=True)
    except JevkError as error:
        yield Finding(host.name, "broken", error.message, error.suggestion)
        return
    again = f"jevk install {host.name}" + " --project" * bool(scope.target.project)
    here = os.fsencode(Path(sys.executable).parent)
    differing = [change for change in changes if change.needed]
    if stale := [it for it in differing if here in (it.after or b"") and here not in (it.before or b"")]:
        yield Finding(host.name, "broken", f"{stale[0].path} has a stale path to jevk, or none", again)
    elif events := scope.stale_matchers():
        detail = f"the matchers of {', '.join(events)} are stale: the points listen to other tools"
        yield Finding(host.name, "warning", detail, again)
    elif differing:
        yield Finding(host.name, "warning", f"{differing[0].path} is not as this release installs it", again)
    else:
        yield Finding(host.name, "ok", f"installed in {changes[0].path}")
    yield from host.diagnose(scope.target)


def _jevk() -> tuple[str, ...]:
    """After `pip install --user` the script is not beside the interpreter."""
    script = Path(sys.executable).with_name("jevk")
    if script.exists():
        return (str(script),)
    return (sys.executable, "-P", "-c", "from jevk.hosts.cli import main; main()")
