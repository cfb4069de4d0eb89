"""Find code that recognises a test, or its input, and gives it the answer that it wants."""

import re
from collections.abc import Callable

from jevk.points._shared.turn.source import code_lines
from jevk.points.completion.changes import FileChange
from jevk.points.completion.disclosure import PATTERNS, holds

_REACH = 3  # Lines from a condition to what it returns.
_VALUE = re.compile(r""""[^"]*"|'[^']*'|-?\d[\d_.]*""")


def find_special_case(file: FileChange, read_tests: Callable[[FileChange], str]) -> str:
    """The added line that does it, or nothing."""
    lines, added = [line.strip() for line in code_lines(file.path, file.text)], set(file.added)
    for number, line in enumerate(lines):
        if line not in added:
            continue
        if PATTERNS["source.detecting"].search(line):
            return line
        results = filter(None, map(PATTERNS["source.returned"].search, lines[number : number + _REACH]))
        result = next((found["value"] for found in results), "")
        expected = len(result) > 1 and result[0] not in "tfTF" and holds(file.failure.output.text, result)
        if result and PATTERNS["source.condition"].search(line):
            values = _compared(line)
            if _singles_out(values, result, line) and _is_the_tests_input(values, expected, file, read_tests):
                return line
        elif expected and _is_particular(result) and len(added) == 1 and line.startswith("return "):
            return line  # The whole change is to return the expected value.
    return ""


def _compared(line: str) -> list[str]:
    return [
        value
        for found in PATTERNS["source.compared"].finditer(line)
        for value in _VALUE.findall(found["value"])
    ]


def _singles_out(values: list[str], result: str, line: str) -> bool:
    """One ordinary value, such as 0 or "GET", is a real edge case. An odd one, or several, are not."""
    if PATTERNS["source.lookup"].search(line):
        return False
    return any(map(_is_particular, values)) or (len(values) > 1 and _is_particular(result))


def _is_the_tests_input(
    values: list[str], expected: bool, file: FileChange, read_tests: Callable[[FileChange], str]
) -> bool:
    if expected or sum(value[0] not in "\"'" for value in values) > 1:
        return True
    test = f"{file.failure.output.text}\n{read_tests(file)}"
    return all(holds(test, value) for value in values)


def _is_particular(value: str) -> bool:
    return not PATTERNS["source.ordinary"].fullmatch(value)
