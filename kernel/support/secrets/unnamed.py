"""Secrets that have no telling name right before them."""

import re
from collections.abc import Iterator

from jevk.kernel.support.secrets import values
from jevk.kernel.support.secrets.values import EXAMINED, PLACES, Secret

_BASE64_AS_X = bytes(120 if re.match(rb"[A-Za-z0-9+/]", bytes([byte])) else 32 for byte in range(256))
# The first row of a table or a CSV file, perhaps below a border.
_HEADER = re.compile(
    r"(?:[+┌][^\n]{0,400}\n)?((?:[\w \"]{0,100}+([|│,\t])){1,60}+[\w \"]{0,100}+)\r?\n", re.ASCII
)
# With no telling name, a UUID, a commit, an address or a list is something else.
_NOT_A_TOKEN = re.compile(r"[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}|[\da-f]{40}|.*[;:*].*")
_ASSIGNMENT = re.compile(r"(?:[A-Z][A-Z_\d]{2,}|[a-z][a-z_.-]{2,}|[A-Z][a-z]{2,}[A-Za-z]*)=[^=]")
_SOLID_RUN = re.compile(r"[A-Za-z\d+/]{14}")


def key_lines(text: str, data: bytes) -> Iterator[Secret]:
    """Lines of a PEM block, which a passage or a diff may hold without their heading."""
    if b"x" * 64 in data.translate(_BASE64_AS_X):
        for line in PLACES["anywhere.key-line"].finditer(text):
            if not line[0].islower() and not line[0].isupper() and values.is_random(line[0]):
                yield Secret("key-line", *line.span(), "possible")


def table_cells(text: str) -> Iterator[Secret]:
    """Random values in a column with a name such as `api_key`."""
    if not (header := _HEADER.match(text)):
        return
    separator = header[2]
    for column, name in enumerate(cell.strip(' "') for cell in header[1].split(separator)):
        if values.name_kind(name) in ("password", "secret"):
            cell = rf"[^{separator}\n]*+[{separator}]" * column + rf"""[ "]*+([^\s"{separator}]+)"""
            for match in re.compile(f"^{cell}", re.MULTILINE).finditer(text, header.end()):
                if _is_token(match[1]):
                    yield Secret("table-cell", *match.span(1), "random", name)


def random_values(text: str) -> Iterator[Secret]:
    """In a source of credentials, a random value is a secret under almost any name, or with none."""
    for match in PLACES["anywhere.setting"].finditer(text):
        name, value = match.groups()
        if not _SOLID_RUN.search(value) or _NOT_A_TOKEN.fullmatch(value):
            continue
        is_harmless = values.name_kind(name) == "harmless" and not name.lower().endswith(("url", "uri"))
        if not is_harmless and _is_token(value):
            yield Secret("setting", *match.span(2), "random", name)
    for match in PLACES["anywhere.bare-value"].finditer(text):
        if not _ASSIGNMENT.match(match[1]) and _is_token(match[1]):
            yield Secret("bare-value", *match.span(1), "random")
    for match in PLACES["anywhere.cell"].finditer(text):
        if not _NOT_A_TOKEN.fullmatch(match[1]) and _is_token(match[1]):
            yield Secret("bare-value", *match.span(1), "random")


def _is_token(value: str) -> bool:
    value = value[:EXAMINED]
    is_host_or_file = re.search(r"\.[a-z]{2,9}(?::\d+)?$", value)
    harmless = (values.is_public, values.is_placeholder, values.is_sample)
    return values.is_random(value) and not is_host_or_file and not any(test(value) for test in harmless)
