"""The built-in kinds of judge, read from `profiles.toml`."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from msgspec import Struct, structs

from jevk.judges.transports.address import origin
from jevk.kernel.config.site import Site
from jevk.kernel.judge import Judge
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.tables import load_table

EMBEDDED = "embedded"


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    protocol: str  # A module in `transports`, with a `build`.
    settings: dict[str, Any]
    aliases: tuple[str, ...] = ()
    forwards: tuple[str, ...] = ()  # Endings of model names that a local server passes on to a hosted one.
    other_key_env: tuple[str, ...] = ()  # Further variables that often hold its key.

    def key_variable(self, env: Mapping[str, str]) -> str:
        """The first of its usual variables that is set."""
        return next(
            (name for name in (self.settings.get("key_env", ""), *self.other_key_env) if env.get(name)), ""
        )

    def build(self, name: str, settings: JudgeSettings, site: Site) -> Judge:
        protocol = import_module(f"{__package__}.transports.{self.protocol.replace('-', '_')}")
        judge: Judge = protocol.build(name, settings, site)
        return judge


@cache
def profiles() -> dict[str, Profile]:
    """The profiles by name and by alias."""
    rows = load_table(__file__, "profiles.toml", dict[str, Profile])
    return {kind: row for name, row in rows.items() for kind in (name, *row.aliases)}


def with_defaults(settings: JudgeSettings) -> JudgeSettings:
    """Fill the empty settings from the profile of their kind."""
    settings = structs.replace(settings, kind=settings.kind.strip().lower(), url=settings.url.strip())
    if settings.kind not in profiles():
        return settings
    defaults = profiles()[settings.kind].settings
    missing = {field: value for field, value in defaults.items() if getattr(settings, field) in (None, "")}
    elsewhere = settings.url and origin(settings.url) != origin(defaults.get("url", ""))
    if elsewhere or settings.key_file or settings.keyring:
        missing.pop("key_env", None)  # A provider's usual key goes to that provider only.
    if settings.model.endswith(profiles()[settings.kind].forwards):
        missing["remote"] = True
    return structs.replace(settings, **missing, options=defaults.get("options", {}) | settings.options)
