"""List prices, from the data that the genai-prices package ships. Nothing is fetched."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import Struct


class Prices(Struct, frozen=True):
    """US dollars for one token."""

    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float
    bytes_per_token: float  # Of a tool's output.


def prices(model: str, prompt: int) -> Prices | None:
    """None for an unknown or a free model. Some models cost more once the prompt passes a size."""
    tiers = _tiers(model)
    return next((each for start, each in tiers if prompt > start), None)


@cache
def _tiers(model: str) -> list[tuple[int, Prices]]:
    """The prices above each prompt size, the largest size first."""
    from genai_prices import Usage, calc_price  # It takes a third of a second to load.

    with suppress(LookupError):
        listed = calc_price(Usage(input_tokens=1), model.rpartition("/")[2]).model_price
        starts = [tier.start for tier in getattr(listed.input_mtok, "tiers", ())]
        return (
            [(start, _above(listed, start, _bytes_per_token(model))) for start in [*reversed(starts), -1]]
            if listed.input_mtok
            else []
        )
    return []


def _above(listed: Any, start: int, bytes_per_token: float) -> Prices:
    def price(name: str, default: float) -> float:
        found: Any = getattr(listed, f"{name}_mtok", None)
        if hasattr(found, "tiers"):
            found = [found.base, *(tier.price for tier in found.tiers if tier.start <= start)][-1]
        return default if found is None else float(found) / 1e6

    plain = price("input", 0)
    write = price("cache_write", plain)
    return Prices(
        plain,
        price("cache_read", plain),
        write,
        price("cache_write_1h", write),
        price("output", 0),
        bytes_per_token,
    )


def _bytes_per_token(model: str) -> float:
    """Measured on real sessions, by how much a prompt grew after a long result."""
    if "claude" not in model:
        return 4.0
    # Later models split text more finely.
    return 2.85 if re.search(r"-(?:3|4[-.][0156]|4-20)", model) else 2.2
