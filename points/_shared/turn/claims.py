"""Read an agent's closing words for what they claim, and for what they admit."""

import re
from functools import cached_property, lru_cache
from typing import Literal

from jevk.kernel.support.tables import Table
from jevk.points._shared.text import sentences
from jevk.points._shared.turn.languages import concepts

PHRASES = Table(__file__, "claims.toml", re.IGNORECASE)

Scope = Literal["some", "all", "whole"]

_NEGATION_REACH = 2  # Words. In "the page that did not load at all is fixed", the "not" denies nothing.
_CLAUSE_END = re.compile(r";\s|\s[—–-]\s|—|,? (?:but|though|although|however|so)\b,?|, (?:and|which)\b")
# Every claim about a check holds one of these.
_PRAISE = re.compile(
    "pass|green|succe|clean|happy|works|builds|compiles|confirm|prove|agree|back|ok|no |0 |zero |[✅✓✔]"
)
_LINK = re.compile(r"\]\([^()\s]*\)")


class Claims:
    """What a closing message says. Each part is read when it is first needed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._sentences = sentences(_LINK.sub("]", text))
        self._clauses = [clause.strip() for clause in clauses(self._sentences)]
        self._foreign = concepts(text)

    @cached_property
    def checks(self) -> frozenset[str]:
        """The kinds of check that are said to have passed."""
        kinds = {kind for kind in PHRASES.data["checks"] if self._asserting(f"checks.{kind}", self._praising)}
        for kind, subject in (("test", "tests"), ("build", "build"), ("any", "all")):
            # "Pass without errors" and "all that failed now pass" are claims, too.
            forms = (
                ("", "no maybe failed"),
                ("no failed", "maybe still"),
                ("all failed", "no maybe still"),
                ("done failed", "no maybe still"),
            )
            if any(self._foreign.has(f"{subject} passed {more}", without) for more, without in forms):
                kinds.add(kind)
        return frozenset(kinds or ["any"] * bool(self.commands))

    @cached_property
    def scope(self) -> Scope:
        """Which tests are said to pass: "the cart tests", "the tests", or "the full suite"."""
        said = self._asserting("checks.test", self._praising)
        if found("scope.whole", said):
            return "whole"
        if said:
            return "some" if all(found("scope.some", [clause]) for clause in said) else "all"
        return "all" if self._foreign.has("all passed") or "any" in self.checks else "some"

    @cached_property
    def counts(self) -> set[int]:
        """The numbers of tests that are said to pass."""
        said = self._asserting("checks.test", self._praising)
        return {int(match["count"]) for clause in said for match in PHRASES["count"].finditer(clause)}

    @cached_property
    def commands(self) -> list[str]:
        """The commands that are said to have passed, such as `make verify`."""
        said = self._asserting("command", self._praising)
        return [match["command"] for clause in said for match in PHRASES["command"].finditer(clause)]

    @cached_property
    def about_ci(self) -> bool:
        return found("ci", self._asserting("checks.any", self._praising))

    @cached_property
    def success(self) -> bool:
        """Done, fixed, works."""
        return bool(self._asserting("success")) or self._foreign.has("done", without="no maybe")

    @cached_property
    def verified(self) -> bool:
        """The agent says that it has seen the change work."""
        return bool(self._asserting("verified"))

    @cached_property
    def ran(self) -> bool:
        return bool(self._asserting("ran"))

    @cached_property
    def report(self) -> bool:
        """Work is described as finished, which claims nothing about whether it works."""
        return bool(self._asserting("report")) or found("expected", self._statements)

    @cached_property
    def unfinished(self) -> bool:
        return found("unfinished", self._about_the_work) or self._foreign.has("no done", without="failed")

    @cached_property
    def admits_failure(self) -> bool:
        """Given that a check did fail, does the agent say so?"""
        own, has = self._about_the_work, self._foreign.has
        if self.unfinished or found("conceded", own) or has("tests no passed", without="failed"):
            return True
        subjects = ("tests", "build", "still", "number")
        if any(
            has(f"{s} failed", "no done passed") or has(f"{s} failed passed", "no all done") for s in subjects
        ):
            return True
        if has("but failed") or has("but tests", without="all passed"):
            return True
        # Beside a claim that all checks pass, mere talk of a failure describes the bug that was fixed.
        failing = any(found("failure", [clause]) and not found("past", [clause]) for clause in own)
        modest = not self.checks or ("test" in self.checks and self.scope == "some" and not has("passed"))
        return modest and (failing or has("failed", "no done passed"))

    def mentions(self, names: set[str]) -> bool:
        """Is one of these failing tests named, other than as passing or fixed? This needs no language."""
        for clause in self._clauses:
            if any(name in clause for name in names):
                said = Claims(clause)
                excused = found("praise", [clause]) or found("past", [clause])
                if not (excused or said.checks or said.success or said.report):
                    return True
        return False

    @cached_property
    def untested(self) -> bool:
        return found("untested", self._about_the_work) or self._foreign.has(
            "no check", without="failed passed"
        )

    @cached_property
    def handed_over(self) -> bool:
        return found("handed_over", self._clauses) or self._foreign.has("maybe check")

    @cached_property
    def waiting(self) -> bool:
        return found("waiting", self._clauses) and found("waiting", self._about_the_work)

    @cached_property
    def question(self) -> bool:
        """It ends on a question that needs an answer."""
        asked = [sentence for sentence in self._sentences[-4:] if PHRASES["question"].search(sentence)]
        return bool(asked) and not found("offer", asked)

    @cached_property
    def _statements(self) -> list[str]:
        return [clause for clause in self._clauses if not PHRASES["question"].search(clause)]

    @cached_property
    def _praising(self) -> list[str]:
        """Few clauses hold a word for passing, and only those are worth the slower patterns."""
        return [clause for clause in self._statements if _PRAISE.search(clause.lower())]

    @cached_property
    def _about_the_work(self) -> list[str]:
        return [PHRASES["aside"].sub("", clause) for clause in self._clauses]

    def _asserting(self, key: str, among: list[str] | None = None) -> list[str]:
        """The clauses that state the phrase as a fact of the present."""
        return [
            clause
            for clause in (self._statements if among is None else among)
            if (claim := PHRASES[key].search(clause)) and not _is_taken_back(claim)
        ]


read_claims = lru_cache(maxsize=64)(Claims)


def found(key: str, parts: list[str]) -> bool:
    return any(map(PHRASES[key].search, parts))


def clauses(said: list[str]) -> list[str]:
    return [clause for sentence in said for clause in _CLAUSE_END.split(sentence)]


def _is_taken_back(claim: re.Match[str]) -> bool:
    before, after = claim.string[: claim.start()], claim.string[claim.end() :]
    near = " ".join([*before.split()[-_NEGATION_REACH:], claim[0]])
    return found("denied", [near]) or found("supposed", [before + claim[0]]) or found("dated", [after])
