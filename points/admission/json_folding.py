"""Fold the repetition out of a JSON document. What is left is valid JSON of the same shape."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec

from jevk.points._shared.omission.keywords import keyword_scores
from jevk.points.admission.rarity import rare_words

_LONG_ARRAY, _LEAST_GAP = 12, 3  # Items.
_FEW_ITEMS, _LONG_VALUE = 3, 40  # Bytes.
_MAX_DEPTH = 12
_BOM = "\ufeff"  # PowerShell and .NET programs put it first.

# Numbers keep their spelling: a large id or a price must not be rounded.
_decode = msgspec.json.Decoder(float_hook=lambda text: msgspec.Raw(text.encode())).decode
_encode = msgspec.json.encode


def is_json(text: str) -> bool:
    text = text.removeprefix(_BOM)
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def fold(text: str, keywords: str, original: str) -> str | None:
    """None if nothing in it repeats."""
    try:
        document = _decode(text.removeprefix(_BOM))
    except (msgspec.DecodeError, RecursionError):
        return None
    note = f"[jevk shortened only this view; the source is intact. For all of it: jevk recall {original}]"
    folded = _fold(document, keywords, 0)
    if folded == document or (isinstance(folded, dict) and "jevk" in folded):
        return None
    return _encode([note, *folded] if isinstance(folded, list) else {"jevk": note, **folded}).decode()


def _fold(value: Any, keywords: str, depth: int) -> Any:
    if depth > _MAX_DEPTH:
        return value
    if isinstance(value, dict):
        return {key: _fold(inner, keywords, depth + 1) for key, inner in value.items()}
    if not isinstance(value, list):
        return value
    folded: list[Any] = []
    first_uses: dict[tuple[str, bytes], int] = {}
    for kept, group in groupby(enumerate(_items_to_keep(value, keywords)), lambda pair: pair[1]):
        indexes = [index for index, _ in group]
        if not kept and len(indexes) >= _LEAST_GAP:
            folded.append(f"[… items {indexes[0]}-{indexes[-1]}, like those shown]")
            continue
        for index in indexes:
            item = _fold(value[index], keywords, depth + 1)
            if isinstance(item, dict) and len(value) >= _FEW_ITEMS:
                item = dict(_without_repeats(item, index, first_uses))
            folded.append(item)
    return folded


def _items_to_keep(items: list[Any], keywords: str) -> list[bool]:
    """The first two and the last, those with a word that few others have, and those that the task names."""
    if len(items) < _LONG_ARRAY or not all(isinstance(item, dict | str) for item in items):
        return [True] * len(items)
    lines = [_encode(item).decode() for item in items]
    kept = (rare_words(lines, max(3, len(lines) // 20)) > 0) | (keyword_scores(lines, keywords) > 0)
    kept[[0, 1, -1]] = True
    chosen: list[bool] = kept.tolist()
    return chosen


def _without_repeats(
    item: dict[str, Any], index: int, first_uses: dict[tuple[str, bytes], int]
) -> Iterator[tuple[str, Any]]:
    """A long value that an item shown earlier has under the same key is replaced by a pointer to it."""
    for key, value in item.items():
        encoded = _encode(value)
        first = first_uses.setdefault((key, encoded), index) if len(encoded) >= _LONG_VALUE else index
        yield key, value if first == index else f"[… as in item {first}]"
