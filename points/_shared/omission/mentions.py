"""Names and lines: the pieces of a result that an agent can be seen to use."""

import re
from collections.abc import Iterator
from typing import Any

LINE_CHARACTERS, NAME_CHARACTERS = 25, 8  # A shorter line or name is too often written by chance.
_LONG_TEXT = 4000  # Bytes. From here numpy finds the long words sooner than a plain split does.

# A table for bytes.translate: every byte that is not part of an ASCII word becomes a space.
_WORD_BYTES = bytes(c if c < 128 and (chr(c).isalnum() or chr(c) == "_") else 32 for c in range(256))
# A snake_case or camelCase identifier of 8 or more characters.
NAME = re.compile(r"(?=.{8})(?!\d)_*+(?:[^_]++_++[^_]|.*?[a-z][A-Z])")
_LINE_START = re.compile(r"\n(?: *+\d++[\t:→| -])?+")  # With the line's number, if it has one.


def names(text: str, not_in: str = "") -> set[str]:
    words = set(_long_words(text))
    if words and not_in:
        words.difference_update(_long_words(not_in))
    return set(filter(NAME.match, map(bytes.decode, words)))


def _long_words(text: str) -> list[bytes]:
    spaced = text.encode(errors="replace").translate(_WORD_BYTES)
    if len(spaced) < _LONG_TEXT:
        return [word for word in spaced.split() if len(word) >= NAME_CHARACTERS]
    from jevk.points._shared.omission.words import long_words

    return long_words(spaced, NAME_CHARACTERS)


def unnumbered(text: str) -> list[str]:
    """Every line, less any line number."""
    return _LINE_START.split("\n" + text)[1:]


def lines(text: str, not_in: str = "") -> set[str]:
    found = {line for line in map(str.strip, unnumbered(text)) if len(line) >= LINE_CHARACTERS}
    if found and not_in:
        found.difference_update(map(str.strip, unnumbered(not_in)))
    return found


def written(value: Any) -> str:
    """The text in a call's input."""
    if isinstance(value, dict) and all(isinstance(each, str) for each in value.values()):
        return "\n".join(value.values())  # Nearly every input is flat.
    return "\n".join(_strings(value))


def _strings(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            waiting += reversed(item.values() if isinstance(item, dict) else item)
