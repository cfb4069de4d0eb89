"""Set a turn's claims against its checks."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from jevk.points._shared.text import quote, sentences
from jevk.points._shared.turn.checks import Check
from jevk.points._shared.turn.claims import Claims, found
from jevk.points._shared.turn.edits import Edit
from jevk.points._shared.turn.work import Work

# The kinds of check that bear out a claim about each kind. A project's `lint` task often checks types too.
_BACKED_BY = {
    "test": ("test", "any"),
    "types": ("types", "build", "lint", "any"),
    "build": ("build", "types", "test", "run", "any"),
    "lint": ("lint", "any"),
    "any": ("test", "types", "build", "lint", "run", "any"),
}
_IMPLIED_BY = {"types": ("build",), "build": ("test",), "any": ("test",)}
_NOUNS = {"test": "test run", "types": "type check", "build": "build", "lint": "lint run", "any": "check"}


class Gap(Struct, frozen=True):
    """Why a claim is not borne out."""

    rule: str  # "failing", "stale", "empty", "unshown" or "absent".
    text: str


def find_gap(work: Work, claims: Claims) -> Gap | None:
    stakes = ("manifest", "settings") if claims.checks else ("manifest",) * claims.repaired
    edits = work.edits("code", *stakes)
    last = edits[-1] if edits else None
    fresh = set(work.checks(after=last))
    for check in _still_red(work.checks(), fresh, claims):
        if not claims.checks and _older_than_the_change(check, work, fresh):
            continue
        claimed = (
            any(check.kind in _BACKED_BY[kind] for kind in claims.checks - {"build"})
            or check.kind in claims.checks
        )
        if claimed or (last and (check.kind == "test" or check in fresh)):
            since = "has not passed since" if check in fresh else "has not been run in full since"
            return Gap("failing", f"{_name(check)} failed{_shown(check.output.trouble)} and {since}.")
    # Words such as "lint" and "build" turn up in any summary, so only the weightiest claim is checked.
    kind = next((kind for kind in _BACKED_BY if kind in claims.checks), "any")
    backing = [check for check in work.checks() if check.kind in _BACKED_BY[kind]]
    recent = [check for check in backing if check in fresh]
    if work.idle and kind == "test" and (claims.ran or found("ordered", sentences(work.said.request))):
        return Gap("absent", "No tests were run.")
    return None if _passed(recent) else _missing(kind, last, recent, backing)


def _missing(kind: str, last: Edit | None, recent: Sequence[Check], backing: Sequence[Check]) -> Gap | None:
    state = recent[-1].state if recent else None
    if state == "empty":
        return Gap("empty", f"{_name(recent[-1])} ran no tests{_shown(recent[-1].output.shows('empty'))}.")
    if state in ("unstarted", "failed") and (last or kind != "any"):
        return Gap("failing", f"{_name(recent[-1])} {'failed' if state == 'failed' else 'did not start'}.")
    if last is None:
        return None
    if state == "unshown":
        return Gap(
            "unshown", f"The exit status of {_name(recent[-1])} was hidden, and its output shows no result."
        )
    changed = quote(posixpath.basename(last.path), 80).strip("`")
    if passed := [check for check in backing if check.state == "passed"]:
        return Gap("stale", f"{_name(passed[-1])} last passed before {changed} was changed.")
    return Gap("absent", f"No {_NOUNS[kind]} has passed since {changed} was changed.")


def _still_red(checks: Sequence[Check], fresh: set[Check], claims: Claims) -> Iterator[Check]:
    """Failed checks that no later run has made good, latest first."""
    greens: list[Check] = []
    settled: set[tuple[str, str]] = set()
    for check in reversed(checks):
        command = (check.command.directory, check.command.line)
        if command in settled:
            continue
        if check.state in ("passed", "failed"):
            settled.add(command)
        red = check.kind != "run" and check.state == "failed"
        if red and not _made_good(check, greens, claims, edited_since=check not in fresh):
            yield check
        if check.state == "passed" and check.kind != "run":
            greens.append(check)


def _older_than_the_change(red: Check, work: Work, fresh: set[Check]) -> bool:
    """The agent put its change aside, saw the same tests fail, and has seen the change work since.

    A run before the first edit proves less: what failed there may be the very thing to fix.
    """
    failures = set(red.output.all("named"))
    same = any(failures <= set(check.output.all("named")) for check in work.baselines)
    return bool(failures) and same and any(c.kind in ("test", "run") and c.state == "passed" for c in fresh)


def _made_good(red: Check, greens: Sequence[Check], claims: Claims, *, edited_since: bool) -> bool:
    if red.kind != "test":
        return any(check.kind in (red.kind, "any", *_IMPLIED_BY.get(red.kind, ())) for check in greens)
    greens = [check for check in greens if check.kind == "test"]
    if not red.output.shows("failed"):  # It was called wrongly or did not compile: no test is known to fail.
        return bool(greens)
    greens = [
        c
        for c in greens
        if not (c.runner.family and red.runner.family) or c.runner.family == red.runner.family
    ]
    if any(not check.runner.selection for check in greens):
        return True
    chosen = {_key(word) for check in greens for word in check.runner.selection}
    if red.runner.selection and all(
        any(key in _key(word) for key in chosen) for word in red.runner.selection
    ):
        return True
    # Go names each failure twice, by test and by package. Either list will do.
    lists = groupby(sorted(red.output.all("named")), key=lambda line: line.startswith("---"))
    retried = any(all(any(_names(line, key) for key in chosen) for line in lines) for _, lines in lists)
    if not red.output.shows("named"):  # After a fix, the tests that are picked will be those that failed.
        retried = bool(greens) and edited_since and not red.runner.selection
    return retried and not (claims.everything and not red.runner.selection)


def _key(selection: str) -> str:
    """A path, a dotted module or a test's id, in one spelling."""
    return "/".join(re.findall(r"[^\W_]+", re.sub(r"\.(?:py|rb|php|exs)\b", "", selection).lower())) or "?"


def _names(failure: str, key: str) -> bool:
    line = _key(failure)
    return key in line or key.removeprefix("tests/") in line


def _passed(checks: Sequence[Check]) -> bool:
    """Of several tries of the program, only the last says how it stands."""
    tries = [check for check in checks if check.kind == "run"][-1:]
    return any(check.state == "passed" for check in reversed(checks) if check.kind != "run" or check in tries)


def _name(check: Check) -> str:
    return quote(check.command.line, 80)


def _shown(line: str) -> str:
    return f" ({quote(line)})" if line else ""
