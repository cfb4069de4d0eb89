"""What the scorers read: facts about each piece of a history, each of its lines, and each name in them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from math import log1p

import numpy as np

from jevk.kernel.events import Message
from jevk.points._shared.omission import mentions
from jevk.points._shared.omission.columns import (
    Column,
    column,
    edges,
    group_max,
    last_flagged,
    numbered,
)
from jevk.points._shared.omission.line_table import LineTable
from jevk.points._shared.omission.words import Words
from jevk.points.compaction import edits
from jevk.points.compaction.attention import Attention
from jevk.points.compaction.exchanges import FILE, other_text
from jevk.points.compaction.pieces import Piece

_RANGE = re.compile(r"\b(?:sed -n|head|tail|grep (?:-\w+ )?-[ABC])")
_SEARCH = re.compile(r"(?:^|&& )(?:grep|rg|git grep)\b")
_LISTING = re.compile(r"(?:^|&& )(?:ls|find|tree|git status|rg --files)\b")
_DIFF = re.compile(r"\b(?:diff|git show)\b")
_FIRST_LINE = re.compile(r"sed -n ['\"]?(\d{1,6}),")
_PROSE, _CONFIG = (".md", ".mdx", ".rst", ".txt"), (".json", ".yaml", ".yml", ".toml", ".xml", ".lock")
# The features of its lines that a name takes over.
_NAME_SURROUNDINGS = """
    listing view edit report search in_turn file_edits file_request file_plan file_prose of_tests of_prose
    code request_near prose_near plan_near call_near edit_near parts_near often_far edited_far turn_over
    recent_edits
