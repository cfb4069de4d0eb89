"""Set a turn's claims, and the checks that were asked for, against the checks that ran."""

import posixpath
from collections.abc import Sequence
from itertools import takewhile

from jevk.kernel.support.text import one_line
from jevk.points._shared.shell import parse
from jevk.points._shared.text import quote
from jevk.points._shared.turn.checks import Check
from jevk.points._shared.turn.claims import Claims
from jevk.points._shared.turn.edits import Edit
from jevk.points._shared.turn.output_patterns import read_output
from jevk.points._shared.turn.requests import ordered_checks, ordered_commands, says
from jevk.points._shared.turn.runners import RUNNERS, matches, runner_of
from jevk.points._shared.turn.work import Step, Work, checks_in, edits_in
from jevk.points.completion.failures import (
    failing_names,
    is_known_to_the_user,
    is_unrelated,
    standing_failures,
)
from jevk.points.completion.rules import Gap

# The kinds of check that support a claim about each kind. A project's `lint` task often checks types too.
_SUPPORTED_BY = {
    "test": ("test", "any"),
    "types": ("types", "build", "lint", "any"),
    "build": ("build", "types", "test", "run", "any"),
    "lint": ("lint", "build", "any"),
    "any": ("test", "types", "build", "lint", "run", "any"),
}
_SHORT_REQUEST = 300
_NOUNS = {"test": "test run", "types": "type check", "build": "build", "lint": "lint run", "any": "check"}


