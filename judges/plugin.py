"""Registers the built-in kinds of judge."""

from jevk.judges.laya import KIND, Laya
from jevk.judges.profiles import profiles
from jevk.kernel.judge import JudgeKind
from jevk.kernel.plugins import hookimpl

jevk_plugins = ["jevk.judges.embedded"]


@hookimpl
def jevk_judges() -> list[JudgeKind]:
    return [*(JudgeKind(kind, profile.build) for kind, profile in profiles().items()), JudgeKind(KIND, Laya)]
