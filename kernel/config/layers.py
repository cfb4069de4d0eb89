"""Build a site from its layers: defaults, the user's file, the project's, the environment, flags.

The organisation's file comes last, so nothing overrides it. A broken file is reported, and only its
readable rules that tighten a guard are kept.
"""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import structs

from jevk.kernel.config.site import Home, Layer, Owner, Site, organisation_policy, project_config
from jevk.kernel.config.trust import Trust, trust_in
from jevk.kernel.errors import ConfigError, InputError, JevkError
from jevk.kernel.point import Points, PointType
from jevk.kernel.settings import Config, Mode, Options
from jevk.kernel.support.files import stamp
from jevk.kernel.support.validation import convert, read_yaml, tidy

Settings = dict[str, Any]

_ROUTES = frozenset(Options.__struct_fields__) - {"mode"}
_ACTIVE = ("mode", Mode.ACTIVE)


def load_site(
    points: Points, home: Home, workspace: Path, env: Mapping[str, str], mode: Mode | None = None
) -> Site:
    errors: list[ConfigError] = []
    try:
        trust = trust_in(home, workspace)
    except ConfigError as error:
        trust = Trust()
        errors.append(error)
    layers = _layers(points, home, workspace, env.get("JEVK_POLICY", ""), trust)
    errors[:0] = [layer.error for layer in layers if layer.error]
    try:
        mode = mode or (convert(env["JEVK_MODE"], Mode, "JEVK_MODE") if env.get("JEVK_MODE") else None)
    except InputError as error:
        errors.append(ConfigError(error.message, error.suggestion))

    config = convert(_merged(layers, points), Config)
    pinned = _pinned(layers, points)
    options = {}
    for name, point in points.items():
        forced = Mode.ACTIVE if name in pinned else mode
        try:
            options[name] = _options(point, config, forced)
        except InputError as error:  # Each layer is sound, and they contradict each other.
            files = f"{project_config(workspace)} and {home.config}"
            errors.append(ConfigError(f"{files}: points.{name}: {error.message}"))
            rules = {key: value for key, value in config.points[name].items() if key in point.tightened_by}
            options[name] = _options(point, structs.replace(config, points={name: rules}), forced)
    return Site(
        home=home,
        workspace=workspace,
        env=env,
        config=config,
        options=options,
        layers=tuple(layers),
        pinned=pinned,
        allowed={rule.id: rule for rule in trust.allowed},
        errors=tuple(errors),
        refusals=tuple(refusal for layer in layers for refusal in layer.refusals),
    )


def stamps(home: Home, workspace: Path, env: Mapping[str, str]) -> tuple[object, ...]:
    """Changes whenever a file that `load_site` reads does."""
    return tuple(map(stamp, _files(home, workspace, env.get("JEVK_POLICY", ""))))


def read_layer(owner: Owner, path: Path, points: Points, trusted: str = "") -> Layer:
    """One file, with only what its owner may say. `trusted` is the digest that the user has agreed to."""
    try:
        settings, error, unread = _read(path, points), None, frozenset[str]()
    except ConfigError as broken:
        error = broken
        settings, unread = _readable_rules(path, points)
    layer = Layer(owner=owner, path=path, settings=settings, error=error, unread=unread)
    if owner == "user":
        return layer
    proposed = {
        name: options.pop("allow")
        for name, options in settings["points"].items()
        if owner == "project" and "allow" in options and points[name].guard
    }
    refusals = tuple(_remove_forbidden(layer, points))
    digest = _digest(path, proposed) if proposed else ""
    for name, rules in proposed.items() if digest == trusted else ():
        settings["points"][name]["allow"] = rules
    return structs.replace(
        layer, refusals=refusals, proposed=proposed, digest=digest, trusted=bool(digest) and digest == trusted
    )


@lru_cache(maxsize=64)
def _files(home: Home, workspace: Path, policy: str) -> tuple[str, ...]:
    paths = (home.config, home.trust, project_config(workspace), organisation_policy(policy, workspace))
    return tuple(map(str, paths))


def _layers(points: Points, home: Home, workspace: Path, policy: str, trust: Trust) -> list[Layer]:
    files: dict[Owner, Path] = {"user": home.config}
    if (project := project_config(workspace)) != home.config:
        files["project"] = project
    files["organisation"] = organisation = organisation_policy(policy, workspace)
    layers = [
        read_layer(owner, path, points, trust.project)
        for owner, path in files.items()
        if _is_there(path, owner)
    ]
    if policy and not _is_there(organisation, "organisation") and policy != os.devnull:
        error = ConfigError(f"{organisation}: JEVK_POLICY names no file.", "Correct or unset JEVK_POLICY.")
        layers.append(Layer(owner="organisation", path=organisation, settings={"points": {}}, error=error))
    return layers


