"""Which judges a site has, and in which order: from the environment, the config and the provider record."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from msgspec import Struct

from jevk.judges.keys import read_private
from jevk.judges.profiles import EMBEDDED, with_defaults
from jevk.judges.transports.address import is_loopback, origin
from jevk.kernel.config.site import Site
from jevk.kernel.errors import ConfigError, JevkError
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.validation import convert, read_json

FIRST = "system-one"  # The name of the judge that SYSTEM_ONE_URL gives.

Env = Mapping[str, str]


class JudgeSource(Struct, frozen=True):
    """A judge as the user described it."""

    origin: str  # The file or variable, for errors and for doctor.
    settings: JudgeSettings = JudgeSettings()
    env: Env = {}  # For this judge alone: a key that was written inline.
    problem: JevkError | None = None


class _Record(Struct, frozen=True, rename="camel"):
    """The provider record of the typesafe-ai-jev-skill."""

    base_url: str
    model: str
    protocol: Literal["systemone", "chat"] = "systemone"
    endpoint_path: str = ""
    system_one_path: str = ""
    api_key_env: str = ""
    api_key: str = ""
    auth_header: str = "Authorization"
    auth_scheme: str = "Bearer"
    extra_headers: dict[str, str] = {}
    timeout_seconds: float = 30.0


def sources(site: Site) -> tuple[dict[str, JudgeSource], list[str]]:
    """Every judge by name, and the default tiers."""
    env, config = site.env, site.config
    configured = {
        name: JudgeSource(str(site.home.config), with_defaults(each)) for name, each in config.judges.items()
    }
    readers: dict[str, tuple[str, Callable[[Env], JudgeSource | None]]] = {
        FIRST: ("SYSTEM_ONE_*", _system_one),
        "provider": (record_path(env), _provider),
        "jev": ("TYPESAFE_*", _typesafe),
        "openrouter": ("OPENROUTER_API_KEY", _openrouter),
    }
    found: dict[str, JudgeSource] = {}
    for name, (place, read) in readers.items():
        try:
            if source := read(env):
                found[name] = JudgeSource(place, with_defaults(source.settings), source.env)
        except JevkError as error:
            found[name] = JudgeSource(place, problem=error)
    served = [name for name, source in configured.items() if source.settings.kind != EMBEDDED]
    embedded = [name for name in configured if name not in served] or [EMBEDDED]
    # A key in the environment never becomes the fallback of a judge that the user chose.
    chosen = served if served or FIRST in found else list(found)[:1]
    tiers = [*chosen, *embedded] if config.tiers is None else list(config.tiers)
    if FIRST in found:
        configured.pop(FIRST, None)
        tiers.insert(0, FIRST)
    built_in = {EMBEDDED: JudgeSource("built in", JudgeSettings(kind=EMBEDDED))}
    return found | built_in | configured, list(dict.fromkeys(tiers))


def record_path(env: Env) -> str:
    return env.get("JEV_SKILL_CONFIG") or f"{env.get('HOME', '~')}/.config/typesafe-ai-jev-skill.json"


def _system_one(env: Env) -> JudgeSource | None:
    url, kind = _value(env, "SYSTEM_ONE_URL"), _value(env, "SYSTEM_ONE_PROVIDER").lower() or "generic"
    if not url and kind == "generic":
        return None
    options: dict[str, Any] = {}
    if kind == "shisa":
        numbers = (
            "top_logprobs",
            "max_prompt_tokens",
            *(f"{t}_temperature" for t in ("noul", "choice", "score")),
        )
        given = {name: _number(env, f"SYSTEM_ONE_SHISA_{name.upper()}") for name in numbers}
        options = {name: int(n) if n.is_integer() else n for name, n in given.items() if n is not None}
        options["backend"] = _value(env, "SYSTEM_ONE_SHISA_BACKEND") or "vllm"
    source = _source(
        kind=kind,
        url=url,
        model=_value(env, "SYSTEM_ONE_MODEL"),
        key_env=_first_set(env, "SYSTEM_ONE_API_KEY"),
        key_file=_value(env, "SYSTEM_ONE_API_KEY_FILE"),
        timeout=_number(env, "SYSTEM_ONE_TIMEOUT_MS", 0.001),
        options=options,
    )
    url = with_defaults(source.settings).url
    if _value(env, "SYSTEM_ONE_ALLOW_REMOTE").lower() in ("0", "false", "no", "off") and not is_loopback(url):
        raise ConfigError(
            "Its URL is not on loopback, and SYSTEM_ONE_ALLOW_REMOTE forbids that.", "Set it to 1."
        )
    return source


def _typesafe(env: Env) -> JudgeSource | None:
    key_env, url = _first_set(env, "TYPESAFE_API_KEY", "JEV_API_KEY"), _value(env, "TYPESAFE_BASE_URL")
    if not key_env and not is_loopback(url):
        return None
    allowed = _value(env, "TYPESAFE_ALLOWED_HOSTS").lower().replace(",", " ").split()
    if allowed and url and urlsplit(origin(url)).hostname not in (*allowed, "api.typesafe.ai"):
        raise ConfigError("TYPESAFE_BASE_URL is not on a host in TYPESAFE_ALLOWED_HOSTS.", "Correct either.")
    return _source(
        kind="jev",
        url=url,
        model=_value(env, _first_set(env, "TYPESAFE_MODEL", "TYPESAFE_DEFAULT_MODEL")),
        key_env=key_env,
        timeout=_number(env, "TYPESAFE_TIMEOUT_SECONDS") or _number(env, "JEV_TIMEOUT_MS", 0.001),
    )


def _openrouter(env: Env) -> JudgeSource | None:
    return _source(kind="openrouter") if _value(env, "OPENROUTER_API_KEY") else None


def _provider(env: Env) -> JudgeSource | None:
    path = Path(record_path(env)).expanduser().absolute()
    if not env.get("JEV_SKILL_CONFIG") and not os.path.lexists(path):
        return None
    record = convert(read_json(read_private(path)), _Record)
    source = _source(
        kind="prompted" if record.protocol == "chat" else "generic",
        url=record.base_url,
        model=record.model,
        key_env=record.api_key_env or ("apiKey" if record.api_key else ""),
        timeout=record.timeout_seconds,
        options={
            "path": record.endpoint_path or record.system_one_path,
            "auth_header": record.auth_header,
            "auth_scheme": record.auth_scheme,
            "headers": record.extra_headers,
        },
    )
    return JudgeSource("", source.settings, {"apiKey": record.api_key})


def _source(**fields: Any) -> JudgeSource:
    return JudgeSource(
        "", convert({name: value for name, value in fields.items() if value is not None}, JudgeSettings)
    )


def _value(env: Env, name: str) -> str:
    return env.get(name, "").strip()


def _first_set(env: Env, *names: str) -> str:
    return next((name for name in names if _value(env, name)), "")


def _number(env: Env, name: str, unit: float = 1) -> float | None:
    try:
        return float(text) * unit if (text := _value(env, name)) else None
    except ValueError:
        raise ConfigError(f"{name} is not a number.", "Correct or unset it.") from None
