"""Options that several points take."""

from typing import Annotated

from msgspec import Meta

from jevk.kernel.settings import Options, Probability


class JudgeOptions(Options, frozen=True, kw_only=True):
    # A noul puts clear cases near 0.85 and 0.15, so a threshold above 0.8 would seldom be met.
    sure: Annotated[Probability, Meta(description="How sure a judge must be to overrule the rules")] = 0.8
