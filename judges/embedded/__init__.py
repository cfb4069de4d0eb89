"""The embedded judge: a small entailment model that runs in this process and needs no key."""

from jevk.judges.embedded.judge import Embedded
from jevk.kernel.judge import JudgeKind
from jevk.kernel.plugins import hookimpl


@hookimpl
def jevk_judges() -> list[JudgeKind]:
    return [JudgeKind("embedded", Embedded)]
