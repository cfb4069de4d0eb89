"""What `jevk setup` changes: a judge in the config, its key, and one workspace's consent."""

import re
import time
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct, structs

from jevk.judges import keys
from jevk.judges.middleware.consent import Enrolment, Scope, changing, enrolments
from jevk.judges.profiles import EMBEDDED, completed
from jevk.judges.registry import Failing, Seat, SiteJudges
from jevk.judges.sources import FIRST
from jevk.judges.transports.address import origin
from jevk.kernel.config.edit import set_option
from jevk.kernel.config.site import Site
from jevk.kernel.errors import ConfigError, InputError
from jevk.kernel.judge import JudgeKind
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.files import write_atomically

KeyStore = Literal["auto", "keyring", "file"]

_NO_KEY = {"key_env": "", "key_file": "", "keyring": False}


class Wish(Struct, frozen=True, kw_only=True):
    name: str = ""  # Of the judge to choose. Empty: keep the present ones.
    fields: dict[str, Any] = {}  # Its settings. Empty: it exists already.
    key: str = ""
    store: KeyStore = "auto"
    scope: Scope | None = None
    days: int = 30


class Plan:
    """Making one checks everything and writes nothing."""

    def __init__(self, site: Site, kinds: Mapping[str, JudgeKind], wish: Wish) -> None:
        self._site, self._wish = site, wish
        self._old = site.config.judges.get(wish.name)
        self._new = self._settings() if wish.fields else None
        judges = site.config.judges | ({wish.name: self._new} if self._new else {})
        self.registry = SiteJudges(
            structs.replace(site, config=structs.replace(site.config, judges=judges)), kinds
        )
        self.seat = self.registry.seat(wish.name) if wish.name else None
        if self.seat and isinstance(self.seat.bare, Failing):
            raise ConfigError(self.seat.bare.message, self.seat.bare.suggestion)
        if self.seat and not wish.key:
            self.seat.key(site.env)
        self.remote = [seat for seat in self._seats() if seat.for_calls.traits.remote]
        self.enrolment = self._enrolment()

    def apply(self) -> None:
        config, name = self._site.home.config, self._wish.name
        if self._new:
            settings = structs.replace(self._new, **self._keep_key(self._new))
            before, after = structs.asdict(self._old or JudgeSettings(kind="")), structs.asdict(settings)
            changes = {field: value for field, value in after.items() if value != before[field]}
            if self._old:  # One by one, so that comments inside its section stay.
                for field, value in changes.items():
                    set_option(config, ("judges", name, field), value)
            else:
                set_option(config, ("judges", name), changes)
        if (tiers := self._tiers()) != self.registry.tiers:
            set_option(config, ("tiers",), [each for each in tiers if each != FIRST])
        if self.enrolment:
            with changing(self._site.home) as workspaces:
                workspaces[str(self._site.workspace.resolve())] = self.enrolment

    def _settings(self) -> JudgeSettings:
        wish, old = self._wish, self._old or JudgeSettings()
        if not re.fullmatch(r"\w[\w.-]{0,39}", wish.name):
            raise InputError("A judge's name is up to 40 letters, digits, dots and dashes.", "Change --name.")
        new = structs.replace(old, **wish.fields)
        moved = origin(completed(new).url) != origin(completed(old).url)
        if (
            moved or wish.key or "key_env" in wish.fields
        ):  # A key stays with the address that it was given for.
            return structs.replace(old, **_NO_KEY | wish.fields)
        return new

    def _seats(self) -> list[Seat]:
        """The one that was chosen, if it is remote; else every tier."""
        if self.seat and self.seat.for_calls.traits.remote:
            return [self.seat]
        return [self.registry.seat(name) for name in self.registry.tiers]

    def _enrolment(self) -> Enrolment | None:
        scope = self._wish.scope
        enrolments(self._site.home)  # A damaged file is reported before anything else is written.
        if scope is Scope.LOCAL or (scope is None and self.seat and not self.seat.for_calls.traits.remote):
            return Enrolment(Scope.LOCAL)
        if scope is None:
            return None
        if not self.remote:
            raise InputError(f"The scope {scope} is about a remote judge, and there is none.", "Add --judge.")
        if scope is Scope.HYBRID and not any(map(self._serves_locally, self.registry.tiers)):
            raise InputError(
                "The scope hybrid needs a local server to take the restricted text.",
                "Add one first, as with `jevk setup --judge ollama`, or choose internal.",
            )
        destinations = tuple(dict.fromkeys(seat.destination for seat in self.remote))
        return Enrolment(scope, destinations, time.time() + self._wish.days * 86_400)

    def _serves_locally(self, name: str) -> bool:
        seat = self.registry.seat(name)
        unusable = isinstance(seat.bare, Failing) or seat.source.settings.kind == EMBEDDED
        return not unusable and not seat.for_calls.traits.remote

    def _tiers(self) -> list[str]:
        """The chosen judge leads, and the embedded one stays last. In a hybrid, local comes second."""
        tiers, name = self.registry.tiers, self._wish.name
        leading = [seat.for_calls.traits.name for seat in self.remote if self._wish.scope is Scope.HYBRID]
        if self.seat and self.seat.source.settings.kind == EMBEDDED:
            return list(dict.fromkeys([*tiers, name]))
        return list(
            dict.fromkeys(
                [*(each for each in tiers if each == FIRST), *leading, *filter(None, [name]), *tiers]
            )
        )

    def _keep_key(self, settings: JudgeSettings) -> dict[str, Any]:
        wish, site = self._wish, self._site
        if not wish.key:
            return {}
        # JEVK_HOME promises one folder for everything, so the keyring is then used only when asked for.
        use_keyring = wish.store == "keyring" or (wish.store == "auto" and not site.env.get("JEVK_HOME"))
        if use_keyring and keys.keep_in_keyring(completed(settings).url, wish.key):
            return {"keyring": True}
        if wish.store == "keyring":
            raise ConfigError("This system has no keyring that jevk can use.", "Use --key-store file.")
        path = site.home.settings / "keys" / wish.name
        write_atomically(path, wish.key.encode())
        return {"key_file": str(path)}
