"""Read the text of a structured result, and put new text back without changing its shape."""

from collections.abc import Callable, Container
from itertools import islice

_MAX_DEPTH = 8


def read_text(value: object, keys: Container[str] | None = None) -> str:
    """Its strings, one after another on lines of their own. With `keys`, only those under these keys."""
    found: list[str] = []

    def collect(string: str) -> str:
        found.append(string)
        return string

    _map_strings(value, keys, collect)
    return "\n".join(found)


def replace_text(value: object, new: str, keys: Container[str] | None = None) -> object:
    """If the number of lines is unchanged, each string gets its own lines back. Else the first gets all."""
    if new.count("\n") == read_text(value, keys).count("\n"):
        lines = iter(new.split("\n"))
        return _map_strings(value, keys, lambda old: "\n".join(islice(lines, old.count("\n") + 1)))
    whole = iter([new])
    return _map_strings(value, keys, lambda _: next(whole, ""))


def _map_strings(
    value: object, keys: Container[str] | None, change: Callable[[str], str], depth: int = _MAX_DEPTH
) -> object:
    if isinstance(value, str) and value:
        return change(value)
    if isinstance(value, list) and depth:
        return [_map_strings(each, keys, change, depth - 1) for each in value]
    if isinstance(value, dict) and depth:
        return {
            key: _map_strings(each, keys, change, depth - 1) if keys is None or key in keys else each
            for key, each in value.items()
        }
    return value