"""
_OPENERS = {
    "imports": "import from use require include using package",
    "defines": "def class function func fn async export interface type struct impl pub public private",
    "branches": "if elif else for while try except catch with return raise throw",
}


class Features:
    """`of_lines` has a row for each row of the table, and `of_names` one for each word of the vocabulary."""

    def __init__(self, messages: Sequence[Message], pieces: Sequence[Piece], table: LineTable) -> None:
        self._messages, self._pieces, self._table = messages, pieces, table
        self.shell_only = all(piece.exchange.command for piece in pieces)
        self._indented = mentions.unnumbered("\n".join(piece.body for piece in pieces))
        self.lines = list(map(str.strip, self._indented))
        self.distinct, self.ids = numbered(self.lines)
        self.words = Words(self.distinct).repeated(self.ids)
        self._lengths = column(map(len, self.distinct))[self.ids]
        self._attention = Attention(messages, pieces)
        self._heat = self._attention.of_words(self.words.vocabulary)
        self._heat["parts"] = self._attention.of_parts(self.words.vocabulary)
        self._by_piece = {name: values[table.text] for name, values in self._of_pieces().items()}
        self.in_edit = self._by_piece["edit"] > 0
        self._openers = {kind: self.words.first(each) for kind, each in self.words.listed(_OPENERS).items()}
        # Requests, prose and other calls are never shortened, so a line or a name in them cannot be lost.
        lasting = "\n".join(map(other_text, messages))
        self.lasting_lines = column(map(mentions.lines(lasting).__contains__, self.distinct), bool)[self.ids]
        self.long_lines = self._lengths >= mentions.LINE_CHARACTERS
        lasting_names = mentions.names(lasting)
        self.open_names = self.words.each(
            lambda word: word not in lasting_names and bool(mentions.NAME.match(word)),
            self.words.lengths >= mentions.NAME_CHARACTERS,
        ).astype(bool)

    @cached_property
    def of_lines(self) -> dict[str, Column]:
        return self._by_piece | self._of_form() | self._of_copies() | self._of_attention()

    def of_names(self) -> dict[str, Column]:
        words, table = self.words, self._table
        named = self.open_names[words.ids]
        rows, ids = words.rows[named], words.ids[named]

        def best(values: Column) -> Column:
            return group_max(values[rows].astype(np.float32), ids, len(words.vocabulary))

        company = words.total(np.maximum(self._heat["prose"], self._heat["edit"]) / np.sqrt(words.counts))
        return {
            "count": np.log(words.counts),
            "length": np.log(words.lengths),
            "test": words.each(lambda word: word.startswith(("test", "Test")), self.open_names),
            "lower": words.each(str.islower, self.open_names),
            "upper": words.each(str.isupper, self.open_names),
            **{name: best(self.of_lines[name]) for name in _NAME_SURROUNDINGS.split()},
            "company": np.log1p(best(company)),
            "recency": best(1 / (1 + self._by_piece["age"])),
            "spread": np.log1p(
                np.maximum(0, best(table.text) + best(table.text[-1] - table.text) - table.text[-1])
            ),
            "short_result": best(1 / np.log(2 + table.bottom - table.top)),
            "short_line": best(1 / np.log(3 + self._lengths)),
            "imported": best(self._openers["imports"]),
            "defined": best(self._openers["defines"]),
            **{
                f"heat_{source}": self._heat[source]
                for source in ("parts", "edit", "removed", "output", "plan")
            },
        }

    def _of_pieces(self) -> dict[str, Column]:
        messages, pieces = self._messages, self._pieces
        steps = pieces[-1].step
        turns = np.cumsum([one.role != "assistant" and bool(one.text) for one in messages]).tolist()
        files = [piece.exchange.files for piece in pieces]
        last_edit: dict[str, int] = {}
        last_call: dict[str, int] = {}
        edit_counts: Counter[str] = Counter()
        call_counts: Counter[str] = Counter()
        edits_before = [0]  # By step.
        for piece, names in zip(pieces, files, strict=True):
            if not piece.is_edit:
                changes = piece.exchange.changes_a_file
                edits_before.append(edits_before[-1] + changes)
                (edit_counts if changes else call_counts).update(names)
                (last_edit if changes else last_call).update(dict.fromkeys(names, piece.step))
        asked, named = (
            Counter(FILE.findall("\n".join(one.text for one in messages if (one.role == "assistant") is own)))
            for own in (False, True)
        )
        rows = []
        for piece, names in zip(pieces, files, strict=True):
            one, result = piece.exchange, not piece.is_edit
            tool, command = one.call.tool, one.command[:300]
            edited = max((last_edit.get(name, -1) for name in names), default=-1)
            rows.append(
                {
                    "age": log1p(steps - piece.step),
                    "turns_ago": log1p(turns[-1] - turns[one.position]),
                    "in_turn": turns[-1] == turns[one.position],
                    "edits_since": log1p(edits_before[-1] - edits_before[piece.step + 1]),
                    "size": log1p(len(piece.body)),
                    "failed": one.result.error,
                    "edit": piece.is_edit,
                    "write": piece.is_edit and tool == "Write",
                    "view": result and one.views_a_file,
                    "ranged": "limit" in one.call.input or bool(_RANGE.search(command)),
                    "search": tool == "Grep" or bool(_SEARCH.search(command)),
                    "listing": tool in ("Glob", "LS") or bool(_LISTING.search(command)),
                    "diff": bool(_DIFF.search(command)),
                    "report": tool in ("Agent", "Task", "TaskOutput"),
                    "of_tests": any("test" in name.lower() or "spec" in name for name in names),
                    "of_prose": any(name.endswith(_PROSE) for name in names),
                    "of_config": any(name.endswith(_CONFIG) for name in names),
                    "file_edits": log1p(max((edit_counts[name] for name in names), default=0)),
                    "file_calls": log1p(max((call_counts[name] for name in names), default=0)),
                    "file_asked": log1p(max((asked[name] for name in names), default=0)),
                    "file_named": log1p(max((named[name] for name in names), default=0)),
                    "file_edited_lately": (edited >= 0) / (1 + log1p(steps - edited)),
                    "file_edited_since": edited > piece.step,
                    "file_read_since": any(last_call.get(name, -1) > piece.step for name in names),
                }
            )
        table = np.array([list(row.values()) for row in rows], np.float32)
        found = dict(zip(rows[0], table.T, strict=True))
        # A file is in mind as far as every word of its name is.
        stems = Words([names[0].rpartition(".")[0] if names else "" for names in files])
        for source, heat in self._attention.of_words(stems.vocabulary).items():
            found[f"file_{source}"] = (stems.best(10 - heat) > 0) * (10 - stems.best(10 - heat))
        turn_over = not (messages[-1].calls or messages[-1].results)
        whole = {
            "turn_over": turn_over and messages[-1].role == "assistant",
            "steps": log1p(steps),
            "shell_only": self.shell_only,
            "recent_edits": (edits_before[-1] - edits_before[max(0, len(edits_before) - 9)]) / 8,
        }
        return found | {name: np.full(len(pieces), value, np.float32) for name, value in whole.items()}

    def _of_form(self) -> dict[str, Column]:
        table, lengths = self._table, self._lengths
        first, last = (each[self.ids] for each in edges(self.distinct))
        code = np.isin(last, list(b":;,(){}[]"))
        counts = np.bincount(self.words.rows, minlength=len(lengths))
        open_task = column(map(str.startswith, self.distinct, repeat(("- [ ]", "* [ ]"))), bool)[self.ids]
        old, new = map(self._rows_of, (edits.OLD, edits.NEW))
        return self._openers | {
            "length": np.log1p(lengths),
            "indent": np.log1p(column(map(len, self._indented)) - lengths),
            "comment": np.isin(first, list(b'#/*"')),
            "open_task": open_task,
            "open_task_above": np.sqrt(table.around(open_task, 8, 0)),
            "path": np.isin(first, list(b"/.")) & (counts > 2) & ~code,
            "listed": np.isin(first, list(b"-|")),
            "code": code,
            "code_around": table.around(code, 4, 4),
            "words": np.log1p(counts),
            "from_top": np.log1p(table.rows - table.top),
            "from_bottom": np.log(table.bottom - table.rows),
            "old_string": self.in_edit & (last_flagged(old) > np.maximum(last_flagged(new), table.top - 1)),
            "place_named": self._named_places(),
        }

    def _rows_of(self, line: str) -> Column:
        rows: Column = self.ids == (self.distinct.index(line) if line in self.distinct else -1)
        return rows

    def _named_places(self) -> Column:
        """Above zero near a line that was mentioned by its file and number."""
        places: dict[str, list[tuple[int, float]]] = {}
        for name, number, weight in self._attention.places():
            places.setdefault(name, []).append((number, weight))
        marks, table = np.zeros(len(self.lines), np.float32), self._table
        for piece, start in zip(self._pieces, table.starts.tolist(), strict=True):
            one = piece.exchange
            if places and one.views_a_file and one.files and not (piece.is_edit or piece.earlier):
                ranged = _FIRST_LINE.search(one.command)
                first = int(ranged[1]) if ranged else one.call.input.get("offset")
                for number, weight in places.get(one.files[0].rpartition(".")[0], ()):
                    if (
                        start
                        <= (row := start + number - (first if isinstance(first, int) else 1))
                        < table.bottom[start]
                    ):
                        marks[row] = max(marks[row], weight)
        near: Column = np.sqrt(np.maximum(table.around(marks, 12, 6), 0))
        return near

    def _of_copies(self) -> dict[str, Column]:
        """Where else the same line stands."""
        table, ids = self._table, self.ids

        def anywhere(values: Column) -> Column:
            return group_max(values.astype(np.float32), ids, len(self.distinct))[ids] * self.long_lines

        repeats = np.log(np.bincount(ids))[ids] * self.long_lines
        recency = 1 / (1 + self._by_piece["age"])
        edited = anywhere(self.in_edit * recency) * ~self.in_edit
        searched = anywhere(self._by_piece["ranged"] * recency)
        return {
            "repeats": repeats,
            "repeats_around": table.around(repeats, 4, 4),
            "last_seen": anywhere(recency),
            "looked_up": searched,
            "looked_up_near": table.around(searched, 4, 4),
            "quoted": self.lasting_lines,
            "quoted_near": table.around(self.lasting_lines, 5, 5),
            "edited": edited,
            "edited_near": table.around(edited, 3, 3),
            "edited_far": table.around(edited, 15, 15),
            "edited_piece": table.overall(edited),
        }

    def _of_attention(self) -> dict[str, Column]:
        table, words = self._table, self.words
        informative = np.minimum(words.lengths, 12) / 12 / words.counts.astype(np.float32) ** 0.3
        definition = np.maximum(last_flagged(self._openers["defines"] > 0), table.top)
        features: dict[str, Column] = {}
        for source, heat in self._heat.items():
            best = words.best(heat * informative)
            features |= {
                source + "_best": best,
                source + "_near": table.around(best, 3, 3),
                source + "_far": table.around(best, 15, 15),
                source + "_piece": table.overall(best),
                source + "_definition": best[definition],
            }
        return features
