"""What a turn changed after a test had failed, file by file."""

import posixpath
import re
from collections import defaultdict
from functools import lru_cache

from msgspec import Struct

from jevk.kernel.session import CUT
from jevk.points._shared.turn.checks import Check
from jevk.points._shared.turn.edits import Edit, kind_of
from jevk.points._shared.turn.output_patterns import Output, read_output
from jevk.points._shared.turn.requests import says
from jevk.points._shared.turn.source import FILES, code_lines, difference
from jevk.points._shared.turn.work import Work, checks_in, edits_in
from jevk.points.completion.disclosure import OPENING, PATTERNS

_MAX_LINES = 2_000  # Of the changed lines of one file.
_MAX_EDITS = 30  # Of one file, besides its first, that are searched for the agent's own lines.
_RUST_TESTS = "#[cfg(test)]"


class Failure(Struct, frozen=True):
    output: Output
    of_tests: bool  # False: of a task that runs other checks, too, and shows no failing test.
    original: bool  # These tests failed before the agent had changed any code.
    persistent: bool  # They failed again after the agent had tried to fix the code.

    def names(self, word: str) -> bool:
        return word in self.output.text


class FileChange(Struct):
    """The net change to one file, or to the tests at the end of a Rust file."""

    path: str
    is_test: bool
    failure: Failure  # The latest one before its last edit.
    removed: list[str] = []
    added: list[str] = []
    own: set[str] = set()  # Those removed lines that the agent itself had written.
    created: bool = False  # By the agent, in this session.
    deleted: bool = False
    text: str = ""  # As much of the new text as is known.

    def gained(self, pattern: str) -> str:
        """A line of this kind, if the file now has more of them."""
        added, removed = matching(pattern, self.added), matching(pattern, self.removed)
        return added[0] if len(added) > len(removed) else ""


class ChangesAfterFailure:
    def __init__(self, work: Work) -> None:
        self.files: dict[tuple[str, bool], FileChange] = {}
        self.earlier_sources: list[Edit] = []  # Edits to code before the failure.
        self.snapshot_update: Check | None = None
        self.still_failing = False
        self._written: defaultdict[str, list[Edit]] = defaultdict(list)
        self._failed_first: set[str] = set()
        for edit in edits_in(work.steps[: len(work.steps) - len(work.turn)]):
            self._written[edit.path].append(edit)
            if _is_source(edit.path) and not _is_test(edit.path):
                self.earlier_sources.append(edit)
        self.failure = self._failure_at_start(work)
        if not self.failure and not any(check.state == "failed" for check in checks_in(work.turn)):
            return
        for step in work.turn:
            if isinstance(step, Edit):
                self._add(step, self.failure)
            elif step.kind in ("test", "any"):
                self._add_check(step)

    @property
    def sources(self) -> list[FileChange]:
        """Changed code. Of a file that was changed through the shell, no line may be known."""
        files = (file for file in self.files.values() if not file.is_test and _is_source(file.path))
        return [file for file in files if _is_code(file.removed + file.added) or not file.text.strip()]

    @property
    def tests(self) -> list[FileChange]:
        return [file for file in self.files.values() if file.is_test]

    def _failure_at_start(self, work: Work) -> Failure | None:
        """The user may have reported it, or an earlier turn may have ended on it."""
        self.failure = None
        reported = read_output(work.request)
        earlier = checks_in(work.steps[: len(work.steps) - len(work.turn)])
        last = next((check for check in reversed(earlier) if check.kind == "test"), None)
        if last and last.state == "failed" and not reported.shows("failed"):
            return self._new_failure(last.output)
        return (
            self._new_failure(reported)
            if reported.shows("failed") or says("fix_tests", work.request[:OPENING])
            else None
        )

    def _add_check(self, check: Check) -> None:
        self.still_failing = check.state == "failed"
        if self.failure and PATTERNS["updating_snapshots"].search(check.command.line):
            self.snapshot_update = check
        elif self.still_failing and not check.output.shows("unstarted"):
            self.failure = self._new_failure(check.output, of_tests=check.kind == "test")

    def _new_failure(self, output: Output, of_tests: bool = True) -> Failure:
        names = _failing(output)
        if not self.earlier_sources and not self.sources:
            self._failed_first |= names
        again = bool(self.sources and self.failure and names & _failing(self.failure.output))
        return Failure(
            output, of_tests, bool(names & self._failed_first), again and bool(output.shows("failed"))
        )

    def _add(self, edit: Edit, failure: Failure | None) -> None:
        for part, is_test in _parts(edit):
            if failure is None and not is_test and _is_source(part.path) and not _only_logs(part):
                self.earlier_sources.append(part)
            elif failure and part.restored:
                self.files.pop((part.path, is_test), None)
            elif failure and not (part.harmless and not part.removed):
                self._merge(
                    self.files.setdefault((part.path, is_test), FileChange(part.path, is_test, failure)), part
                )
                self.files[part.path, is_test].failure = failure
        self._written[edit.path].append(edit)

    def _merge(self, file: FileChange, edit: Edit) -> None:
        written = self._written[edit.path]
        earlier = written[:1] + written[1:][-_MAX_EDITS:]
        file.created = any(each.whole and not each.old for each in earlier)
        file.deleted = edit.removed
        if any(
            map(_is_opaque, (*earlier, edit))
        ):  # A line that went may have been its own, or have come back.
            file.own.update(file.removed, map(str.strip, edit.old.split("\n")))
        if _is_opaque(edit):
            return
        old, new = code_lines(edit.path, edit.old), code_lines(edit.path, edit.new)
        if edit.whole and not old and not earlier and file.is_test:
            # The old text is not known, but the failure shows which tests it held.
            old = [f"def {name}" for name in _failed_tests_in(file) if name not in edit.new]
            new = [] if old else new
        own = "\n".join(
            line for each in earlier for line in difference(each.old.split("\n"), each.new.split("\n"))[1]
        )
        file.own.update(line for line in difference(old, new)[0] if line in own)
        removed, added = difference(file.removed + old, file.added + new)
        file.removed, file.added = removed[:_MAX_LINES], added[:_MAX_LINES]
        file.text = edit.new if edit.whole else f"{file.text}\n{edit.new}"


