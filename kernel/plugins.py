"""The four hookspecs, and the loading of plugins from the `jevk` entry-point group.

A plugin module may list further modules in `jevk_plugins`; each is then a plugin of its own.
"""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import iter_modules
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pluggy

from jevk.kernel.events import Event
from jevk.kernel.host import Host
from jevk.kernel.judge import JudgeKind
from jevk.kernel.point import Points, PointType
from jevk.kernel.records import Record

if TYPE_CHECKING:
    from jevk.kernel.core import Kernel

hookspec = pluggy.HookspecMarker("jevk")
hookimpl = pluggy.HookimplMarker("jevk")


def modules_in(package: ModuleType) -> list[str]:
    """The public subpackages of a package, as a value for `jevk_plugins`."""
    found = iter_modules(package.__path__)
    return [f"{package.__name__}.{each.name}" for each in found if each.ispkg and each.name[0] != "_"]


class Hookspecs:
    @hookspec
    def jevk_points(self) -> Iterable[PointType]:
        """Point classes."""
        raise NotImplementedError

    @hookspec
    def jevk_judges(self) -> Iterable[JudgeKind]:
        """Kinds of judge. jevk puts its cache, budget, consent and redaction around each."""
        raise NotImplementedError

    @hookspec
    def jevk_hosts(self) -> Iterable[Host]:
        """Host adapters."""
        raise NotImplementedError

    @hookspec
    def jevk_recorded(self, record: Record, kernel: "Kernel") -> str | None:
        """Hear of each record as it is made. Text that is returned is shown to the user."""


class Plugins:
    """What the plugins offer. One that fails is listed in `problems` and leaves the rest working."""

    def __init__(self, *plugins: object, installed: bool = True) -> None:
        self.problems: list[str] = []
        self._manager = pluggy.PluginManager("jevk")
        self._manager.add_hookspecs(Hookspecs)
        for entry in entry_points(group="jevk") if installed else ():
            self._load(entry.value, entry.load)
        for plugin in plugins:
            self._manager.register(plugin)

    @property
    def names(self) -> list[str]:
        return [
            name for name, plugin in self._manager.list_name_plugin() if self._manager.get_hookcallers(plugin)
        ]

    @cached_property
    def points(self) -> Points:
        offered = self._offered("jevk_points", lambda point: (point.subject_type(), point.options_type()))
        return Points(sorted(offered.items(), key=lambda item: (item[1].order, item[0])))

    @cached_property
    def judges(self) -> dict[str, JudgeKind]:
        return self._offered("jevk_judges")

    @cached_property
    def hosts(self) -> dict[str, Host]:
        return self._offered("jevk_hosts")

    @cached_property
    def recorders(self) -> list[Callable[[Record, "Kernel"], str | None]]:
        """Each is called by itself, so that one that raises does not cost the ledger a record."""
        return [partial(_tell, hook) for hook in self._manager.hook.jevk_recorded.get_hookimpls()]

    def listening(self, event: type[Event]) -> list[PointType]:
        return [point for point in self.points.values() if event in point.events]

    def _load(self, name: str, load: Callable[[], object]) -> None:
        try:
            plugin = load()
            self._manager.register(plugin, name)
        except (Exception, SystemExit) as error:
            self._manager.unregister(name=name)
            self.problems.append(f"{name} failed to load: {type(error).__name__}: {error}")
            return
        for module in getattr(plugin, "jevk_plugins", ()):
            self._load(module, partial(import_module, module))

    def _offered(self, hook: str, check: Callable[[Any], object] = bool) -> dict[str, Any]:
        """By name. On a clash the built-in stays, so that no plugin takes a guard's place unseen."""
        offered: dict[str, Any] = {}
        implementations = getattr(self._manager.hook, hook).get_hookimpls()
        for each in sorted(implementations, key=lambda each: not each.plugin_name.startswith("jevk.")):
            try:
                for thing in each.function():
                    check(thing)
                    if offered.setdefault(thing.name, thing) is not thing:
                        self.problems.append(f"{each.plugin_name} offers {thing.name}, a name that is taken")
            except Exception as error:
                self.problems.append(f"{each.plugin_name} failed in {hook}: {type(error).__name__}: {error}")
        return offered


def _tell(hook: pluggy.HookImpl, record: Record, kernel: "Kernel") -> str | None:
    arguments = {"record": record, "kernel": kernel}
    notice = hook.function(*(arguments[name] for name in hook.argnames))
    return notice if isinstance(notice, str) else None
