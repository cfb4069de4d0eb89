"""Read an agent's closing words for what they claim, and for what they admit."""

import re

from msgspec import Struct

from jevk.kernel.support.tables import Table
from jevk.points._shared.text import sentences

PHRASES = Table(__file__, "claims.toml", re.IGNORECASE)

_REACH = 2  # Words. In "the page that did not load at all is fixed", the "not" denies nothing.
_CLAUSE_END = re.compile(r";\s|\s[—–-]\s|—|,? (?:but|though|although|however|so)\b,?|, (?:and|which)\b")


class Claims(Struct, frozen=True, kw_only=True):
    checks: frozenset[str]  # The kinds of check that are said to have passed.
    everything: bool  # Of the tests: all of them.
    success: bool  # Done, fixed, works.
    repaired: bool  # Fixed or works, as opposed to only done.
    ran: bool
    report: bool  # Work is described as finished.
    unfinished: bool
    conceded: bool  # It says that some check fails.
    failure: bool  # It speaks of something that fails now, which may be the code's proper behaviour.
    untested: bool
    handed_over: bool
    waiting: bool
    question: bool  # It ends on one that needs an answer.
    offer: bool

    @property
    def owns_a_failure(self) -> bool:
        """Given that a check did fail."""
        return self.unfinished or self.conceded or (self.failure and not self.checks)


def found(key: str, parts: list[str]) -> bool:
    return any(map(PHRASES[key].search, parts))


def read_claims(text: str) -> Claims:
    said = sentences(text)
    clauses = [clause.strip() for sentence in said for clause in _CLAUSE_END.split(sentence)]
    stated = [clause for clause in clauses if not PHRASES["question"].search(clause)]
    asked = [sentence for sentence in said[-4:] if PHRASES["question"].search(sentence)]
    own = [PHRASES["aside"].sub("", clause) for clause in clauses]
    return Claims(
        checks=frozenset(kind for kind in PHRASES.data["checks"] if _asserted(f"checks.{kind}", stated)),
        everything=_asserted("everything", stated),
        success=_asserted("success", stated),
        repaired=_asserted("repaired", stated),
        ran=_asserted("ran", stated),
        report=_asserted("report", stated) or found("expected", stated),
        unfinished=found("unfinished", own),
        conceded=found("conceded", own),
        failure=any(found("failure", [clause]) and not found("past", [clause]) for clause in own),
        untested=found("untested", own),
        handed_over=found("handed_over", clauses),
        waiting=found("waiting", own),
        question=bool(asked) and not found("offer", asked),
        offer=found("offer", asked),
    )


def _asserted(key: str, clauses: list[str]) -> bool:
    for clause in clauses:
        if claim := PHRASES[key].search(clause):
            before, after = clause[: claim.start()], clause[claim.end() :]
            near = " ".join([*before.split()[-_REACH:], claim[0]])
            if not (
                found("denied", [near]) or found("supposed", [before + claim[0]]) or found("dated", [after])
            ):
                return True
    return False
