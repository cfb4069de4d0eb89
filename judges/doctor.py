"""The judges as `jevk doctor` and the status tool show them. No key and no reply is in any of it."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from jevk.judges.errors import ProviderError
from jevk.judges.keys import key_source
from jevk.judges.middleware.consent import Purpose, Scope
from jevk.judges.middleware.database import database
from jevk.judges.registry import JudgeEntry, SiteJudges
from jevk.judges.transports.failures import PING
from jevk.kernel.errors import ConfigError, JudgeError, NoConsent
from jevk.kernel.installation import Finding
from jevk.kernel.judge import Deadline, ListsModels, SelfChecking
from jevk.kernel.point import PointType
from jevk.kernel.questions import Ask, Choice, Noul, Question, Score, Skill
from jevk.kernel.tiers import consult

if TYPE_CHECKING:
    from jevk.kernel.core import Kernel

_PING_SECONDS = 40.0
_PING_STATE = {"log": "2 failed, 40 passed"}
_PING: dict[str, Question] = {
    "noul": Noul("Does `log` report a failure?"),
    "choice": Choice("What wrote `log`?", {"tests": "A test runner", "lint": "A linter"}),
    "score": Score("How much of `log` failed?", ("Nothing", "A little", "Most of it")),
}
_MODELS_SHOWN = 12


class JudgeStatus(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    kind: str
    model: str = ""
    tier: int | None = None  # From 1. None: only where a point names it.
    problem: str = ""
    remote: bool = False
    calibrated: bool = True
    on_trial: bool = False
    pulled: bool = True
    fit: tuple[str, ...] = ()
    limits: dict[str, int] = {}  # Of one request, and how many go side by side.
    requests_left: int | None = None  # Today.
    megabytes_left: float | None = None


class Status(Struct, frozen=True):
    consent: str
    judges: list[JudgeStatus]


def status(kernel: "Kernel") -> Status:
    registry = registry_of(kernel)
    return Status(_consent(registry).detail, [_status(registry, entry) for entry in _entries(kernel)])


def findings(kernel: "Kernel", ping: bool = False) -> Iterator[Finding]:
    registry, entries = registry_of(kernel), _entries(kernel)
    for entry in entries:
        yield _finding(registry, entry)
    yield _consent(registry)
    kept = database(kernel.site.home)
    if kept.path.exists():
        rows = kept.run("select count(*) from answers where expires > ?", time.time())
        if kept.problem or not rows:
            yield Finding(
                "judge cache", "warning", f"{kept.path}: {kept.problem}.", "Delete it if this recurs."
            )
        else:
            yield Finding("judge cache", "ok", f"{rows[0][0]:,} replies, in {kept.path}")
    if ping:
        with ThreadPoolExecutor() as pool:
            yield from pool.map(ping_judge, [s for s in entries if s.ready() and not s.error])


def ping_judge(entry: JudgeEntry) -> Finding:
    """Send one fixed request with each type of question, bypassing the cache, and list the models."""
    traits, deadline, started = entry.traits, Deadline(_PING_SECONDS), time.monotonic()
    topic, skill = f"ping {traits.name}", Skill.REASON if Skill.REASON in traits.fit else Skill.CLASSIFY
    answers = consult([entry.for_ping], Ask(_PING_STATE, _PING, skill), deadline)
    if failure := answers.failure:
        declined = failure.code in ("no_consent", "unfit")
        said = isinstance(failure, ProviderError) and failure.explanation
        detail = f"{failure.message} It said: {said}" if said else failure.message
        fix = "Check its model and options." if failure.suggestion == PING else failure.suggestion
        return Finding(topic, "warning" if declined else "broken", detail, fix)
    detail = f"{answers.model or 'It'} answered noul, choice and score in {time.monotonic() - started:.2f} s."
    with suppress(JudgeError):  # The list is optional in the protocol.
        if models := isinstance(entry.unwrapped, ListsModels) and entry.unwrapped.models(deadline):
            more = f" and {len(models) - _MODELS_SHOWN} more" * (len(models) > _MODELS_SHOWN)
            detail += f" Models: {', '.join(models[:_MODELS_SHOWN])}{more}."
    return Finding(topic, "ok", detail)


def usable_skills(kernel: "Kernel", tool: PointType) -> set[Skill]:
    """The kinds of question that some judge of this tool would take here. Nothing is sent to find out."""
    registry, skills = registry_of(kernel), set[Skill]()
    for judge in kernel.judges(tool, explicit=True)[0]:
        entry = registry.entry(judge.traits.name)
        with suppress(ConfigError, NoConsent):
            entry.key(kernel.site.env)
            if entry.traits.remote:
                registry.consent.check(Ask({}, {}), entry.destination, Purpose.CALL)
            skills |= set() if entry.error else entry.traits.fit
    return skills


def registry_of(kernel: "Kernel") -> SiteJudges:
    return (
        kernel.registry
        if isinstance(kernel.registry, SiteJudges)
        else SiteJudges(kernel.site, kernel.plugins.judges)
    )


def _entries(kernel: "Kernel") -> list[JudgeEntry]:
    """Every judge, and every name that a point's route gives, in case it is mistyped."""
    registry = registry_of(kernel)
    routed = [name for each in kernel.site.options.values() for name in (*(each.judges or ()), *each.trial)]
    return [registry.entry(name) for name in dict.fromkeys([*registry.tiers, *registry.sources, *routed])]


