"""Read the inputs of a recipe from CSV or JSON lines, as people and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from jevk.kernel.errors import InputError
from jevk.kernel.support.validation import read_json
from jevk.recipes.inputs import spelling
from jevk.recipes.recipe import Recipe

MAX_BYTES = 100_000_000
_SEPARATORS = ",;\t|"
_FENCE = "```"  # Around a file that was copied from a chat.
_TITLE_LINES = 20  # How far down the header may be.


class Row(Struct, frozen=True):
    line: int
    input: dict[str, Any]
    id: Any = None
    labels: Any = None
    expect: str = ""  # The right recommendation, in a labelled file.
    fault: str = ""  # Why the row cannot be read.


class Batch:
    def __init__(self, data: bytes, name: str, recipe: Recipe) -> None:
        self._name, self._recipe = name, recipe
        self._inputs = {spelling(each) for each in recipe.inputs}
        self.unused: dict[str, None] = {}  # Columns or keys that are no input of the recipe.
        text = self._text(data)
        first = next((line.strip() for line in io.StringIO(text) if not _remark(line)), "")
        is_json = first.startswith(("{", "["))
        self.rows = list(self._json(text) if is_json else self._csv(text))
        if not self.rows:
            raise InputError(f"{name} has no rows.")

    def _text(self, data: bytes) -> str:
        if len(data) > MAX_BYTES:
            raise InputError(f"{self._name} is over the limit of {MAX_BYTES:,} bytes.", "Split it.")
        with suppress(UnicodeDecodeError):
            if b"\0" not in data:
                return data.decode("utf-8-sig")
        raise InputError(
            f"{self._name} is not UTF-8 text.", "Save it as CSV UTF-8, or as JSON lines in UTF-8."
        )

    def _json(self, text: str) -> Iterator[Row]:
        with suppress(InputError):  # One object or one array may be spread over many lines.
            whole = read_json(text.encode())
            yield from (
                self._row(*each) for each in enumerate(whole if isinstance(whole, list) else [whole], 1)
            )
            return
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            try:
                if not _remark(line):
                    yield self._row(number, read_json(line.encode()))
            except InputError as error:
                yield Row(number, {}, fault=error.message)

    def _csv(self, text: str) -> Iterator[Row]:
        lines = io.StringIO(text.rstrip(), newline=None).readlines()
        if lines and lines[0].startswith(_FENCE) and lines[-1] == _FENCE:
            lines.pop()
        start, separator = self._header(lines)
        reader = csv.reader(lines[start:], delimiter=separator, strict=True, skipinitialspace=True)
        number = start + 1
        try:
            headings = [cell.strip() for cell in next(reader)]
            named = [spelling(heading) for heading in headings if heading]
            if len(set(named)) < len(named):
                raise InputError(f"{self._name}, line {number}: two columns have one name.", "Rename one.")
            number = start + reader.line_num + 1
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                if any(cells) and cells != headings:
                    yield self._cells(number, headings, cells, separator)
                number = start + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self._name}, line {number}: {error}.", "Check its quotation marks.") from None

    def _header(self, lines: list[str]) -> tuple[int, str]:
        """The first line that names every required input, and the separator under which it does."""
        required = [name for name, each in self._recipe.fields.items() if not each.optional]
        for start, line in enumerate(lines[:_TITLE_LINES]):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
                if {spelling(name) for name in required} <= {spelling(cell) for cell in cells}:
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
        if not isinstance(given, dict):
            return Row(number, {}, fault="Expected a JSON object.")
        if isinstance(given.get("input"), dict) and "input" not in self._inputs:
            given = {key: value for key, value in given.items() if key != "input"} | given["input"]
        inputs = {key: value for key, value in given.items() if spelling(key) in self._inputs}
        others = {spelling(key): value for key, value in given.items() if key not in inputs}
        row = Row(
            number, inputs, others.pop("id", None), others.pop("labels", None), str(others.pop("expect", ""))
        )
        self.unused |= dict.fromkeys(others)
        return row


def _remark(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith(("#", "//", _FENCE))
