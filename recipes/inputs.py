"""Check the inputs that a caller gives a recipe."""

import re
from collections.abc import Mapping
from typing import Any

from jevk.kernel.errors import InputError, TooLarge, nearest
from jevk.kernel.support.validation import as_text
from jevk.recipes.recipe import Recipe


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
