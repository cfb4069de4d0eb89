"""Build a site from its layers: defaults, the user's file, the project's, the environment, flags.

A layer that is broken is left out and reported, so the guards still run on the others.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import structs

from jevk.kernel.config.site import Home, Site, project_config
from jevk.kernel.errors import ConfigError, InputError, JevkError
from jevk.kernel.point import Points, PointType
from jevk.kernel.settings import Config, Mode, Options
from jevk.kernel.support.validation import convert, read_yaml, tidy

Layer = dict[str, Any]

_ROUTES = frozenset(Options.__struct_fields__) - {"mode"}


def load_site(
    points: Points, home: Home, workspace: Path, env: Mapping[str, str], mode: Mode | None = None
) -> Site:
    errors: list[ConfigError] = []
    refusals: list[ConfigError] = []

    def layer(path: Path) -> Layer:
        try:
            return _read(path, points) if os.path.lexists(path) else {}
        except ConfigError as error:
            errors.append(error)
            return _tightenings(path, points)

    settings = layer(home.config)
    project = project_config(workspace)
    for key in _add_project(settings, layer(project) if project != home.config else {}, points):
        refusals.append(ConfigError(f"{project}: a project may not set {key}.", f"Move it to {home.config}."))
    try:
        mode = mode or (convert(env["JEVK_MODE"], Mode, "JEVK_MODE") if env.get("JEVK_MODE") else None)
    except InputError as error:
        errors.append(ConfigError(error.message, error.suggestion))
    config = convert(settings, Config)
    options = {}
    for name, point in points.items():
        try:
            options[name] = _options(point, config, mode)
        except InputError as error:  # Each layer is sound, and they contradict each other.
            errors.append(ConfigError(f"{project} and {home.config}: points.{name}: {error.message}"))
            options[name] = _options(point, structs.replace(config, points={}), mode)
    return Site(
        home=home,
        workspace=workspace,
        env=env,
        config=config,
        options=options,
        errors=tuple(errors),
        refusals=tuple(refusals),
    )


def _read(path: Path, points: Points) -> Layer:
    """One file, checked, with its keys and point names in their usual spelling."""
    data = read_yaml(path)
    if not isinstance(data, dict | None):
        raise ConfigError(f"{path}: expected `key: value` settings.", "Correct the YAML.")
    try:
        layer: Layer = tidy(data or {}, Config)
        written = layer.get("points", {})
        if isinstance(written, dict):
            layer["points"] = {}
            for name, options in written.items():
                point = points.find(str(name))
                options = {} if options is None else options
                options = options if isinstance(options, dict) else {"mode": str(options)}
                where = f"points.{point.name}"
                convert(options, point.options_type(), where)
                layer["points"][point.name] = tidy(options, point.options_type(), where)
        convert(layer, Config)
    except InputError as error:
        raise ConfigError(f"{path}: {error.message}", error.suggestion or "Correct the value.") from None
    return layer


def _tightenings(path: Path, points: Points) -> Layer:
    """The readable parts of a broken file that tighten a guard, so that a typo lifts no `deny`."""
    kept: Layer = {}
    with suppress(JevkError, AttributeError, KeyError, TypeError):
        for name, options in read_yaml(path)["points"].items():
            with suppress(JevkError, AttributeError):
                point = points.find(str(name))
                given = {key: value for key, value in options.items() if key in point.tightened_by}
                convert(given, point.options_type())
                kept[point.name] = tidy(given, point.options_type())
    return {"points": kept}


def _add_project(settings: Layer, project: Layer, points: Points) -> Iterator[str]:
    """Merge what a cloned file may say, and yield the keys that it may not.

    It tunes points. It names no judge, URL, key or storage, and only ever tightens a guard.
    """
    yield from project.keys() - {"version", "points"}
    for name, options in project.get("points", {}).items():
        point, mine = points[name], settings.setdefault("points", {}).setdefault(name, {})
        for key, value in options.items():
            if key in point.tightened_by:
                mine[key] = [*mine.get(key, []), *value]
            elif key in _ROUTES or (point.guard and (key, value) != ("mode", Mode.ACTIVE)):
                yield f"points.{name}.{key}"
            else:
                mine[key] = value


def _options(point: PointType, config: Config, forced: Mode | None) -> Options:
    written = {**point.profiles.get(config.profile, {}), **config.points.get(point.name, {})}
    written["mode"] = forced or written.get("mode") or config.mode or point.starts
    return convert(written, point.options_type())