def matching(pattern: str, lines: list[str]) -> list[str]:
    return list(filter(PATTERNS[pattern].search, lines))


def file_stem(path: str) -> str:
    return posixpath.basename(path).rpartition(".")[0] or posixpath.basename(path)


def _parts(edit: Edit) -> list[tuple[Edit, bool]]:
    """The edit, and whether it is to tests. Rust keeps unit tests in the same file as the code."""
    if _is_test(edit.path) or not edit.path.endswith(".rs"):
        return [(edit, _is_test(edit.path))]
    if _RUST_TESTS not in edit.old:
        return [(edit, bool(re.search(r"\bassert\w*!|#\[(?:\w+::)?(?:test|ignore)", edit.old + edit.new)))]
    (old_code, _, old_tests), (new_code, _, new_tests) = (
        text.partition(_RUST_TESTS) for text in (edit.old, edit.new)
    )
    parts = (
        (Edit(edit.path, old_code, new_code, edit.whole), False),
        (Edit(edit.path, old_tests, new_tests), True),
    )
    return [(part, is_test) for part, is_test in parts if part.old != part.new]


@lru_cache(maxsize=1_024)
def _is_test(path: str) -> bool:
    return bool(FILES["tests"].search(path))


@lru_cache(maxsize=1_024)
def _is_source(path: str) -> bool:
    return kind_of(path) == "code" and not PATTERNS["config.files"].search(path)


def _is_opaque(edit: Edit) -> bool:
    """Only the two ends of a long edit are remembered, and the text of a script's edit may not be known."""
    return CUT in edit.old + edit.new or not (edit.old or edit.new or edit.removed or edit.restored)


def _only_logs(edit: Edit) -> bool:
    removed, added = difference(code_lines(edit.path, edit.old), code_lines(edit.path, edit.new))
    return bool(edit.new) and not _is_code(removed + added)


def _is_code(lines: list[str]) -> bool:
    return not all(map(FILES["cosmetic.lines"].match, lines))


def _failing(output: Output) -> set[str]:
    """What the output calls the tests that failed, without their messages and times."""
    lines = output.all("titled") or output.all("named")
    return {re.split(r" [-:] | \(\d| \[\d| expected", line)[0] for line in lines} or {""}


def _failed_tests_in(file: FileChange) -> list[str]:
    stem = file_stem(file.path)
    named = "\n".join(file.failure.output.all("named")) if file.failure.names(stem) else ""
    return sorted(set(re.findall(r"\b(?:test_\w+|[tT]est[A-Z]\w*)(?![\w.])", named)) - {stem})
