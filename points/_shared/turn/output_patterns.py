"""Read a command's output for what it says of itself."""

import re
from functools import cached_property

from jevk.kernel.events import ToolResult
from jevk.kernel.support.tables import Table
from jevk.kernel.support.text import strip_ansi

SIGNS = Table(__file__, "output_patterns.toml")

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
        self.text = text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"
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

    def shows(self, sign: str) -> str:
        """The last line with that sign of output_patterns.toml, or nothing."""
        if sign not in self._found:
            self._found[sign] = next(filter(SIGNS[sign].search, reversed(self.lines)), "")
        return self._found[sign]

    @property
    def trouble(self) -> str:
        """The line that shows a failure best."""
        return next(filter(None, map(self.shows, ("named", "failed", "broken", "suspect", "unstarted"))), "")

    @property
    def last(self) -> str:
        return self.lines[-1] if self.lines else ""

    def all(self, sign: str) -> list[str]:
        return list(filter(SIGNS[sign].search, self.lines))

    def without(self, echoed: set[str]) -> "Output":
        return Output("\n".join(line for line in self.lines if line not in echoed)) if echoed else self


def went_wrong(step: ToolResult) -> bool:
    """By its exit status, or by the last lines of a command that may have hidden that."""
    if step.refused or step.running:
        return False
    if step.error or step.exit_code:
        return True
    hidden = step.command and (step.exit_code is None or "|" in step.command or ";" in step.command)
    end = Output(step.output[-_GLANCE:] if hidden and not _VIEWING.match(step.command) else "")
    return bool(end.text and (end.shows("failed") or end.shows("broken")))
