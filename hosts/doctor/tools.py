"""The tools that report on jevk itself. They need the ledger and the judges, which a point may not import."""

import time
from typing import Annotated, Any

from msgspec import Meta, to_builtins

from jevk.kernel.core import Kernel
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType, Services, Subject
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import MAX_EVIDENCE, MAX_ITEM, Tool, ToolVerdict

_FIGURES = ("mode", "verdicts", "differed", "confirmed", "regrets", "fallbacks", "median_ms", "saved", "cost")
_RECORD_FIELDS = (
    "id",
    "at",
    "point",
    "mode",
    "action",
    "rule",
    "judge",
    "model",
    "fallback",
    "probabilities",
)


class LedgerInput(Subject, frozen=True, kw_only=True):
    receipt: Annotated[str, Meta(description="Only this verdict")] = ""
    point: Annotated[str, Meta(description="Only this point or tool")] = ""
    days: Annotated[float, Meta(gt=0, description="How far back to count")] = 7
    limit: Annotated[int, Meta(ge=0, le=200, description="How many of the latest verdicts to list")] = 5


class LedgerResult(ToolVerdict, frozen=True, kw_only=True):
    verdicts: list[dict[str, Any]]
    points: dict[str, dict[str, Any]] = {}


class LedgerTool(Tool[LedgerInput, LedgerResult]):
    """Read jevk's ledger: figures for each point and the latest verdicts, or the verdict behind a receipt.
    It holds no content."""

    name = "judge.ledger"
    asks = ()

    def result(self, inquiry: LedgerInput, answers: Answers) -> LedgerResult:
        from jevk.ledger.reader import Filter, Ledger
        from jevk.ledger.summary import summarise

        ledger = Ledger(self.kernel.site.home.ledger)
        if inquiry.receipt:
            return LedgerResult(verdicts=[_fields_of(ledger.verdict(inquiry.receipt), _RECORD_FIELDS)])
        point = self.kernel.points.find(inquiry.point).name if inquiry.point else ""
        chosen = Filter(since=time.time() - inquiry.days * 86_400, point=point)
        wanted = inquiry.limit and ledger.latest(
            inquiry.limit, lambda e: e.kind == "verdict" and chosen.admits(e)
        )
        return LedgerResult(
            verdicts=[_fields_of(entry, _RECORD_FIELDS) for entry in wanted or ()],
            points={
                name: _fields_of(each, _FIGURES)
                for name, each in summarise(_whole(self.kernel), chosen).points.items()
            },
        )


class StatusInput(Subject, frozen=True, kw_only=True):
    ping: Annotated[bool, Meta(description="Also send each judge a fixed question, and list its models")] = (
        False
    )


class StatusResult(ToolVerdict, frozen=True, kw_only=True):
    judges: list[dict[str, Any]]
    consent: str
    profile: str
    modes: dict[str, str]
    limits: dict[str, float]
    pings: list[str] = []


class StatusTool(Tool[StatusInput, StatusResult]):
    """The judges with their models and limits, this workspace's consent, and each point's mode.
    Never a key."""

    name = "judge.status"
    asks = ()

    def result(self, probe: StatusInput, answers: Answers) -> StatusResult:
        from jevk.judges.doctor import findings, status

        kernel = _whole(self.kernel)
        site, now = kernel.site, status(kernel)
        found = findings(kernel, ping=True) if probe.ping else ()
        return StatusResult(
            judges=to_builtins(now.judges),
            consent=now.consent,
            profile=site.config.profile,
            modes={name: str(site.options[name].mode) for name, p in self.kernel.points.items() if p.events},
            limits={
                "evidence_characters": MAX_EVIDENCE,
                "item_characters": MAX_ITEM,
                "seconds": site.config.deadlines.call,
            },
            pings=[f"{each.topic}: {each.detail}" for each in found if each.topic.startswith("ping ")],
        )


def _whole(kernel: Services) -> Kernel:
    """These two tools need more of the kernel than other points do."""
    assert isinstance(kernel, Kernel)
    return kernel


def _fields_of(figures: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(figures, name))}


@hookimpl
def jevk_points() -> list[PointType]:
    return [LedgerTool, StatusTool]
