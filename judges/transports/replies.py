"""Read values out of a reply that may have any shape."""

import re
from typing import Any


def dig(data: Any, *path: str | int) -> Any:
    """The value at a path in a reply of any shape, or None."""
    try:
        for step in path:
            data = data[step]
    except (LookupError, TypeError):
        return None
    return data


def number(value: object) -> float | None:
    """The value as a float. None for a boolean, NaN, infinity or any other type."""
    real = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if real and abs(value) < 1e18 else None  # type: ignore[arg-type]


def text_of(blocks: Any) -> str:
    """The text of a list of content blocks, without the model's thinking."""
    texts = (
        dig(each, "text") for each in (blocks if isinstance(blocks, list) else ()) if not dig(each, "thought")
    )
    return "".join(text for text in texts if isinstance(text, str))


def is_model_name(name: object) -> bool:
    """A model's name goes into the ledger, so it must look like one."""
    return isinstance(name, str) and bool(re.fullmatch(r"[\w./:@~+-]{1,100}", name, re.ASCII))
