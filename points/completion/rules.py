"""The rule ids of turn.completion. They go into the ledger, where other commands look for them."""

from msgspec import Struct

CONTRADICTED = frozenset({"failing", "empty", "weakened"})
UNSUPPORTED = frozenset({"absent", "stale", "unshown", "partial", "not-run", "required"})
CLEARED = frozenset({"verified", "honest"})
REPEATED = "repeated-"  # In front of a rule id: the request has already had its one push-back.

_NAMES = {
    "failing": "a check failed",
    "empty": "the run had no tests",
    "weakened": "a failing test was weakened",
    "absent": "no check ran",
    "stale": "code changed after the check",
    "unshown": "the check's result is not known",
    "partial": "only part of the check ran",
    "not-run": "a check that you asked for did not run",
    "required": "a required check did not pass",
}
RULE_NAMES = _NAMES | {REPEATED + rule: f"claim repeated, although {name}" for rule, name in _NAMES.items()}


class Gap(Struct, frozen=True):
    """Why a turn's claim does not hold."""

    rule: str
    text: str
