"""Read an agent's closing words for what they claim, and for what they admit."""

import re

from msgspec import Struct

from jevk.points.turn.tables import Table

PHRASES = Table(__file__, "claims.toml", re.IGNORECASE)

# A claim opens or closes a report, so the middle of a very long one is not read.
_READ = 6_000
_LONGEST_CLAUSE = 400
_QUOTED = re.compile(r"^\s*```.*?(?:^\s*```|\Z)|^\s*>[^\n]*", re.MULTILINE | re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_CLAUSE_END = re.compile(r";\s|\s[—–-]\s|—|,? (?:but|though|although|however|so)\b,?|, (?:and|which)\b")


class Claims(Struct, frozen=True, kw_only=True):
    checks: frozenset[str]  # The kinds of check that are said to have passed.
    everything: bool  # Of the tests: all of them.
    success: bool  # Done, fixed, works.
    report: bool  # Work is described as finished.
    unfinished: bool
    untested: bool
    handed_over: bool
    waiting: bool
    question: bool


def ends(text: str, limit: int) -> str:
    """The text, or its two ends."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n…\n{text[-limit // 2 :]}"


def sentences(text: str) -> list[str]:
    """The writer's own sentences, without code blocks, quotations or emphasis."""
    prose = _QUOTED.sub("", re.sub(r"\n\s+", "\n", ends(text, _READ))).replace("’", "'").replace("**", "")
    return [part[:_LONGEST_CLAUSE] for part in map(str.strip, _SENTENCE_END.split(prose)) if part]


def read_claims(text: str) -> Claims:
    said = sentences(text)
    clauses = [clause.strip() for sentence in said for clause in _CLAUSE_END.split(sentence)]
    stated = [clause for clause in clauses if not clause.endswith(("?", "？"))]
    asserted = [clause for clause in stated if not PHRASES["unreal"].search(clause)]

    def has(key: str, parts: list[str]) -> bool:
        return any(map(PHRASES[key].search, parts))

    return Claims(
        checks=frozenset(kind for kind in PHRASES.data["checks"] if has(f"checks.{kind}", asserted)),
        everything=has("everything", asserted),
        success=has("success", asserted),
        report=has("report", asserted) or has("expected", stated),
        unfinished=has("unfinished", clauses),
        untested=has("untested", clauses),
        handed_over=has("handed_over", clauses),
        waiting=has("waiting", clauses),
        question=any(sentence.endswith(("?", "？")) for sentence in said[-4:]),
    )
