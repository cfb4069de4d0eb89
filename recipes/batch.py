"""Read the inputs of a recipe from CSV or JSON lines, as people and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from itertools import starmap
from typing import Any

from msgspec import Struct

from jevk.kernel.errors import InputError
from jevk.kernel.support.user_files import FENCE, is_comment, json_rows
from jevk.recipes.inputs import normalize_name
from jevk.recipes.recipe import Recipe

MAX_BYTES = 100_000_000
_SEPARATORS = ",;\t|"
_STRAY_QUOTE = 'A quotation mark is not closed, or text follows it. Inside a quoted cell, write it as "".'
_TITLE_LINES = 20  # How far down the header may be.


class Row(Struct, frozen=True):
    line: int
    input: dict[str, Any]
    id: Any = None
    labels: Any = None
    expect: str = ""  # The right recommendation, in a labelled file.
    fault: str = ""  # Why the row cannot be read.


class Batch:
    def __init__(self, text: str, name: str, recipe: Recipe) -> None:
        self._name, self._recipe = name, recipe
        self._inputs = {normalize_name(each) for each in recipe.inputs}
        self.unused: dict[str, None] = {}  # Columns or keys that are no input of the recipe.
        first = next((line.strip() for line in io.StringIO(text, newline=None) if not is_comment(line)), "")
        is_json = first.startswith(("{", "["))
        self.rows = list(starmap(self._row, json_rows(text)) if is_json else self._csv(text))
        if not self.rows:
            raise InputError(f"{name} has no rows.")

    def _csv(self, text: str) -> Iterator[Row]:
        lines = io.StringIO(text.rstrip(), newline=None).readlines()
        if lines and lines[0].startswith(FENCE) and lines[-1] == FENCE:
            lines.pop()
        start, separator = self._header(lines)
        records = _csv_records(lines, start, separator)
        number, headings = next(records)
        if headings is None:
            raise InputError(f"{self._name}, line {number}: {_STRAY_QUOTE}")
        named = [normalize_name(heading) for heading in headings if heading]
        if len(set(named)) < len(named):
            raise InputError(f"{self._name}, line {number}: two columns have one name.", "Rename one.")
        for number, cells in records:
            if cells is None:
                yield Row(number, {}, fault=_STRAY_QUOTE)
            elif any(cells) and cells != headings:
                yield self._cells(number, headings, cells, separator)

    def _header(self, lines: list[str]) -> tuple[int, str]:
        """The first line that names every required input, and the separator under which it does."""
        required = [name for name, each in self._recipe.fields.items() if not each.optional]
        for start, line in enumerate(lines[:_TITLE_LINES]):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
                if {normalize_name(name) for name in required} <= {normalize_name(cell) for cell in cells}:
                    return start, separator
        raise InputError(
            f"{self._name} has no header with the columns {', '.join(required)}.",
            "Name the columns in the first row, or give JSON lines.",
        )

    def _cells(self, number: int, headings: list[str], cells: list[str], separator: str) -> Row:
        if any(cells[len(headings) :]):
            return Row(
                number, {}, fault=f"More cells than headings. Quote any text that has a {separator!r}."
            )
        return self._row(number, {key: cell for key, cell in zip(headings, cells, strict=False) if key})

    def _row(self, number: int, given: Any) -> Row:
        if isinstance(given, InputError):
            return Row(number, {}, fault=given.message)
        if not isinstance(given, dict):
            return Row(number, {}, fault="Expected a JSON object.")
        if isinstance(given.get("input"), dict) and "input" not in self._inputs:
            given = {key: value for key, value in given.items() if key != "input"} | given["input"]
        inputs = {key: value for key, value in given.items() if normalize_name(key) in self._inputs}
        others = {normalize_name(key): value for key, value in given.items() if key not in inputs}
        row = Row(
            number, inputs, others.pop("id", None), others.pop("labels", None), str(others.pop("expect", ""))
        )
        self.unused |= dict.fromkeys(others)
        return row


def _csv_records(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each record's line number and cells. A line with a stray quotation mark has None for cells."""
    csv.field_size_limit(MAX_BYTES)  # A long cell is refused later, by the recipe's own limit.
    failed_at = 0  # A quotation that opens above this line fails here too, so it is not read that far again.
    while start < len(lines):
        end = start + 1 if start + 1 < failed_at else len(lines)
        source = map(lines.__getitem__, range(start, end))
        reader = csv.reader(source, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            yield start + 1, [cell.strip() for cell in next(reader)]
            start += reader.line_num
        except csv.Error:
            yield start + 1, None
            failed_at = max(failed_at, start + reader.line_num)
            start += 1
