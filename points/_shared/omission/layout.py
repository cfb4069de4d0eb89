"""The structure of a command's output: the role of each line, and the blocks that lines form."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

import msgspec
import numpy as np

from jevk.kernel.support.tables import load_table
from jevk.kernel.support.text import strip_ansi
from jevk.points._shared.omission.columns import (
    Column,
    blocks,
    column,
    group_max,
    last_flagged,
    matching,
    numbered,
)
from jevk.points._shared.omission.line_table import LineTable
from jevk.points._shared.omission.markers import note, size
from jevk.points._shared.omission.words import Words

UNIT_LINES = 40  # A block up to this long stays or goes as one.

_REPEAT_LINES = 6
_MATCHED_CHARACTERS = 240  # Characters of a line that are matched. It bounds the work of every pattern.
_BLOCK_LINES = 120
_SPELT_COLOUR = re.compile(r"\^\[\[[\d;]*+m")
_RED = re.compile(r"\[(?:\d+;){0,3}(?:31|91|41|38;5;9)[;m]")
_OVERWRITTEN = re.compile(r"\n[^\n]*\r(?=[^\r\n])")
_STAMP = re.compile(
    r"\n(?:[^\t\n]{1,80}+\t[^\t\n]{1,80}+\t)?\ufeff?"  # `gh run view --log` puts the job and step first.
    r"\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*+Z?\]? ?"
)
# Of docker build, docker compose, and a monorepo's task runner.
_PREFIX = re.compile(
    r"\n(?:#\d+ \d+\.\d+ |[\w.-]++-\d+ +\| |[@\w/-]++:(?:test|lint|build|check|type)[\w:-]*+(?<=:) )"
)
_COMMIT = re.compile(r"commit [0-9a-f]{7}")
_NUMBER = re.compile(r"[1-9]\d*+")


class Role(msgspec.Struct, frozen=True):
    name: str
    tools: str
    patterns: list[str]
    examples: list[str]


class LineRoles(msgspec.Struct, frozen=True):
    roles: list[Role]
    words: dict[str, str]


@cache
def line_roles() -> LineRoles:
    return load_table(__file__, "line_roles.toml", LineRoles)


@cache
def _role_pattern() -> re.Pattern[str]:
    """One pattern for all roles. The number of the group that matches tells the role."""
    return re.compile("|".join(f"(?:{'|'.join(role.patterns)})()" for role in line_roles().roles))


def _plain(text: str) -> str:
    """As a terminal would show it, and without what a CI runner puts before each line."""
    text = _SPELT_COLOUR.sub("", strip_ansi(text))
    return _PREFIX.sub("\n", _STAMP.sub("\n", _OVERWRITTEN.sub("\n", text) if "\r" in text else text))


def role_names(lines: Sequence[str]) -> list[str]:
    """The role of each line, or an empty string. Much quicker than a whole `Layout`."""
    rounded = (_NUMBER.sub("1", _plain(block)).split("\n")[1:] for block in blocks(lines))
    templates, ids = numbered(line.strip()[:_MATCHED_CHARACTERS] for line in chain.from_iterable(rounded))
    names = ["", *(role.name for role in line_roles().roles)]
    found = [names[(match and match.lastindex) or 0] for match in map(_role_pattern().match, templates)]
    return [found[index] for index in ids.tolist()]


class Layout:
    """Lines that differ only in their numbers share a template, which is read once for all of them."""

    def __init__(self, output: str) -> None:
        self.lines = output.split("\n")
        self.table = LineTable([output], size(note("0" * 12)) + 1)
        self.plain = [line for block in blocks(self.lines) for line in _plain(block).split("\n")[1:]]
        rounded = (_NUMBER.sub("1", block).split("\n")[1:] for block in blocks(self.plain))
        indented, places = numbered(chain.from_iterable(rounded))
        self.indent = (column(map(len, indented)) - column(map(len, map(str.lstrip, indented))))[places]
        self.templates, merged = numbered([line.strip()[:_MATCHED_CHARACTERS] for line in indented])
        self.template = merged[places]
        self.words = Words(self.templates)
        self.blank = self.by_template(map(len, self.templates)) == 0
        self.red = matching(_RED.search, self.lines)
        matches = map(_role_pattern().match, self.templates)
        found = self.by_template((match and match.lastindex) or 0 for match in matches)
        self.roles = {role.name: found == group for group, role in enumerate(line_roles().roles, 1)}
        framed = np.roll(self.roles["frame"] & (self.indent > 0), -1)
        self.roles["error"] |= self.roles["message"] & (self.indent == 0) & framed  # A logged exception.
        self.is_git_log = bool(_COMMIT.match(self.plain[0]))
        self.head = self._heads()
        self.block_lines = np.bincount(self.head)[self.head]
        self.parent = self._parents()
        self.source = self._sources()
        self.first_copy = self.source == self.table.rows

    def by_template(self, values: Iterable[float]) -> Column:
        """A value for each template, spread over the rows."""
        spread: Column = column(values)[self.template]
        return spread

    def with_role(self, *roles: str) -> Column:
        rows: Column = np.any([self.roles[role] for role in roles], axis=0)
        return rows

    def blocks_with(self, flags: Column) -> Column:
        """The rows of each block that has a flagged row."""
        flagged: Column = group_max(flags, self.head, len(flags))[self.head]
        return flagged

    def with_headings(self, flags: Column) -> Column:
        """The flagged rows, with the first row of their block and their heading."""
        more = flags.copy()
        more[self.head[more]] = True
        more[self.parent[more]] = True
        return more

    def _heads(self) -> Column:
        """By row, the first row of its block. A row that is in no block is its own head.

        A failure lasts until routine output resumes. A diagnostic includes the indented lines below it.
        """
        rows = self.table.rows
        reports, diagnostics = self.with_role("failure", "crash"), self.with_role("error", "warning")
        report = last_flagged(reports)
        routine = last_flagged(self.with_role("passed", "summary", "step", "progress", "exit"))
        reported = (report > routine) & (rows - report < _BLOCK_LINES)
        diagnostic = last_flagged(diagnostics)
        hanging = ((self.indent > self.indent[diagnostic]) | self.with_role("frame", "message")) & ~self.blank
        diagnosed = (diagnostic > np.maximum(routine, last_flagged(~hanging & ~diagnostics))) & (
            diagnostic >= 0
        )
        return np.where(reported, report, np.where(diagnosed, diagnostic, rows))

    def _parents(self) -> Column:
        """By row, the heading that it stands under, such as a file's name above its indented warnings."""
        flush = last_flagged((self.indent == 0) & ~self.blank)
        opening = last_flagged(np.roll(self.blank, 1) & ~self.blank)
        titled = self.by_template(template.endswith(":") for template in self.templates) > 0
        parents = np.where((self.indent == 0) & titled[opening], opening, flush)
        if self.is_git_log:
            parents = last_flagged(matching(_COMMIT.match, self.plain))
        return np.where((parents < 0) | self.blank, self.table.rows, parents)

    def _sources(self) -> Column:
        """By row, where it first stood, if it is in a run of lines that repeats an earlier run exactly."""
        source = self.table.rows.copy()
        ids = numbered(self.lines)[1].astype(np.uint64)
        if len(ids) <= _REPEAT_LINES:
            return source
        windows = np.zeros(len(ids) - _REPEAT_LINES + 1, np.uint64)
        for step in range(_REPEAT_LINES):
            windows = windows * np.uint64(0x9E3779B97F4A7C15) + ids[step : step + len(windows)]
        _, first, which = np.unique(windows, return_index=True, return_inverse=True)
        repeated = np.flatnonzero(first[which] < np.arange(len(windows)))
        for step in range(_REPEAT_LINES):
            source[repeated + step] = first[which[repeated]] + step
        while (source[source] != source).any():
            source = source[source]
        return source
