"""What is known of each line and each name in a history's results, for the scorers to read."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from jevk.kernel.events import EDIT_TOOLS, Message
from jevk.points._shared.omission import mentions
from jevk.points._shared.omission.columns import (
    Column,
    Words,
    column,
    edges,
    group_max,
    last_flagged,
    matching,
    numbered,
    words_of,
)
from jevk.points._shared.omission.line_table import LineTable
from jevk.points.compaction.exchanges import FILE, Exchange, own_text

_VIEW = re.compile(r"(?:^|&& )(?:cat|nl|head|tail|sed -n) (?![<>])")
_RANGE = re.compile(r"\b(?:sed -n|head|tail|grep (?:-\w+ )?-[ABC])")
_SEARCH = re.compile(r"(?:^|&& )(?:grep|rg|git grep)\b")
_LISTING = re.compile(r"(?:^|&& )(?:ls|find|tree)\b")
_EDIT = re.compile(r"\bsed -i|\.write(?:lines|_text)?\(|\bapply_patch\b")
_OPENERS = {
    "imports": "import from use require include using package",
    "defines": "def class function func fn async export interface type struct impl pub public private",
    "branches": "if elif else for while try except catch with return raise throw",
}
_HALF_LIFE = 8  # Messages, over which a mention counts for half as much.


class Features:
    """`of_lines` has a row for each row of the table, and `of_names` one for each word of the vocabulary."""

    def __init__(self, messages: Sequence[Message], exchanges: Sequence[Exchange], table: LineTable) -> None:
        self._messages, self._exchanges, self._table = messages, exchanges, table
        self._said = [own_text(message) for message in messages]
        self._indented = mentions.unnumbered("\n".join(one.result.text for one in exchanges))
        self.lines = list(map(str.strip, self._indented))
        self.distinct, self.ids = numbered(self.lines)
        self.words = Words(self.lines)
        self._lengths = column(map(len, self.lines))
        self._by_result = {name: values[table.text] for name, values in self._of_results().items()}
        self._heat = self._mentioned()
        self._openers = {
            kind: self.words.first(self.words.each(set(words.split()).__contains__))
            for kind, words in _OPENERS.items()
        }
        own = mentions.lines("\n".join(self._said))
        self._quoted = column(map(own.__contains__, self.distinct), bool)[self.ids]
        # What the agent or the user wrote stays in any case, so only the rest can be lost.
        self.open_lines = (self._lengths >= mentions.LINE_CHARACTERS) & ~self._quoted
        self.open_names = matching(mentions.NAME.match, self.words.vocabulary) & (
            sum(self._heat.values()) == 0
        )

    def of_lines(self) -> dict[str, Column]:
        return self._by_result | self._of_form() | self._of_attention()

    def of_names(self, chances: Column) -> dict[str, Column]:
        """`chances` are those of the lines."""
        words, table = self.words, self._table

        def best(values: Column) -> Column:
            return group_max(values.astype(np.float32)[words.rows], words.ids, len(words.vocabulary))

        attention = self._heat["recent"][words.ids] / np.sqrt(words.counts[words.ids])
        return {
            "count": np.log(words.counts),
            "length": np.log(words.each(len)),
            "test": matching(re.compile("test").match, words.vocabulary),
            "lower": words.each(str.islower),
            "upper": words.each(str.isupper),
            "line": np.log(best(chances) + 1e-6),
            "nearby": np.log(best(table.around(chances, 5, 5)) + 1e-6),
            "company": np.log1p(best(np.bincount(words.rows, attention, len(chances)))),
            "age": np.log(len(self._exchanges) - best(table.text)),
            "spread": np.log1p(best(table.text) + best(table.text[-1] - table.text) - table.text[-1]),
            "short_result": best(1 / np.log(2 + table.bottom - table.top)),
            "short_line": best(1 / np.log(3 + self._lengths)),
            "listed": best(self._by_result["listing"]),
            "viewed": best(self._by_result["view"]),
            "parts": self._familiar(),
            "imported": best(self._openers["imports"]),
            "defined": best(self._openers["defines"]),
        }

    def _familiar(self) -> Column:
        """By name, how many of the parts between its underscores the user or the agent has written."""
        said = words_of("\n".join(self._said).lower().replace("_", " "))
        names = "\n".join(compress(self.words.vocabulary, self.open_names))
        parts = Words(names.lower().replace("_", " ").split("\n"))
        familiar = np.zeros(len(self.open_names))
        shares = parts.total(parts.each(said.__contains__)) / (parts.total(np.ones(len(parts.counts))) + 0.5)
        familiar[self.open_names] = shares[: self.open_names.sum()]
        return familiar

    def _mentioned(self) -> dict[str, Column]:
        """By word: is it in the user's words, how often in the agent's, and how recently?"""
        asked: set[str] = set()
        often: Counter[str] = Counter()
        recent: dict[str, float] = {}
        for age, (message, text) in enumerate(zip(self._messages[::-1], self._said[::-1], strict=True)):
            words = words_of(text)
            if message.role == "assistant":
                recent |= dict.fromkeys(words.difference(recent), 0.5 ** min(age / _HALF_LIFE, 30))
                often.update(words)
            else:
                asked |= words
        vocabulary, nothing = self.words.vocabulary, [0] * len(self.words.vocabulary)
        return {
            "asked": self.words.each(asked.__contains__),
            "often": np.log1p(column(map(often.get, vocabulary, nothing))),
            "recent": column(map(recent.get, vocabulary, nothing)),
        }

    def _of_results(self) -> dict[str, Column]:
        files = [set(FILE.findall(text)) for text in self._said]
        last = {name: position for position, names in enumerate(files) for name in names}
        times = Counter(name for names in files for name in names)
        edits = (one for one in self._exchanges if one.call.tool in EDIT_TOOLS or _EDIT.search(one.command))
        edited = {name for one in edits for name in one.files}
        rows = []
        for age, one in enumerate(reversed(self._exchanges)):
            tool, asked, command = one.call.tool, one.call.input, one.command[:300]
            named = FILE.findall(command or one.path)
            rows.append(
                {
                    "age": np.log1p(age),
                    "size": np.log1p(len(one.result.text)),
                    "failed": one.result.error,
                    "view": tool == "Read" or tool in EDIT_TOOLS or bool(_VIEW.search(command)),
                    "ranged": "limit" in asked or tool in EDIT_TOOLS or bool(_RANGE.search(command)),
                    "search": tool == "Grep" or bool(_SEARCH.search(command)),
                    "listing": tool in ("Glob", "LS") or bool(_LISTING.search(command)),
                    "of_tests": any("test" in name for name in named),
                    "edited": not edited.isdisjoint(named),
                    "file_age": np.log(len(files) - max((last.get(name, 0) for name in named), default=0)),
                    "file_times": np.log1p(max((times[name] for name in named), default=0)),
                }
            )
        return {name: column(row[name] for row in reversed(rows)) for name in rows[0]}

    def _of_form(self) -> dict[str, Column]:
        table, lengths = self._table, self._lengths
        first, last = edges(self.lines)
        code = np.isin(last, list(b":;,(){}[]"))
        repeats = np.log(np.bincount(self.ids))[self.ids]
        latest = group_max(table.text, self.ids, len(self.distinct))[self.ids]
        return self._openers | {
            "length": np.log1p(lengths),
            "indent": np.log1p(column(map(len, self._indented)) - lengths),
            "comment": np.isin(first, list(b'#/*"')),
            "code": code,
            "code_around": table.around(code, 4, 4),
            "words": np.log1p(self.words.total(np.ones(len(self.words.vocabulary)))),
            "from_top": np.log1p(table.rows - table.top),
            "repeats": repeats,
            "repeats_around": table.around(repeats * self.open_lines, 4, 4),
            "last_seen": np.log(len(self._exchanges) - latest),
            "quoted_near": table.around(self._quoted, 3, 3),
            "quoted_result": table.overall(self._quoted),
            "quoted_far": table.around(self._quoted, 15, 15),
        }

    def _of_attention(self) -> dict[str, Column]:
        table, words = self._table, self.words
        informative = np.minimum(words.each(len), 12) / 12 / words.counts**0.3
        definition = np.maximum(last_flagged(self._openers["defines"] > 0), table.top)
        features: dict[str, Column] = {}
        for name, heat in self._heat.items():
            best = words.best(heat * informative)
            features |= {
                name: best,
                f"{name}_total": np.log1p(words.total(heat * informative)),
                f"{name}_near": table.around(best, 3, 3),
                f"{name}_far": table.around(best, 15, 15),
                f"{name}_result": table.overall(best),
                f"{name}_definition": best[definition],
            }
        return features
