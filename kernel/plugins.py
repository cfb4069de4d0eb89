"""The four hookspecs, and the loading of plugins from the `jevk` entry-point group.

A plugin module may list further modules in `jevk_plugins`; each is then a plugin of its own.
"""

from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from contextvars import ContextVar
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

import pluggy

from jevk.kernel.events import Event, ToolCall, ToolEvent, ToolResult
from jevk.kernel.host import Host
from jevk.kernel.judge import JudgeKind
from jevk.kernel.point import Points, PointType, Services
from jevk.kernel.records import Record

hookspec = pluggy.HookspecMarker("jevk")
hookimpl = pluggy.HookimplMarker("jevk")

OnError = Callable[[str, Exception], None]  # Takes the plugin's name and its error.
_on_error: ContextVar[OnError] = ContextVar("on_error")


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
    def jevk_recorded(self, record: Record, kernel: Services) -> str | None:
        """Called with each new record. Text that is returned is shown to the user."""


def modules_in(package: ModuleType) -> list[str]:
    """The public subpackages of a package, as a value for `jevk_plugins`."""
    found = iter_modules(package.__path__)
    return [f"{package.__name__}.{each.name}" for each in found if each.ispkg and each.name[0] != "_"]


class Plugins:
    """What the plugins offer. One that fails is listed in `problems` and leaves the rest working."""

    def __init__(self, *plugins: object, installed: bool = True) -> None:
        self.problems: list[str] = []
        self._providers: dict[int, str] = {}  # By the id of a point, judge kind or host: its plugin.
        self._listeners = lru_cache(maxsize=256)(self._find_listeners)
        self._manager = pluggy.PluginManager("jevk")
        self._manager.add_hookspecs(Hookspecs)
        for entry in entry_points(group="jevk") if installed else ():
            self._load(entry.value, entry.load)
        for plugin in plugins:
            self._manager.register(plugin)
        # pluggy stops at the first error, so each implementation is made to report its own.
        for hook in vars(self._manager.hook).values():
            for each in hook.get_hookimpls():
                isolated = _call_wrapper if each.wrapper or each.hookwrapper else self._call_plain
                each.function = partial(isolated, each.plugin_name, each.function)

    @property
    def names(self) -> list[str]:
        manager = self._manager
        return [name for name, plugin in manager.list_name_plugin() if manager.get_hookcallers(plugin)]

    @cached_property
    def points(self) -> Points:
        offered = self._collect("jevk_points", lambda point: (point.subject_type(), point.options_type()))
        return Points(sorted(offered.items(), key=lambda item: (item[1].order, item[0])))

    @cached_property
    def judges(self) -> dict[str, JudgeKind]:
        return self._collect("jevk_judges")

    @cached_property
    def hosts(self) -> dict[str, Host]:
        return self._collect("jevk_hosts")

    @cached_property
    def tools(self) -> dict[type[Event], tuple[str, ...]]:
        """For `Target.tools`: every tool that some point listens to, before and after it runs."""
        wanted: dict[type[Event], tuple[str, ...]] = {}
        for event in (ToolCall, ToolResult):
            listeners = [point for point in self.points.values() if issubclass(event, point.events)]
            patterns = {pattern for point in listeners for pattern in _tool_patterns(point, event)}
            wanted[event] = ("*",) if "*" in patterns else tuple(sorted(patterns))
        return wanted

    def listening(self, event: Event) -> list[PointType]:
        return self._listeners(type(event), event.tool if isinstance(event, ToolEvent) else "")

    def remember(self, event: Event) -> list[str]:
        """The groups in which points want an old event kept."""
        groups = []
        for point in self.points.values():
            with suppress(Exception):
                if group := point.remember(event):
                    groups.append(f"{point.name}/{group}")
        return groups

    def recorded(self, record: Record, kernel: Services, on_error: OnError) -> str:
        results = self._call("jevk_recorded", on_error, record=record, kernel=kernel)
        return " ".join(notice for notice in results if notice and isinstance(notice, str))

    def _find_listeners(self, event: type[Event], tool: str) -> list[PointType]:
        return [
            point
            for point in self.points.values()
            if issubclass(event, point.events)
            and any(fnmatchcase(tool, pattern) for pattern in _tool_patterns(point, event))
        ]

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

    def _collect(self, hook: str, check: Callable[[Any], object] = bool) -> dict[str, Any]:
        """By name. On a clash the built-in wins, so that no plugin replaces a guard unnoticed."""

        def on_error(plugin: str, error: Exception) -> None:
            self.problems.append(f"{plugin} failed in {hook}: {type(error).__name__}: {error}")

        def provider(thing: object) -> str:
            return self._providers.get(id(thing), "a hook wrapper")

        things = [thing for result in reversed(self._call(hook, on_error)) for thing in result]
        by_name: dict[str, Any] = {}
        for thing in sorted(things, key=lambda thing: not provider(thing).startswith("jevk.")):
            try:
                check(thing)
                if by_name.setdefault(thing.name, thing) is not thing:
                    self.problems.append(f"{provider(thing)} offers {thing.name}, a name that is taken")
            except Exception as error:
                on_error(provider(thing), error)
        return by_name

    def _call(self, hook: str, on_error: OnError, **arguments: object) -> list[Any]:
        token = _on_error.set(on_error)
        try:
            return list(getattr(self._manager.hook, hook)(**arguments) or ())
        finally:
            _on_error.reset(token)

    def _call_plain(self, plugin: str, function: Callable[..., Any], *arguments: object) -> object:
        try:
            result = function(*arguments)
            if result is None or isinstance(result, str):
                return result
            things = list(result)
        except Exception as error:
            _on_error.get()(plugin, error)
            return None
        self._providers.update(dict.fromkeys(map(id, things), plugin))
        return things


def _call_wrapper(plugin: str, function: Callable[..., Any], *arguments: object) -> Generator[None, Any, Any]:
    """Run a hook wrapper. If it raises, the hook's result is as if it were not there."""
    try:
        next(steps := function(*arguments))
    except Exception as error:
        _on_error.get()(plugin, error)
        return (yield)
    result = yield
    try:
        steps.send(result)
    except StopIteration as end:
        return result if end.value is None else end.value
    except Exception as error:
        _on_error.get()(plugin, error)
    return result


def _tool_patterns(point: PointType, event: type[Event]) -> tuple[str, ...]:
    return next((patterns for base, patterns in point.tools.items() if issubclass(event, base)), ("*",))
