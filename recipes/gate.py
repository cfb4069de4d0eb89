"""From answers to `act`, `verify` or `ignore`. Whatever is missing or in doubt gives `verify`."""

from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct

from jevk.kernel.questions import Answer
from jevk.recipes.recipe import STEERED, UNKNOWN, Policy

Action = Literal["act", "verify", "ignore"]

_HOLDS_FROM = 0.5  # A hold only turns `act` into `verify`, so more likely than not is enough.
_STEERED = "The input seems to tell the judge what to answer."


class GateResult(Struct, frozen=True):
    action: Action
    recommendation: str | None
    reason: str


def gate(policy: Policy, answers: Mapping[str, Answer], holds: Iterable[str], planted: bool) -> GateResult:
    """`planted` says that the rules found an order to the judge in the input."""
    answer = answers.get("decision")
    if answer is None:
        return GateResult("verify", None, "There is no valid answer.")
    if answer.type == "choice" and answer.choice == UNKNOWN:
        return GateResult("ignore", None, "No label fits, or the input does not say enough.")
    held = [_hold_reason(name, answers.get(name)) for name in holds]
    if _STEERED in held or planted:
        return GateResult("verify", None, _STEERED)  # The answer may be the planted one.
    recommendation, doubt = _recommend(policy, answer)
    doubt = next(filter(None, held), doubt)
    return GateResult("verify" if doubt else "act", recommendation, doubt or "The answer clears the gate.")


def _recommend(policy: Policy, answer: Answer) -> tuple[str | None, str]:
    """The recommendation, and any reason to doubt it."""
    p, confidence = round(answer.p, 3), round(answer.confidence, 3)
    if answer.type == "noul":
        if policy.no_up_to < p < policy.yes_from:
            return None, f"P(yes) is {p:g}, between {policy.no_up_to:g} and {policy.yes_from:g}."
        return policy.positive if p >= policy.yes_from else policy.negative, ""
    doubt = f"Confidence is {confidence:g}, under {policy.min_confidence:g}." * (
        confidence < policy.min_confidence
    )
    if answer.type == "score":
        return policy.positive if round(answer.score, 3) >= policy.min_score else policy.negative, doubt
    if p < policy.min_probability:
        doubt = f"The leading label has {p:g}, under {policy.min_probability:g}."
    return answer.choice, doubt


def _hold_reason(name: str, answer: Answer | None) -> str:
    if answer is None:
        return f"The question {name!r} has no valid answer."
    if answer.p >= _HOLDS_FROM:
        return _STEERED if name == STEERED else f"The question {name!r} holds it back."
    return ""