class Evidence:
    """The checks of a session, and which of them ran after the last edit that matters."""

    def __init__(self, work: Work, claims: Claims) -> None:
        self.work, self.claims = work, claims
        self.checks = checks_in(work.steps)
        self.last_edit, self.fresh = self._since_last_edit()

    def failure(self) -> Gap | None:
        """A failed check that contradicts the closing words."""
        work, claims = self.work, self.claims
        for check in standing_failures(self.checks, self.fresh, all_tests=claims.scope == "whole"):
            denied = check.kind == "test" and "test" in claims.checks and claims.scope != "some"
            may_be_known = not denied or check.output.shows("environment")
            if self._contradicts(check) and not (may_be_known and is_known_to_the_user(check, work)):
                since = "has not passed since" if check in self.fresh else "has not been run in full since"
                return Gap("failing", f"{check.name} failed{_shown(check.output.trouble)} and {since}.")
        last = checks_in(work.turn)[-1:] if "any" in claims.checks and claims.about_ci else []
        red = next((check for check in last if _shows_red_ci(check)), None)
        return Gap("failing", f"{red.name} shows a check that failed.") if red else None

    def names_the_failure(self) -> bool:
        """The closing words point at a test that fails, and do not also say that all tests pass."""
        claims = self.claims
        names = {
            name for check in self.fresh if check.state == "failed" for name in failing_names(check.output)
        }
        return not (
            "test" in claims.checks and claims.scope != "some" and not claims.counts
        ) and claims.mentions(names)

    def unsupported_claim(self) -> Gap | None:
        """A check that is said to have passed, and is not known to have."""
        claims = self.claims
        kinds = [kind for kind in _SUPPORTED_BY if kind in claims.checks]
        if not checks_in(self.work.turn) and not edits_in(self.work.turn, "code", "settings"):
            # With nothing done, the words may be about CI, a run of the user's, or someone else's report.
            if "test" not in kinds or read_output(self.work.request).shows("passed"):
                return None
            if not self.checks and (claims.ran or "test" in ordered_checks(self.work.request)):
                return Gap("absent", "No tests were run.")
            kinds = ["test"] * (claims.scope != "some")
        hooked = any(check.kind == "hook" and check.state == "passed" for check in self.fresh)
        if self.work.read_foreign_job or (hooked and "hook" in claims.text):  # A hook may print nothing.
            return None
        # A later edit is held only against the weightiest claim, which comes first.
        for kind in kinds:
            lacking = not self._passed(kind) if kind == kinds[0] else not (hooked or self._supporting(kind))
            if lacking and (gap := self._lack(kind)):
                return gap
        for command in claims.commands:
            if _runs_several_checks(command) and not self._has_passed(command):
                return Gap("partial", f"{quote(command)} has not passed{self._since()}.")
        tests = [check for check in self.checks if check.kind == "test" and check.state != "unstarted"]
        if claims.scope == "whole" and tests and all(check.runner.selection for check in tests):
            return Gap("partial", f"Only some of the tests were run: {tests[-1].name}.")
        for check in tests[-1:] * ("skip" not in claims.text):
            skipped = check.output.count("skipped")
            if skipped and check.output.count("passed") + skipped in claims.counts:
                return Gap("partial", f"{check.name} skipped {skipped} of the tests that are said to pass.")
        return None

    def unchecked(self) -> Gap | None:
        """No check of any kind has passed since the last edit."""
        return None if self._passed("any") or self.work.read_foreign_job else self._lack("any")

    def not_run(self) -> Gap | None:
        """A check that the request asks for, and that the agent did not even try."""
        tried = {kind for check in checks_in(self.work.turn) for kind in (check.kind, check.runner.kind)}
        if len(self.work.request) > _SHORT_REQUEST and not edits_in(self.work.turn, "code"):
            return None  # A long text says how to check code, and none was changed.
        for kind in ordered_checks(self.work.request):
            if tried.isdisjoint(_SUPPORTED_BY[kind]):
                return Gap("not-run", f"The request asks for a {_NOUNS[kind]}, and none was made.")
        for command in filter(_runs_several_checks, ordered_commands(self.work.request)):
            if not any(matches(check.command, command) for check in checks_in(self.work.turn)):
                return Gap("not-run", f"The request asks for {quote(command)}, which was not run.")
        return None

    def missing(self, required: Sequence[str]) -> Gap | None:
        """A required check that has not passed. One that was tried may be reported as failing instead."""
        for command in required:
            tried = any(matches(check.command, command) for check in self.fresh)
            if not self._has_passed(command) and not (
                tried and (self.claims.admits_failure or self.claims.untested)
            ):
                return Gap(
                    "required", f"{quote(command)} is a required check, and has not passed{self._since()}."
                )
        return None

    def _since_last_edit(self) -> tuple[Edit | None, set[Check]]:
        fresh: set[Check] = set()
        steps = self.work.steps
        for index in range(len(steps) - 1, -1, -1):
            step = steps[index]
            if isinstance(step, Check):
                fresh.add(step)
                continue
            # A change of settings counts only against this turn's word that the tests pass.
            recent = index >= len(steps) - len(self.work.turn) and "test" in self.claims.checks
            if (
                (step.kind == "code" or recent)
                and step.matters
                and not _mends_lint(step, steps[:index], fresh)
            ):
                return step, fresh
        return None, fresh

    def _contradicts(self, failed: Check) -> bool:
        claims, turn = self.claims, self.work.turn
        if any(matches(failed.command, command) for command in claims.commands):
            return True
        if failed.kind == "test" and "test" in claims.checks:
            return claims.scope != "some" or not (self._passed("test") and self._may_stay(failed))
        if failed not in turn:
            return failed.kind in claims.checks - {"any"} and failed in self.fresh
        if failed.kind in claims.checks or claims.checks == {"any"}:
            return True
        # Nothing is said of this check, so the question is whether the user must hear of it.
        relevant = failed.kind == "test" or failed in self.fresh
        reproduced = not edits_in(turn[: turn.index(failed)], "code") and not failed.output.shows(
            "environment"
        )
        return relevant and bool(edits_in(turn, "code")) and (reproduced or not self._may_stay(failed))

    def _may_stay(self, failed: Check) -> bool:
        """It is not the change's fault, and the user did not ask for this check to pass."""
        request = self.work.request[:_SHORT_REQUEST]
        wanted = says("fix_tests", request) or (
            failed.kind != "test" and failed.kind in ordered_checks(request)
        )
        return not wanted and is_unrelated(failed, self.work, self.fresh)

    def _passed(self, kind: str) -> bool:
        """Of several tries of the program, only the last says how it stands."""
        checks = [check for check in self._supporting(kind) if check in self.fresh]
        tries = [check for check in checks if check.kind == "run"][-1:]
        if kind == "any" and tries and tries[0].shell.error:  # That it builds does not outweigh a crash.
            checks = [check for check in checks if check.kind != "build"]
        checks = [check for check in checks if check.kind != "run"] + tries
        return any(check.state == "passed" for check in reversed(checks))

    def _has_passed(self, command: str) -> bool:
        narrowed = any(
            (runner := runner_of(each, "")) and runner.selection for each in parse(command).commands
        )
        return any(
            matches(check.command, command)
            and check.state == "passed"
            and (narrowed or not check.runner.selection)
            for check in self.fresh
        )

    def _supporting(self, kind: str) -> list[Check]:
        kinds = _SUPPORTED_BY[kind]
        return [check for check in self.checks if check.runner.kind in kinds or check.kind in kinds]

    def _lack(self, kind: str) -> Gap | None:
        supporting = self._supporting(kind)
        latest = next((check for check in reversed(supporting) if check in self.fresh), None)
        state = latest.state if latest else None
        if latest and state == "empty":
            return Gap("empty", f"{latest.name} ran no tests{_shown(latest.output.shows('empty'))}.")
        if latest and state in ("unstarted", "failed"):
            explained = (
                state == "unstarted"
                and not self.claims.checks
                and self.claims.mentions({latest.command.program})
            )
            if explained or is_known_to_the_user(latest, self.work) or (kind == "any" and not self.last_edit):
                return None
            return Gap("failing", f"{latest.name} {'failed' if state == 'failed' else 'did not start'}.")
        if not edits_in(self.work.steps, "code", "settings"):
            return None
        if latest and state == "running":
            return Gap("unshown", f"{latest.name} has not finished.")
        if latest and state == "unshown":
            return Gap(
                "unshown", f"The exit status of {latest.name} was hidden, and its output shows no result."
            )
        if self.last_edit and (passed := [check for check in supporting if check.state == "passed"]):
            return Gap("stale", f"{passed[-1].name} last passed before {_name(self.last_edit)} was changed.")
        return Gap("absent", f"No {_NOUNS[kind]} has passed{self._since()}.")

    def _since(self) -> str:
        return f" since {_name(self.last_edit)} was changed" if self.last_edit else ""


def _mends_lint(edit: Edit, before: Sequence[Step], later: set[Check]) -> bool:
    """An edit that answers a linter's complaint only tidies what the tests have seen."""
    for check in takewhile(lambda check: check.kind in ("lint", "types"), reversed(checks_in(before))):
        if check.state == "failed":
            if any(run.kind == check.kind and run.state == "passed" for run in later):
                return True
        elif f"{posixpath.basename(edit.path)}:" in check.output.text:  # A warning, with its line number.
            return True
    return False


def _shows_red_ci(check: Check) -> bool:
    is_ci = check.shell.error and RUNNERS["ci"].match(check.command.line[:200])
    return bool(is_ci and check.output.shows("failed_job"))


def _runs_several_checks(command: str) -> bool:
    return any((runner := runner_of(each, "")) and runner.kind == "any" for each in parse(command).commands)


def _name(edit: Edit) -> str:
    return one_line(posixpath.basename(edit.path), 80)


def _shown(line: str) -> str:
    return f" ({quote(line)})" if line else ""
