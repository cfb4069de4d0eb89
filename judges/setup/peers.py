"""Copy the settings of the projects that jevk replaces, once. No key is copied, and no guard is loosened."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from jevk.judges.transports import address
from jevk.kernel.config.edit import set_option
from jevk.kernel.config.site import Site
from jevk.kernel.errors import ConfigError, InputError, JevkError
from jevk.kernel.point import Points
from jevk.kernel.settings import Config, Mode
from jevk.kernel.support.files import user_folder
from jevk.kernel.support.validation import convert, read_json, read_yaml

_MAX_BYTES = 200_000
_BRIDGE_JUDGE = {  # Their key, our setting, and the factor between the two.
    "provider": ("kind", None),
    "url": ("url", None),
    "model": ("model", None),
    "apiKeyFile": ("key_file", None),
    "timeoutMs": ("timeout", 0.001),
    "maxConcurrent": ("concurrency", None),
    "retries": ("retries", None),
}
_BRIDGE_SHISA = {
    "shisaBackend": "backend",
    "shisaTopLogprobs": "top_logprobs",
    "shisaMaxPromptTokens": "max_prompt_tokens",
    **{f"shisa{kind.title()}Temperature": f"{kind}_temperature" for kind in ("noul", "choice", "score")},
}
_BRIDGE_SWITCHES = {
    "autoVerify": "turn.completion",
    "autoReview": "turn.review",
    "autoScreen": "tool.injection",
    "autoCompaction": "context.compaction",
}


class Change(Struct, frozen=True):
    theirs: tuple[str, ...]  # The peer's keys that it comes from.
    keys: tuple[str, ...]
    value: Any


class PeerConfig(Struct, frozen=True):
    path: Path
    changes: list[Change]
    left_out: list[str]  # Names only: a value may be a key.
    problem: str = ""

    def apply(self, site: Site, points: Points) -> None:
        for change in self.changes:
            set_option(site.home.config, change.keys, change.value, points)


def peer_configs(site: Site, points: Points) -> Iterator[PeerConfig]:
    """Only the user's own files. A project's file comes with a clone, so it is never read."""
    dot_config = user_folder(site.env) / ".config"
    xdg = Path(site.env.get("XDG_CONFIG_HOME") or dot_config)
    readers: dict[Path, Callable[[dict[str, Any]], Iterator[Change]]] = {
        Path(site.env.get("OPEN_JEV_BRIDGE_CONFIG") or xdg / "open-jev-bridge/config.json"): _bridge,
        dot_config / "jev-judge/kernel.json": _jev_judge,
        Path(site.env.get("JEV_MCP_CONFIG") or dot_config / "jev-mcp/config.yaml"): _jev_mcp,
    }
    for path, reader in readers.items():
        if os.path.lexists(path):
            try:
                settings = _read(path)
            except ConfigError as error:
                yield PeerConfig(path, [], [], error.message)
                continue
            changes = [change for change in reader(settings) if _is_wanted(change, site, points)]
            used = {key for change in changes for key in change.theirs}
            yield PeerConfig(path, changes, [key for key in settings if key not in used])


def _read(path: Path) -> dict[str, Any]:
    """With one level of sections flattened, as `section.key`."""
    try:
        if path.suffix == ".json":
            with path.open("rb") as file:
                data = read_json(file.read(_MAX_BYTES))
        else:
            data = read_yaml(path) or {}
    except (OSError, InputError) as error:
        raise ConfigError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if not isinstance(data, dict):
        raise ConfigError(f"{path}: expected a map of settings.")
    flat: dict[str, Any] = {}
    for key, value in data.items():
        flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {str(key): value}
    return flat


def _is_wanted(change: Change, site: Site, points: Points) -> bool:
    """Is it valid here, new to the user's config, and no weaker for a guard?"""
    nested = change.value
    for key in reversed(change.keys):
        nested = {key: nested}
    try:
        convert(nested, Config)
        match change.keys:
            case ("judges", name):
                address.check(change.value["url"])
                return name not in site.config.judges
            case ("points", name, option):
                point = points.find(name)
                convert({option: change.value}, point.options_type())
                is_new = option not in site.config.points.get(point.name, {})
                return is_new and not (point.guard and change.value != Mode.ACTIVE)
            case (key, *_):
                return bool(getattr(site.config, key) == getattr(Config(), key))
    except JevkError:
        pass
    return False


def _bridge(settings: dict[str, Any]) -> Iterator[Change]:
    judge: dict[str, Any] = {"kind": "generic", "url": "http://127.0.0.1:8009", "model": "kev-latest"}
    theirs = [key for key in _BRIDGE_JUDGE if settings.get(key) not in (None, "")]
    for key in theirs:
        ours, factor = _BRIDGE_JUDGE[key]
        judge[ours] = settings[key] * factor if factor and isinstance(settings[key], int) else settings[key]
    if judge["kind"] == "shisa" and (shisa := [key for key in _BRIDGE_SHISA if key in settings]):
        judge["options"] = {_BRIDGE_SHISA[key]: settings[key] for key in shisa}
        theirs += shisa
    if theirs and (settings.get("allowRemote") is True or address.is_loopback(str(judge["url"]))):
        yield Change((*theirs, "allowRemote"), ("judges", "bridge"), judge)
    if settings.get("shadow") is True:
        yield Change(("shadow",), ("points", "turn.completion", "mode"), "shadow")
    for key, point in _BRIDGE_SWITCHES.items():
        if settings.get(key) is False:
            yield Change((key,), ("points", point, "mode"), "off")
    if percent := settings.get("compactAtPercent"):
        yield Change(("compactAtPercent",), ("points", "context.compaction", "at_percent"), percent)


def _jev_judge(settings: dict[str, Any]) -> Iterator[Change]:
    """Its `modes.default` is left out: here that would also set the guards."""
    for key, value in settings.items():
        if key.startswith("modes.") and key != "modes.default":
            yield Change((key,), ("points", key.removeprefix("modes."), "mode"), value)
    if isinstance(milliseconds := settings.get("timeoutMs"), int):
        yield Change(("timeoutMs",), ("deadlines", "hook"), milliseconds / 1000)


def _jev_mcp(settings: dict[str, Any]) -> Iterator[Change]:
    """Its judge comes from variables, which jevk reads as they are."""
    if profile := settings.get("profile"):
        yield Change(("profile",), ("profile",), profile)
