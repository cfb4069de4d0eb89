"""Consent: what each workspace may send off this machine, to whom, and until when."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, IntEnum, StrEnum, auto
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from jevk.judges.middleware.wrapper import JudgeWrapper
from jevk.kernel.config.site import Home, Site
from jevk.kernel.errors import ConfigError, NoConsent
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.questions import Ask, Reply
from jevk.kernel.support.files import stamp, write_atomically
from jevk.kernel.support.locks import locked
from jevk.kernel.support.secrets import find_secrets, is_named_secret

# Files whose whole content is credentials, and the usual markings of confidential documents.
_RESTRICTED = (
    r"(?<![\w.)\]])\.(?:env(?!\w|\.(?:example|sample|template))|netrc|npmrc|pypirc|pgpass|git-credentials)\b"
    r"|\.(?:ssh|aws|kube|gnupg)/|\bid_(?:rsa|ecdsa|ed25519)\b|\w\.(?:pem|p12|pfx|jks|tfvars|tfstate)\b"
    r"|\b(?:secrets?|credentials)\.(?:json|ya?ml|toml)\b|\bCONFIDENTIAL\b"
)


class Purpose(Enum):
    HOOK = auto()
    CALL = auto()
    PING = auto()


class TextClass(IntEnum):
    PUBLIC = 1
    INTERNAL = 2
    RESTRICTED = 3


class Scope(StrEnum):
    LOCAL = "local"
    CALLS = "calls"
    PUBLIC = "public"
    INTERNAL = "internal"
    HYBRID = "hybrid"
    EVERYTHING = "everything"


MEANINGS = {
    Scope.LOCAL: "nothing leaves this machine",
    Scope.CALLS: "only what you or your agent ask it, unless restricted; hooks send nothing",
    Scope.PUBLIC: "only text marked as public may leave",
    Scope.INTERNAL: "prompts, commands, code and output may leave, unless restricted",
    Scope.HYBRID: "as internal, and a local judge takes the restricted text",
    Scope.EVERYTHING: "restricted text may leave too, with secrets redacted",
}
_HIGHEST_CLASS = {
    Scope.CALLS: TextClass.INTERNAL,
    Scope.PUBLIC: TextClass.PUBLIC,
    Scope.INTERNAL: TextClass.INTERNAL,
    Scope.HYBRID: TextClass.INTERNAL,
}


class Enrolment(Struct, frozen=True, forbid_unknown_fields=True):
    scope: Scope
    destinations: tuple[str, ...] = ()  # Where hook content may go.
    expires: float = 0.0  # When hooks lose that permission. The scope's limits still apply afterwards.

    def __str__(self) -> str:
        if self.scope is Scope.LOCAL:
            return "local only"
        if self.scope is Scope.CALLS:
            return "calls only; hooks send nothing off this machine"
        if not self.destinations:
            return f"{self.scope} for calls, from a folder above; hooks send nothing off this machine"
        day = time.strftime("%Y-%m-%d", time.localtime(self.expires))
        until = "until" if self.expires > time.time() else "expired on"
        return f"{self.scope}, to {', '.join(self.destinations)}, {until} {day}"


class _File(Struct, frozen=True):
    version: Literal[1]
    workspaces: dict[str, Enrolment]


def consent_file(home: Home) -> Path:
    return home.settings / "consent.json"


def enrolments(home: Home) -> dict[str, Enrolment]:
    try:
        return msgspec.json.decode(consent_file(home).read_bytes().decode("utf-8-sig"), type=_File).workspaces
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, msgspec.DecodeError):
        raise ConfigError(
            f"{consent_file(home)} cannot be read, so nothing goes to a remote judge.",
            "Delete it, and run `jevk setup` again in each workspace.",
        ) from None


@contextmanager
def edit_enrolments(home: Home) -> Iterator[dict[str, Enrolment]]:
    """Yield the enrolments by folder, under a lock, and then write them back."""
    with locked(home.settings / ".consent.lock"):
        workspaces = enrolments(home)
        yield workspaces
        write_atomically(consent_file(home), msgspec.json.format(msgspec.json.encode(_File(1, workspaces))))


class Consent:
    """One workspace's enrolment, read again whenever the file changes."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._path = str(consent_file(site.home))
        self._known: tuple[object, Enrolment | None] = (None, None)

    def enrolment(self) -> Enrolment | None:
        if (now := stamp(self._path)) != self._known[0]:
            self._known = (now, _nearest(enrolments(self._site.home), self._site.workspace.resolve()))
        return self._known[1]

    def has_destination(self, destination: str) -> bool:
        """Did the user ever choose this destination for this workspace's hooks?"""
        try:
            enrolment = self.enrolment()
        except ConfigError:
            return False
        return enrolment is not None and destination in enrolment.destinations

    def check(self, ask: Ask, destination: str, purpose: Purpose) -> None:
        if self._site.errors:  # The layer that was left out may have restricted this text.
            error = self._site.errors[0]
            raise NoConsent(f"Nothing is sent while the config is broken. {error.message}", error.suggestion)
        try:
            enrolment = self.enrolment()
        except ConfigError as error:
            raise NoConsent(error.message, error.suggestion) from None
        if purpose is Purpose.HOOK and not (
            enrolment and self.has_destination(destination) and time.time() < enrolment.expires
        ):
            raise _refusal(f"This workspace has no current consent for hooks to reach {destination}.")
        if enrolment and enrolment.scope is Scope.LOCAL:
            raise _refusal(f"This workspace is local only, and {destination} is remote.")
        if (
            enrolment
            and (highest := _HIGHEST_CLASS.get(enrolment.scope))
            and (text := self._classify(ask, purpose)) > highest
        ):
            raise _refusal(
                f"This is {text.name.lower()} text, and this workspace's scope is {enrolment.scope}."
            )

    def _classify(self, ask: Ask, purpose: Purpose) -> TextClass:
        if purpose is Purpose.PING:
            return TextClass.PUBLIC
        declared = self._site.env.get("JEVK_TEXT", "").strip().lower()
        if declared not in ("", "public", "internal"):  # A mistyped word counts as the strictest class.
            return TextClass.RESTRICTED
        data = msgspec.to_builtins((ask.state, list(ask.questions.values())))
        words = [word.casefold() for word in self._site.config.restricted if word.strip()]
        for name, text in _strings(data):
            if (
                re.search(_RESTRICTED, text)
                or is_named_secret(name, text)
                or any(find_secrets(text))
                or any(map(text.casefold().__contains__, words))
            ):
                return TextClass.RESTRICTED
        return TextClass.PUBLIC if purpose is Purpose.CALL and declared == "public" else TextClass.INTERNAL