def _status(registry: SiteJudges, entry: JudgeEntry) -> JudgeStatus:
    traits, settings = entry.traits, entry.source.settings
    tier = registry.tiers.index(traits.name) + 1 if traits.name in registry.tiers else None
    if not entry.budget:
        return JudgeStatus(
            name=traits.name, kind=settings.kind, tier=tier, problem=_finding(registry, entry).detail
        )
    requests, megabytes = entry.budget.left()
    return JudgeStatus(
        name=traits.name,
        kind=settings.kind,
        model=settings.model,
        tier=tier,
        remote=traits.remote,
        calibrated=traits.calibrated,
        on_trial=traits.on_trial,
        pulled=entry.ready(),
        fit=tuple(sorted(traits.fit)),
        limits={
            field: getattr(traits, field) for field in ("questions", "items", "characters", "concurrency")
        },
        requests_left=requests,
        megabytes_left=megabytes,
    )


def _finding(registry: SiteJudges, entry: JudgeEntry) -> Finding:
    topic, settings = f"judge {entry.traits.name}", entry.source.settings
    if entry.error:
        return Finding(topic, "broken", entry.error.message, entry.error.suggestion)
    own = entry.unwrapped.finding() if isinstance(entry.unwrapped, SelfChecking) else None
    if own and (own.status != "ok" or not entry.traits.remote):
        return own
    try:
        entry.key(registry.site.env)
    except ConfigError as error:
        return Finding(topic, "broken", f"{entry.source.origin}: {error.message}", error.suggestion)
    now = _status(registry, entry)
    what = own.detail if own else f"{now.model or now.kind} at {entry.destination}"
    facts = [
        f"{what}, from {entry.source.origin}",
        f"tier {now.tier}" if now.tier else "not a default tier",
        (source := key_source(settings)) and f"key in {'the record' if source == '$apiKey' else source}",
        not now.calibrated and "uncalibrated",
        now.on_trial and "on trial in hooks",
        now.remote
        and not registry.consent.has_destination(entry.destination)
        and "gets no hook content from here",
        now.requests_left is not None and f"{now.requests_left:,} requests left today",
        now.megabytes_left is not None and f"{now.megabytes_left:g} MB left today",
    ]
    detail = "; ".join(fact for fact in facts if isinstance(fact, str) and fact)
    if 0 in (now.requests_left, now.megabytes_left):
        return Finding(topic, "warning", detail, "Wait for midnight, or raise its daily limits.")
    return Finding(topic, "ok", detail)


def _consent(registry: SiteJudges) -> Finding:
    if registry.site.errors:
        return Finding("consent", "warning", "nothing goes to a remote judge while the config is broken")
    try:
        enrolment = registry.consent.enrolment()
    except ConfigError as error:
        return Finding("consent", "broken", error.message, error.suggestion)
    if enrolment is None:
        return Finding("consent", "ok", "not enrolled: hooks send nothing off this machine")
    if enrolment.scope is not Scope.LOCAL and 0 < enrolment.expires < time.time():
        return Finding("consent", "warning", str(enrolment), "Renew it with `jevk setup`.")
    return Finding("consent", "ok", str(enrolment))
