"""The judges as `jevk doctor` and the status tool show them. No key and no reply is in any of it."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from jevk.judges.keys import key_source
from jevk.judges.middleware.consent import Scope
from jevk.judges.middleware.database import database
from jevk.judges.registry import Failing, Seat, SiteJudges
from jevk.kernel.errors import ConfigError, JudgeError
from jevk.kernel.installation import Finding
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Ask, Choice, Noul, Question, Score, Skill
from jevk.kernel.tiers import consult

if TYPE_CHECKING:
    from jevk.kernel.core import Kernel

_PING_SECONDS = 20.0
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
    bench = bench_of(kernel)
    return Status(_consent(bench).detail, [_status(bench, seat) for seat in _seats(kernel)])


def findings(kernel: "Kernel", ping: bool = False) -> Iterator[Finding]:
    bench, seats = bench_of(kernel), _seats(kernel)
    for seat in seats:
        yield _finding(bench, seat)
    yield _consent(bench)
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
            yield from pool.map(pinged, [s for s in seats if s.ready() and not isinstance(s.bare, Failing)])


def pinged(seat: Seat) -> Finding:
    """One mixed request of fixed text, past the cache, and the judge's list of models."""
    traits, deadline, started = seat.for_ping.traits, Deadline(_PING_SECONDS), time.monotonic()
    topic, skill = f"ping {traits.name}", Skill.REASON if Skill.REASON in traits.fit else Skill.CLASSIFY
    answers = consult([seat.for_ping], Ask(_PING_STATE, _PING, skill), deadline)
    if failure := answers.failure:
        declined = failure.code in ("no_consent", "unfit")
        return Finding(topic, "warning" if declined else "broken", failure.message, failure.suggestion)
    detail = f"{answers.model or 'It'} answered noul, choice and score in {time.monotonic() - started:.2f} s."
    with suppress(JudgeError):  # The list is optional in the protocol.
        if models := hasattr(seat.bare, "models") and seat.bare.models(deadline):
            more = f" and {len(models) - _MODELS_SHOWN} more" * (len(models) > _MODELS_SHOWN)
            detail += f" Models: {', '.join(models[:_MODELS_SHOWN])}{more}."
    return Finding(topic, "ok", detail)


def bench_of(kernel: "Kernel") -> SiteJudges:
    return (
        kernel.registry
        if isinstance(kernel.registry, SiteJudges)
        else SiteJudges(kernel.site, kernel.plugins.judges)
    )


def _seats(kernel: "Kernel") -> list[Seat]:
    """Every judge, and every name that a point's route gives, in case it is mistyped."""
    bench = bench_of(kernel)
    routed = [name for each in kernel.site.options.values() for name in (*(each.judges or ()), *each.trial)]
    return [bench.seat(name) for name in dict.fromkeys([*bench.tiers, *bench.sources, *routed])]


def _status(bench: SiteJudges, seat: Seat) -> JudgeStatus:
    traits, settings = seat.for_calls.traits, seat.source.settings
    tier = bench.tiers.index(traits.name) + 1 if traits.name in bench.tiers else None
    if isinstance(seat.bare, Failing) or not seat.budget:
        return JudgeStatus(
            name=traits.name, kind=settings.kind, tier=tier, problem=_finding(bench, seat).detail
        )
    requests, megabytes = seat.budget.left()
    return JudgeStatus(
        name=traits.name,
        kind=settings.kind,
        model=settings.model,
        tier=tier,
        remote=traits.remote,
        calibrated=traits.calibrated,
        on_trial=traits.on_trial,
        pulled=seat.ready(),
        fit=tuple(sorted(traits.fit)),
        limits={
            field: getattr(traits, field) for field in ("questions", "items", "characters", "concurrency")
        },
        requests_left=requests,
        megabytes_left=megabytes,
    )


def _finding(bench: SiteJudges, seat: Seat) -> Finding:
    topic, settings = f"judge {seat.for_calls.traits.name}", seat.source.settings
    if isinstance(seat.bare, Failing):
        return Finding(topic, "broken", seat.bare.message, seat.bare.suggestion)
    if hasattr(seat.bare, "finding"):
        own: Finding = seat.bare.finding()
        return own
    try:
        seat.key(bench.site.env)
    except ConfigError as error:
        return Finding(topic, "broken", f"{seat.source.origin}: {error.message}", error.suggestion)
    now = _status(bench, seat)
    facts = [
        f"{now.model or now.kind} at {seat.destination}, from {seat.source.origin}",
        f"tier {now.tier}" if now.tier else "not a default tier",
        (source := key_source(settings)) and f"key in {'the record' if source == '$apiKey' else source}",
        not now.calibrated and "uncalibrated",
        now.on_trial and "on trial in hooks",
        now.remote and not bench.consent.names(seat.destination) and "gets no hook content from here",
        now.requests_left is not None and f"{now.requests_left:,} requests left today",
        now.megabytes_left is not None and f"{now.megabytes_left:g} MB left today",
    ]
    detail = "; ".join(fact for fact in facts if isinstance(fact, str) and fact)
    if 0 in (now.requests_left, now.megabytes_left):
        return Finding(topic, "warning", detail, "Wait for midnight, or raise its daily limits.")
    return Finding(topic, "ok", detail)


def _consent(bench: SiteJudges) -> Finding:
    if bench.site.errors:
        return Finding("consent", "warning", "nothing goes to a remote judge while the config is broken")
    try:
        enrolment = bench.consent.enrolment()
    except ConfigError as error:
        return Finding("consent", "broken", error.message, error.suggestion)
    if enrolment is None:
        return Finding("consent", "ok", "not enrolled: hooks send nothing off this machine")
    if enrolment.scope is not Scope.LOCAL and 0 < enrolment.expires < time.time():
        return Finding("consent", "warning", str(enrolment), "Renew it with `jevk setup`.")
    return Finding("consent", "ok", str(enrolment))
