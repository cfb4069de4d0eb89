"""Build the judges of one site, and wrap each in consent, redaction, cache, budget and retries."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from jevk.judges.errors import Misconfigured
from jevk.judges.keys import read_key
from jevk.judges.middleware.budget import Budget, Budgeted
from jevk.judges.middleware.cache import Cached
from jevk.judges.middleware.consent import Consent, Consented, Purpose
from jevk.judges.middleware.pacing import Breaker, CircuitState, Queued, Retried
from jevk.judges.middleware.sanitizing import Redacted, SizeLimited
from jevk.judges.middleware.wrapper import JudgeWrapper, one_per_process
from jevk.judges.profiles import EMBEDDED
from jevk.judges.sources import JudgeSource, record_path, sources
from jevk.judges.transports import address
from jevk.kernel.config.site import Site
from jevk.kernel.errors import ConfigError, JevkError, locate, nearest
from jevk.kernel.judge import Deadline, Downloadable, Judge, JudgeKind, Traits
from jevk.kernel.questions import Ask, Reply
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.files import stamp

_LIMITS = ("on_trial", "concurrency", "questions", "items", "characters")


class BrokenJudge(Struct, frozen=True):
    """Takes the place of a judge that could not be built, and raises the cause when asked."""

    traits: Traits
    error: ConfigError

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        raise Misconfigured(self.error.message, self.error.suggestion)


class JudgeEntry(Struct, frozen=True):
    """One configured judge, wrapped once for each purpose."""

    source: JudgeSource
    unwrapped: Judge  # As its kind built it.
    for_calls: Judge
    for_hooks: Judge
    for_ping: Judge  # For jevk's own fixed text: no cache, no breaker, and any scope but local.
    destination: str = ""
    budget: Budget | None = None
    download: Downloadable | None = None
    error: ConfigError | None = None  # Why it could not be built.

    @property
    def traits(self) -> Traits:
        return self.for_calls.traits

    def key(self, env: Mapping[str, str]) -> str:
        return read_key(self.source.settings, {**env, **self.source.env})

    def ready(self) -> bool:
        """False while asking would start a download."""
        return self.download is None or self.download.ready()


class SiteJudges:
    def __init__(self, site: Site, kinds: Mapping[str, JudgeKind], fresh: bool = False) -> None:
        self._fresh = fresh
        self.consent = Consent(site)
        self.site, self._kinds = site, kinds
        self._record = record_path(site.env)
        self._read(stamp(self._record))

    def __call__(self, names: Sequence[str] | None, explicit: bool) -> Sequence[Judge]:
        if names is not None and not names:
            return ()
        if (now := stamp(self._record)) != self._stamp:
            self._read(now)
        entries = [self.entry(name) for name in (self.tiers if names is None else names)]
        if explicit:
            # A call fetches a model only if it has no other judge. One that is down is reported.
            return [entry.for_calls for entry in [entry for entry in entries if entry.ready()] or entries]
        # Hooks silently skip a remote judge that has no consent in this workspace.
        return [
            entry.for_hooks for entry in entries if entry.ready() and (names or self._allowed_in_hooks(entry))
        ]

    def entry(self, name: str) -> JudgeEntry:
        if name not in self._entries:
            source = self.sources.get(name, JudgeSource(str(self.site.home.config)))
            try:
                self._entries[name] = self._build(name, source)
            except JevkError as error:
                self._entries[name] = _broken_entry(name, source, error)
            except Exception as error:
                self._entries[name] = _broken_entry(
                    name, source, ConfigError(f"Its plugin raised {locate(error)}.")
                )
        return self._entries[name]

    def _read(self, now: object) -> None:
        self.sources, self.tiers = sources(self.site)
        self._entries: dict[str, JudgeEntry] = {}
        self._stamp = now

    def _allowed_in_hooks(self, entry: JudgeEntry) -> bool:
        return not entry.traits.remote or self.consent.has_destination(entry.destination)

    def _build(self, name: str, source: JudgeSource) -> JudgeEntry:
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
        unwrapped = self._kinds[settings.kind].build(name, settings, site)
        return self._wrap(name, source, unwrapped, hash(site.env.get(settings.key_env)))

    def _wrap(self, name: str, source: JudgeSource, unwrapped: Judge, key: int) -> JudgeEntry:
        """The first wrapper here is the innermost."""
        settings, home = source.settings, self.site.home
        judge = JudgeWrapper(unwrapped)
        judge.traits = traits = _traits(name, unwrapped.traits, settings)
        destination = address.origin(settings.url) or f"{settings.kind}:{name}"
        budget = Budget.of(settings, home, destination, traits.remote)
        circuit = _circuit(repr((home, settings)), key)
        judge = direct = Budgeted(judge, budget, settings.price)
        if settings.kind == EMBEDDED:  # It runs in this process: it is never down, and asking again is free.
            judge = Queued(judge, circuit)
        else:
            judge = Breaker(Queued(Retried(judge, circuit, settings.retries), circuit), circuit)
            judge = Cached(judge, settings, home, self._fresh) if settings.cache_minutes else judge

        def guarded(inner: Judge, purpose: Purpose) -> Judge:
            inner = Redacted(inner)
            return SizeLimited(
                Consented(inner, self.consent, destination, purpose) if traits.remote else inner
            )

        wrapped = guarded(judge, Purpose.CALL), guarded(judge, Purpose.HOOK), guarded(direct, Purpose.PING)
        download = unwrapped if isinstance(unwrapped, Downloadable) else None
        return JudgeEntry(source, unwrapped, *wrapped, destination, budget, download)


def _broken_entry(name: str, source: JudgeSource, error: JevkError) -> JudgeEntry:
    message = f"The {name} judge ({source.origin}) cannot be used. {error.message}"
    judge = BrokenJudge(Traits(name=name), ConfigError(message, error.suggestion))
    return JudgeEntry(source, judge, judge, judge, judge, error=judge.error)


def _traits(name: str, declared: Traits, settings: JudgeSettings) -> Traits:
    """The settings override the kind, except for a kind that can take only one question a request."""
    limits = {field: value for field in _LIMITS if (value := getattr(settings, field)) is not None}
    if declared.questions == 1:
        limits.pop("questions", None)
    remote = (
        declared.remote or settings.remote or bool(settings.url and not address.is_loopback(settings.url))
    )
    return structs.replace(declared, name=name, remote=remote, **limits)


@one_per_process
def _circuit(settings: str, key: int) -> CircuitState:
    """A corrected key or setting gets a new circuit, and so is tried at once."""
    return CircuitState()