def _is_there(path: Path, owner: Owner) -> bool:
    """An organisation's file behind a closed folder counts, so that it is reported as unreadable."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, PermissionError) and owner == "organisation"
    return str(path) != os.devnull


def _digest(path: Path, proposed: Settings) -> str:
    """With the rules as they were read, in case the file has changed since."""
    return hashlib.sha256(path.read_bytes() + repr(proposed).encode()).hexdigest()


def _read(path: Path, points: Points) -> Settings:
    """One file, checked, with its keys and point names in their usual spelling."""
    data = read_yaml(path)
    if not isinstance(data, dict | None):
        raise ConfigError(f"{path}: expected `key: value` settings.", "Correct the YAML.")
    try:
        settings: Settings = tidy(data or {}, Config)
        written = settings.get("points", {})
        if isinstance(written, dict):
            settings["points"] = {}
            for name, options in written.items():
                point = points.find(str(name))
                # Of two spellings of one point the last stands, but no rule of the first is lost.
                earlier = settings["points"].get(point.name, {})
                section = {key: earlier[key] for key in point.tightened_by if key in earlier}
                _add(section, _checked(options, point), point.tightened_by)
                settings["points"][point.name] = section
        convert(settings, Config)
    except InputError as error:
        raise ConfigError(f"{path}: {error.message}", error.suggestion or "Correct the value.") from None
    return settings


def _checked(options: Any, point: PointType) -> Settings:
    options = {} if options is None else options if isinstance(options, dict) else {"mode": str(options)}
    where = f"points.{point.name}"
    convert(options, point.options_type(), where)
    tidied: Settings = tidy(options, point.options_type(), where)
    return tidied


def _readable_rules(path: Path, points: Points) -> tuple[Settings, frozenset[str]]:
    """The rules of a broken file that tighten a guard, so that a typo lifts no `deny`.

    With them, the points whose rules may be incomplete.
    """
    kept: Settings = {}
    whole: dict[str, bool] = {}
    with suppress(JevkError, AttributeError, KeyError, TypeError):
        sections = {str(key).lower(): value for key, value in read_yaml(path).items()}["points"]
        for name, options in sections.items():
            with suppress(JevkError, AttributeError):
                point = points.find(str(name))
                for key, entry in _entries(options, point):
                    with suppress(InputError):
                        rules = _checked({key: [entry]}, point)[key]
                        kept.setdefault(point.name, {}).setdefault(key, []).extend(rules)
                before, whole[point.name] = whole.get(point.name, True), False
                _checked(options, point)
                whole[point.name] = before
    return {"points": kept}, frozenset(name for name in points if not whole.get(name))


def _entries(options: Settings, point: PointType) -> Iterator[tuple[str, Any]]:
    for key, value in options.items():
        if (key := str(key).lower()) in point.tightened_by:
            for entry in value if isinstance(value, list) else [value]:
                # A fault in a rule's reason or examples does not cost the rule.
                yield key, entry.get("match") if isinstance(entry, dict) else entry


def _remove_forbidden(layer: Layer, points: Points) -> Iterator[ConfigError]:
    """A cloned file may tune points, but names no judge, URL, key or storage, and only tightens a guard.

    An organisation's file may only tighten.
    """
    of_project, settings = layer.owner == "project", layer.settings
    forbidden = sorted(settings.keys() - {"version", "points", *(() if of_project else ["restricted"])})
    for key in forbidden:
        del settings[key]
    for name, options in settings["points"].items():
        point = points[name]
        tunable = of_project and not point.guard
        for key, value in list(options.items()):
            tightens = key in point.tightened_by or ((key, value) == _ACTIVE and _can_enforce(point))
            if not (tightens or (tunable and key not in _ROUTES)):
                del options[key]
                forbidden.append(f"points.{name}.{key}")
    who = "a project" if of_project else "an organisation's policy"
    for key in forbidden:
        yield ConfigError(f"{layer.path}: {who} may not set {key}.", "Move it to the user's config.yaml.")


def _can_enforce(point: PointType) -> bool:
    return point.guard or bool(point.tightened_by)


def _add(into: Settings, given: Settings, lists: tuple[str, ...]) -> None:
    """The named lists add up. Of other values, the later one stands."""
    for key, value in given.items():
        into[key] = [*into.get(key, ()), *value] if key in lists else value


def _merged(layers: list[Layer], points: Points) -> Settings:
    merged: Settings = {}
    by_point: dict[str, Settings] = {}
    for layer in layers:
        _add(merged, layer.settings, ("restricted",))
        for name, options in layer.settings["points"].items():
            _add(by_point.setdefault(name, {}), options, (*points[name].tightened_by, "allow"))
    return merged | {"points": by_point}


def _pinned(layers: list[Layer], points: Points) -> frozenset[str]:
    """The points that an organisation's file sets anything for. While it is broken, every guard too."""
    named: set[str] = set()
    for layer in layers:
        if layer.owner == "organisation":
            named.update(name for name, options in layer.settings["points"].items() if any(options.values()))
            named.update(name for name, point in points.items() if layer.error and point.guard)
    return frozenset(name for name, point in points.items() if name in named or point.serves in named)


def _options(point: PointType, config: Config, forced: Mode | None) -> Options:
    written = {**point.profiles.get(config.profile, {}), **config.points.get(point.name, {})}
    written["mode"] = forced or written.get("mode") or config.mode or point.starts
    return convert(written, point.options_type())