class Consented(JudgeWrapper):
    def __init__(self, inner: Judge, consent: Consent, destination: str, purpose: Purpose) -> None:
        super().__init__(inner)
        self._consent, self._destination, self._purpose = consent, destination, purpose

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        self._consent.check(ask, self._destination, self._purpose)
        return self.inner.ask(ask, deadline)


def _nearest(workspaces: Mapping[str, Enrolment], workspace: Path) -> Enrolment | None:
    """A repository inside an enrolled folder inherits its limits, but not its permission."""
    nested = False
    for folder in (workspace, *workspace.parents):
        if enrolment := workspaces.get(str(folder)):
            return Enrolment(enrolment.scope) if nested else enrolment
        nested = nested or os.path.lexists(folder / ".git")
    return None


def _strings(data: Any, name: object = "") -> Iterator[tuple[object, str]]:
    """Yield each key and each string in the data, with its parent key."""
    if isinstance(data, str):
        yield name, data
    elif isinstance(data, dict):
        for key, each in data.items():
            yield from _strings(key)
            yield from _strings(each, key)
    elif isinstance(data, list | tuple):
        for each in data:
            yield from _strings(each)


def _refusal(reason: str) -> NoConsent:
    return NoConsent(f"{reason} Nothing was sent.", "The user can change that with `jevk setup`.")
