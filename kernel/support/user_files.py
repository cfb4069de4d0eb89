"""Read the lists and labelled files that users hand to a command."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from jevk.kernel.errors import InputError
from jevk.kernel.support.validation import read_json

FENCE = "```"  # Around a file that was copied from a chat.


def read_text(file: IO[bytes] | io.BufferedIOBase, name: str, max_bytes: int) -> str:
    """UTF-8 text. Anything else is refused, because a judge would be asked about garbled words."""
    data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise InputError(f"{name} is over the limit of {max_bytes:,} bytes.", "Filter or split it.")
    if b"\0" in data:
        raise InputError(f"{name} is not UTF-8 text: it is binary, or UTF-16.", "Save it as UTF-8.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line} is not UTF-8 text.", "Save it as UTF-8.") from None


def json_rows(text: str) -> Iterator[tuple[int, Any]]:
    """The values of a JSON array or of JSON lines, each with its position or line number.

    A line that is not JSON gives an InputError as its value.
    """
    lines = [(n, line) for n, line in enumerate(io.StringIO(text, newline=None), 1) if not is_comment(line)]
    with suppress(InputError):  # One array or object may be spread over many lines.
        whole = read_json("".join(line for _, line in lines).encode())
        yield from enumerate(whole, 1) if isinstance(whole, list) else [(lines[0][0], whole)]
        return
    for number, line in lines:
        try:
            yield number, read_json(line.encode())
        except InputError as error:
            yield number, error


def is_comment(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith(("#", "//", FENCE))
