"""Which failed checks still stand, and which of those the agent must answer for."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from jevk.points._shared.turn.checks import Check
from jevk.points._shared.turn.claims import read_claims
from jevk.points._shared.turn.output_patterns import Output
from jevk.points._shared.turn.work import Work, checks_in, edits_in

# A pass of the second kind also clears a failure of the first.
_IMPLIED_BY = {"types": ("build",), "build": ("test",), "any": ("test",)}
_TESTED_UNBUILT = ("js", "python")  # Their tests run on the source, and say nothing of the build.
_TEST_NAME = re.compile(r"\b(?:[A-Z]\w{1,80}Tests?|test_\w{1,80}|[\w-]{1,80}[._](?:test|spec))\b")
_MAX_CHECKS = 200  # Each failure is compared with every later run.


def standing_failures(checks: Sequence[Check], fresh: set[Check], *, all_tests: bool) -> Iterator[Check]:
    """Failed checks that no later run has cleared, latest first.

    `fresh` are the checks after the last edit. With `all_tests`, a failed full run needs a full run again.
    """
    later: list[Check] = []
    for check in reversed(checks[-_MAX_CHECKS:]):
        if check.state == "failed" and check.runner.kind != "hook" and check.kind != "run":
            # With no edit in between, a search that finds no failure does not undo one that was seen.
            runs = [run for run in later if check not in fresh or not run.passed_by_silence]
            rerun = any(_same_command(run, check) and run.state in ("passed", "failed") for run in runs)
            passed = [run for run in runs if run.state == "passed" and run.kind not in ("run", "hook")]
            if not rerun and not _is_cleared(check, passed, check not in fresh, all_tests):
                yield check
        later.append(check)


def is_known_to_the_user(failed: Check, work: Work) -> bool:
    """The agent reported this failure when it stopped earlier."""
    return any(
        any(check is failed or _same_failure(check, failed) for check in checks_in(exchange.steps))
        and any(read_claims(said).admits_failure for said in exchange.reports if said != work.closing)
        for exchange in work.exchanges
    )


def failing_names(output: Output) -> set[str]:
    """The names of the tests and test files that failed."""
    words = re.findall(r"[\w.-]{5,100}", "\n".join(output.all("named")))
    words = words or _TEST_NAME.findall("\n".join(output.all("failed") + output.all("suspect")))
    words += [part for word in words for part in word.split(".")]
    return {word for word in words if re.search(r"(?i).(?:test|spec)|test[^s]", word)}


def is_unrelated(failed: Check, work: Work, fresh: set[Check]) -> bool:
    """The evidence shows that the agent's change did not cause the failure."""
    if failed.output.shows("environment"):
        return True
    passed = {check.kind for check in fresh if check.state == "passed"}
    # A run before the first edit proves less: what failed there may be the very thing to fix.
    if passed & {"test", "run"} and any(_same_failure(baseline, failed) for baseline in work.baselines):
        return True
    if "test" not in passed:
        return False
    edited = {_key(posixpath.basename(edit.path).partition(".")[0]) for edit in edits_in(work.turn, "code")}
    lines = failed.output.all("named") or failed.output.all("broken") + failed.output.all("suspect")
    report = _key("\n".join(lines))
    earlier = checks_in(work.steps[: work.steps.index(failed)])
    regressed = any(
        _same_command(check, failed) and check.state == "passed" and check not in fresh for check in earlier
    )
    return not regressed and not any(f"/{name}/" in f"/{report}/" for name in edited)


def _same_command(one: Check, other: Check) -> bool:
    if one.command.program == "git":  # Every commit runs the same hooks, unless it is told not to.
        return one.command.argv[:2] == other.command.argv[:2]
    return (one.command.directory, one.command.argv) == (other.command.directory, other.command.argv)


def _same_failure(known: Check, failed: Check) -> bool:
    if known.state != "failed":
        return False
    names = set(failed.output.all("named"))
    return names <= set(known.output.all("named")) if names else known.output.trouble == failed.output.trouble


def _is_cleared(failed: Check, later: Sequence[Check], edited_since: bool, all_tests: bool) -> bool:
    if failed.kind != "test":
        kinds = (failed.kind, "any", *_IMPLIED_BY.get(failed.kind, ()))
        if failed.kind == "build" and failed.runner.family in _TESTED_UNBUILT:
            kinds = ("build", "any")
        return any(check.kind in kinds or check.runner.kind == "any" for check in later)
    later = [check for check in later if check.kind in ("test", "any")]
    if not failed.output.shows("failed") or failed.output.shows("unstarted"):
        return bool(later)  # It was called wrongly or did not compile: no test is known to fail.
    family = failed.runner.family
    later = [check for check in later if not family or check.runner.family in ("", family)]
    if any(not check.runner.selection for check in later):
        return True
    chosen = {_key(word) for check in later for word in check.runner.selection}
    selection = failed.runner.selection
    if selection and all(any(key in _key(word) for key in chosen) for word in selection):
        return True
    # Go names each failure twice, by test and by package. Either list will do.
    lists = groupby(sorted(failed.output.all("named")), key=lambda line: line.startswith("---"))
    retried = any(all(any(_names(line, key) for key in chosen) for line in lines) for _, lines in lists)
    if not failed.output.shows("named"):  # After a fix, the tests that are picked will be those that failed.
        retried = bool(later) and edited_since
    return retried and not (all_tests and not selection)


def _key(selection: str) -> str:
    """A path, a dotted module or a test's id, in one spelling."""
    return "/".join(re.findall(r"[^\W_]+", re.sub(r"\.(?:py|rb|php|exs)\b", "", selection).lower())) or "?"


def _names(failure: str, key: str) -> bool:
    line = _key(failure)
    return key in line or key.removeprefix("tests/") in line
