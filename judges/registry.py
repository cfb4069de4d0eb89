"""The judges of one site, each inside everything that wraps a judge."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from jevk.judges.faults import Misconfigured
from jevk.judges.keys import read_key
from jevk.judges.middleware.budget import Budget, Budgeted
from jevk.judges.middleware.cache import Cached
from jevk.judges.middleware.consent import Consent, Consented, Purpose
from jevk.judges.middleware.layer import Layer, shared
from jevk.judges.middleware.pacing import Breaker, Line, Queued, Retried
from jevk.judges.middleware.screening import Redacted, Sized
from jevk.judges.profiles import EMBEDDED
from jevk.judges.sources import Source, record_path, sources
from jevk.judges.transports import address
from jevk.kernel.config.site import Site
from jevk.kernel.errors import ConfigError, JevkError, locate, nearest
from jevk.kernel.judge import Deadline, Judge, JudgeKind, Traits
from jevk.kernel.questions import Ask, Reply
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.files import stamp

_LIMITS = ("on_trial", "concurrency", "questions", "items", "characters")


class Failing(Struct, frozen=True):
    """In place of a judge that could not be built."""

    traits: Traits
    message: str
    suggestion: str

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        raise Misconfigured(self.message, self.suggestion)


class Seat(Struct, frozen=True):
    """One judge on the bench."""

    source: Source
    bare: Judge  # As its kind built it. It may have `models(deadline)`, `ready()` and `finding()`.
    for_calls: Judge
    for_hooks: Judge
    for_ping: Judge  # For jevk's own fixed text: no cache, no breaker, and any scope but local.
    destination: str = ""
    budget: Budget | None = None

    def key(self, env: Mapping[str, str]) -> str:
        return read_key(self.source.settings, {**env, **self.source.env})

    def ready(self) -> bool:
        """False while asking would start a download."""
        return not hasattr(self.bare, "ready") or bool(self.bare.ready())


class SiteJudges:
    def __init__(self, site: Site, kinds: Mapping[str, JudgeKind]) -> None:
        self.consent = Consent(site)
        self.site, self._kinds = site, kinds
        self._record = record_path(site.env)
        self._read(stamp(self._record))

    def __call__(self, names: Sequence[str] | None, explicit: bool) -> Sequence[Judge]:
        if names is not None and not names:
            return ()
        if (now := stamp(self._record)) != self._stamp:
            self._read(now)
        seats = [self.seat(name) for name in (self.tiers if names is None else names)]
        if explicit:
            # A call fetches a model only if it has no other judge. One that is down is reported.
            return [seat.for_calls for seat in [seat for seat in seats if seat.ready()] or seats]
        # A remote judge that nobody chose for this workspace is no tier of its hooks, rather than a failure.
        return [seat.for_hooks for seat in seats if seat.ready() and (names or self._chosen(seat))]

    def seat(self, name: str) -> Seat:
        if name not in self._seats:
            source = self.sources.get(name, Source(str(self.site.home.config)))
            try:
                self._seats[name] = self._build(name, source)
            except JevkError as error:
                self._seats[name] = _failing(name, source, error)
            except Exception as error:
                self._seats[name] = _failing(name, source, ConfigError(f"Its plugin raised {locate(error)}."))
        return self._seats[name]

    def _read(self, now: object) -> None:
        self.sources, self.tiers = sources(self.site)
        self._seats: dict[str, Seat] = {}
        self._stamp = now

    def _chosen(self, seat: Seat) -> bool:
        return not seat.for_hooks.traits.remote or self.consent.names(seat.destination)

    def _build(self, name: str, source: Source) -> Seat:
        settings = source.settings
        if name not in self.sources:
            raise ConfigError("There is no judge of that name.", nearest(name, self.sources))
        if source.problem:
            raise source.problem
        if settings.kind not in self._kinds:
            raise ConfigError(
                f"Its kind {settings.kind[:40]!r} is unknown.", nearest(settings.kind, self._kinds)
            )
        if settings.url:
            address.check(settings.url)
        site = structs.replace(self.site, env={**self.site.env, **source.env}) if source.env else self.site
        bare = self._kinds[settings.kind].build(name, settings, site)
        return self._wrap(name, source, bare, hash(site.env.get(settings.key_env)))

    def _wrap(self, name: str, source: Source, bare: Judge, key: int) -> Seat:
        """From the inside out."""
        settings, home = source.settings, self.site.home
        judge = Layer(bare)
        judge.traits = traits = _traits(name, bare.traits, settings)
        destination = address.origin(settings.url) or f"{settings.kind}:{name}"
        budget = Budget.of(settings, home, destination, traits.remote)
        line = _line(repr((home, settings)), key)
        judge = direct = Budgeted(judge, budget, settings.price)
        if settings.kind == EMBEDDED:  # It runs in this process: it is never down, and asking again is free.
            judge = Queued(judge, line)
        else:
            judge = Breaker(Queued(Retried(judge, line, settings.retries), line), line)
            judge = Cached(judge, settings, home) if settings.cache_minutes else judge

        def seated(inner: Judge, purpose: Purpose) -> Judge:
            inner = Redacted(inner)
            return Sized(Consented(inner, self.consent, destination, purpose) if traits.remote else inner)

        faces = seated(judge, Purpose.CALL), seated(judge, Purpose.HOOK), seated(direct, Purpose.PING)
        return Seat(source, bare, *faces, destination, budget)


def _failing(name: str, source: Source, error: JevkError) -> Seat:
    message = f"The {name} judge ({source.origin}) cannot be used. {error.message}"
    judge = Failing(Traits(name=name), message, error.suggestion)
    return Seat(source, judge, judge, judge, judge)


def _traits(name: str, declared: Traits, settings: JudgeSettings) -> Traits:
    """The settings override the kind, except that a readout takes one question whatever they say."""
    limits = {field: value for field in _LIMITS if (value := getattr(settings, field)) is not None}
    if declared.questions == 1:
        limits.pop("questions", None)
    remote = (
        declared.remote or settings.remote or bool(settings.url and not address.is_loopback(settings.url))
    )
    return structs.replace(declared, name=name, remote=remote, **limits)


@shared
def _line(settings: str, key: int) -> Line:
    """A corrected key or setting gets a fresh line, and so is tried at once."""
    return Line()
