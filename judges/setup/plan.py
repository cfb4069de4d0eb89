"""What `jevk setup` changes: a judge in the config, its key, and one workspace's consent."""

import re
import time
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct, structs

from jevk.judges import keys
from jevk.judges.middleware.consent import Enrolment, Scope, edit_enrolments, enrolments
from jevk.judges.profiles import EMBEDDED, profiles, with_defaults
from jevk.judges.registry import JudgeEntry, SiteJudges
from jevk.judges.sources import FIRST
from jevk.judges.transports.address import origin
from jevk.judges.transports.agent import AgentJudge
from jevk.kernel.config.edit import set_option
from jevk.kernel.config.site import Site
from jevk.kernel.errors import ConfigError, InputError, nearest
from jevk.kernel.judge import JudgeKind
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.files import write_atomically

KeyStore = Literal["auto", "keyring", "file"]

MAX_DAYS = 365
_NO_KEY = {"key_env": "", "key_file": "", "keyring": False}


class SetupRequest(Struct, frozen=True, kw_only=True):
    name: str = ""  # Of the judge to choose. Empty: keep the present ones.
    fields: dict[str, Any] = {}  # Its settings. Empty: it exists already.
    key: str = ""
    store: KeyStore = "auto"
    scope: Scope | None = None
    days: int = 30

    def with_scope(self, scope: Scope) -> "SetupRequest":
        return structs.replace(self, scope=scope)


def with_judge(
    registry: SiteJudges,
    kinds: Mapping[str, JudgeKind],
    request: SetupRequest,
    judge: str,
    name: str,
    fields: dict[str, Any],
    key: str,
) -> SetupRequest:
    """`judge` is a kind, or the name of a judge that is set up."""
    site = registry.site
    judge = judge if judge in registry.sources else judge.strip().lower()
    if judge in registry.sources and not (name or fields or key):
        return structs.replace(request, name=judge)
    if key and "key_env" in fields:
        raise InputError("The key is given twice.", "Use --key-stdin or --key-env.")
    if judge in site.config.judges and not name:
        fields = fields | {"kind": site.config.judges[judge].kind}
    elif judge in kinds:
        fields = fields | {"kind": judge}
        row = profiles().get(judge)
        if (
            row
            and not key
            and "url" not in fields
            and (variable := row.key_variable(site.env)) in row.other_key_env
        ):
            fields = {"key_env": variable} | fields
    else:
        raise InputError(f"Unknown kind of judge {judge[:40]!r}.", nearest(judge, kinds))
    return structs.replace(request, name=name or judge, fields=fields, key=key)


def usual_scope(registry: SiteJudges, judge: str) -> Scope:
    """The scope to suggest. For a remote judge in use it is the present one, so Enter changes nothing."""
    enrolment = registry.consent.enrolment()
    in_use = judge in registry.tiers and registry.entry(judge).traits.remote
    if enrolment and in_use and (enrolment.destinations or enrolment.scope is Scope.LOCAL):
        return enrolment.scope
    return Scope.CALLS


class SetupPlan:
    """The constructor checks the request and writes nothing. `apply` writes."""

    def __init__(self, site: Site, kinds: Mapping[str, JudgeKind], request: SetupRequest) -> None:
        self._site, self._request = site, request
        self._old = site.config.judges.get(request.name)
        self._new = self._settings() if request.fields else None
        judges = site.config.judges | ({request.name: self._new} if self._new else {})
        self.registry = SiteJudges(
            structs.replace(site, config=structs.replace(site.config, judges=judges)), kinds
        )
        self.entry = self.registry.entry(request.name) if request.name else None
        if self.entry and self.entry.error:
            raise self.entry.error
        if self.entry and isinstance(self.entry.unwrapped, AgentJudge):
            self.entry.unwrapped.path()
            if request.key:
                raise InputError(f"The {request.name} judge takes no key.", "Leave it out.")
        if self.entry and not request.key:
            self.entry.key(site.env)
        self.remote = [entry for entry in self._entries() if entry.traits.remote]
        self.enrolment = self._enrolment()

    def apply(self) -> None:
        config, name = self._site.home.config, self._request.name
        if self._new:
            settings = structs.replace(self._new, **self._store_key(self._new))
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
            with edit_enrolments(self._site.home) as workspaces:
                workspaces[str(self._site.workspace.resolve())] = self.enrolment

    def _settings(self) -> JudgeSettings:
        request, old = self._request, self._old or JudgeSettings()
        if not re.fullmatch(r"\w[\w.-]{0,39}", request.name):
            raise InputError("A judge's name is up to 40 letters, digits, dots and dashes.", "Change --name.")
        new = structs.replace(old, **request.fields)
        moved = origin(with_defaults(new).url) != origin(with_defaults(old).url)
        # A key stays with the address that it was given for.
        if moved or request.key or "key_env" in request.fields:
            return structs.replace(old, **_NO_KEY | request.fields)
        return new

    def _entries(self) -> list[JudgeEntry]:
        """The chosen judge if it is remote. Otherwise, every tier."""
        if self.entry and self.entry.traits.remote:
            return [self.entry]
        return [self.registry.entry(name) for name in self.registry.tiers]

    def _enrolment(self) -> Enrolment | None:
        scope = self._request.scope
        enrolments(self._site.home)  # A damaged file is reported before anything else is written.
        if scope is Scope.LOCAL or (scope is None and self.entry and not self.entry.traits.remote):
            return Enrolment(Scope.LOCAL)
        if scope is None:
            return None
        if not self.remote:
            raise InputError(f"The scope {scope} is about a remote judge, and there is none.", "Add --judge.")
        if scope is Scope.CALLS:
            return Enrolment(scope)
        if scope is Scope.HYBRID and not any(map(self._serves_locally, self.registry.tiers)):
            raise InputError(
                "The scope hybrid needs a local server to take the restricted text.",
                "Add one first, as with `jevk setup --judge ollama`, or choose internal.",
            )
        destinations = tuple(dict.fromkeys(entry.destination for entry in self.remote))
        return Enrolment(scope, destinations, time.time() + self._request.days * 86_400)

    def _serves_locally(self, name: str) -> bool:
        entry = self.registry.entry(name)
        unusable = entry.error or entry.source.settings.kind == EMBEDDED
        return not unusable and not entry.traits.remote

    def _tiers(self) -> list[str]:
        """The chosen judge is first and the embedded one last. In a hybrid, the remote judge leads."""
        tiers, name = self.registry.tiers, self._request.name
        leading = [entry.traits.name for entry in self.remote if self._request.scope is Scope.HYBRID]
        if self.entry and self.entry.source.settings.kind == EMBEDDED:
            return list(dict.fromkeys([*tiers, name]))
        return list(
            dict.fromkeys(
                [*(each for each in tiers if each == FIRST), *leading, *filter(None, [name]), *tiers]
            )
        )

    def _store_key(self, settings: JudgeSettings) -> dict[str, Any]:
        request, site = self._request, self._site
        if not request.key:
            return {}
        # JEVK_HOME promises one folder for everything, so the keyring is then used only when asked for.
        use_keyring = request.store == "keyring" or (
            request.store == "auto" and not site.env.get("JEVK_HOME")
        )
        if use_keyring and keys.store_in_keyring(with_defaults(settings).url, request.key):
            return {"keyring": True}
        if request.store == "keyring":
            raise ConfigError("This system has no keyring that jevk can use.", "Use --key-store file.")
        path = site.home.settings / "keys" / request.name
        write_atomically(path, request.key.encode())
        return {"key_file": str(path)}
