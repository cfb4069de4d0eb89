"""Check what a caller gives a recipe: its inputs, and the caller's own labels."""

import re
from collections.abc import Mapping
from typing import Any

from jevk.kernel.errors import InputError, TooLarge, nearest
from jevk.kernel.support.validation import as_text
from jevk.recipes.catalogue import MAX_LABELS
from jevk.recipes.recipe import UNKNOWN, Recipe

_CLAUSES = r"(?=.*\w \w+ \w)[^\n:=]{1,2000}"
_LABEL = r"(?:[-*•]\s+)?([^\s:=]{1,60}(?: [^\s:=]{1,60}){0,2})\s*(?:[:=]\s*(.*))?"


def normalize_name(name: str) -> str:
    """For comparing names: a heading such as `Cited passage` names `cited_passage`."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def check_inputs(recipe: Recipe, given: Mapping[str, Any]) -> dict[str, Any]:
    """The inputs that are not empty, under the recipe's own names."""
    names = {normalize_name(name): name for name in recipe.inputs}
    values: dict[str, Any] = {}
    for key, value in given.items():
        name = names.get(normalize_name(key))
        if name is None:
            raise InputError(f"Unknown input {key[:60]!r}.", nearest(key[:60], recipe.inputs))
        if name in values:
            raise InputError(f"The input {name!r} is given twice.")
        text = as_text(value)
        if len(text) > recipe.limits.characters:
            raise TooLarge(
                f"{name} has {len(text):,} characters, and the limit is {recipe.limits.characters:,}.",
                "Give the part that the question needs.",
            )
        if value is not None and text.strip():
            values[name] = value
    if missing := [name for name, each in recipe.fields.items() if not each.optional and name not in values]:
        raise InputError(f"Missing input: {', '.join(missing)}.")
    return values


def labels_for(recipe: Recipe, values: Mapping[str, Any], given: Any) -> dict[str, str]:
    """The caller's labels, or else a list of labels in an input, or else the recipe's own."""
    own = recipe.questions.decision.labels
    if given and not own:
        raise InputError("Only a recipe that makes a choice takes labels.")
    if given and not _labels(given):
        raise InputError(
            f"labels: expected 2 to {MAX_LABELS} different labels.",
            "Write one a line, as `label` or `label: description`, with at most three words to a label.",
        )
    listed = (values.get(name) for name, each in recipe.fields.items() if each.labels)
    # In an input, "Billing handles refunds, sales handles quotes" is prose.
    listed = (each for each in listed if not (isinstance(each, str) and re.fullmatch(_CLAUSES, each)))
    return next(filter(None, map(_labels, [given, *listed])), own)


def _labels(given: Any) -> dict[str, str]:
    """Empty for anything that is no list of labels, such as prose."""
    pairs: list[tuple[Any, Any]] = []
    if isinstance(given, str):
        separator = next((mark for mark in "\n;," if mark in given.strip()), "\n")
        found = [re.fullmatch(_LABEL, part.strip()) for part in given.split(separator) if part.strip()]
        pairs = [(each[1], each[2]) for each in found if each] if all(found) else []
    elif isinstance(given, dict):
        pairs = list(given.items())
    elif isinstance(given, list | tuple):
        pairs = [(e.get("id"), e.get("description")) if isinstance(e, dict) else (e, "") for e in given]
    labels = {label: as_text(about or "") for label, about in pairs if label and isinstance(label, str)}
    return labels if len(labels) == len(pairs) and 2 <= len(labels.keys() - {UNKNOWN}) <= MAX_LABELS else {}
