"""Read a command's output for what it says of itself."""

import re
from functools import cached_property, lru_cache

from jevk.kernel.events import ToolResult
from jevk.kernel.support.tables import Table
from jevk.kernel.support.text import strip_ansi

PATTERNS = Table(__file__, "output_patterns.toml")

# Runners sum up at the end, and a command that cannot start says so at once.
_HEAD, _TAIL = 2_000, 12_000
_GLANCE = 1_000  # This much is read of every command's output.
_VIEWING = re.compile(r"(?:cd \S+ && )?(?:cat|head|tail|grep|rg|sed|git|gh|echo)\b")
_LONGEST_LINE = 240
# What compose, turbo and pnpm put before each line of the program that they run.
_PREFIX = re.compile(r"^(?:[\w.-]+[-_]\d+ +\| |[@\w/.-]+(?::| )(?:test|build|lint|typecheck): )")
_STREAM = re.compile(r"</?(?:stdout|stderr|output)>")
_EXIT = re.compile(
    r"(?:^\W*(?:Error: )?(?:Exit code:?|Process exited with code|returncode>)|<exit_code>) ?(-?\d{1,4})\b"
)


class Output:
    def __init__(self, text: str) -> None:
        self.text = _clip(text)
        self._found: dict[str, str] = {}

    @cached_property
    def lines(self) -> list[str]:
        plain = _STREAM.sub("\n", strip_ansi(self.text)).splitlines()
        return [bare[:_LONGEST_LINE] for line in plain if (bare := _PREFIX.sub("", line.strip()).strip())]

    @property
    def exit_code(self) -> int | None:
        """Where the host wrote it in front of the text."""
        found = _EXIT.search(self.text[:300])
        return int(found[1]) if found else None

    def shows(self, pattern: str) -> str:
        """The last line that matches this pattern of output_patterns.toml, or nothing."""
        if pattern not in self._found:
            self._found[pattern] = next(
                filter(PATTERNS[pattern].search, reversed(self._candidates(pattern))), ""
            )
        return self._found[pattern]

    @property
    def has_test_summary(self) -> bool:
        return bool(self.shows("passed") or self.shows("failed"))

    @property
    def trouble(self) -> str:
        """The line that shows a failure best."""
        return next(filter(None, map(self.shows, ("named", "failed", "broken", "suspect", "unstarted"))), "")

    @property
    def last(self) -> str:
        return self.lines[-1] if self.lines else ""

    def count(self, word: str) -> int:
        """The number that the summary gives for "passed" or "skipped"."""
        found = re.search(rf"(\d{{1,6}}) {word}", self.shows("passed"))
        return int(found[1]) if found else 0

    def all(self, pattern: str) -> list[str]:
        return list(filter(PATTERNS[pattern].search, self._candidates(pattern)))

    def _candidates(self, pattern: str) -> list[str]:
        """The lines that hold one of the pattern's keywords, where it has any."""
        if pattern not in PATTERNS.data["keywords"]:
            return self.lines
        keyword = PATTERNS[f"keywords.{pattern}"].search
        return [line for line in self.lines if keyword(line.lower())]

    def without(self, echoed: set[str]) -> "Output":
        return read_output("\n".join(line for line in self.lines if line not in echoed)) if echoed else self


def read_output(text: str) -> Output:
    """Several points ask about the same output, so its answers are kept."""
    return _cached(_clip(text))


_cached = lru_cache(maxsize=256)(Output)


def _clip(text: str) -> str:
    return text if len(text) <= _HEAD + _TAIL + 1 else f"{text[:_HEAD]}\n{text[-_TAIL:]}"


def went_wrong(step: ToolResult) -> bool:
    """By its exit status, or by the last lines of a command that may have hidden that."""
    if step.refused or step.running:
        return False
    if step.error or step.exit_code:
        return True
    hidden = step.command and (step.exit_code is None or "|" in step.command or ";" in step.command)
    end = read_output(step.output[-_GLANCE:] if hidden and not _VIEWING.match(step.command) else "")
    return bool(end.text and (end.shows("failed") or end.shows("broken")))
