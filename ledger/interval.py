"""How sure a count of regrets can make us."""

from bisect import bisect_left
from math import sqrt

_Z = 1.959964  # 95%, two-sided.
_HORIZON = 100_000


def wilson(hits: float, count: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a share."""
    if not count:
        return 0.0, 1.0
    centre = hits + _Z**2 / 2
    spread = _Z * sqrt(max(0.0, hits * (count - hits) / count) + _Z**2 / 4)
    return max(0.0, (centre - spread) / (count + _Z**2)), min(1.0, (centre + spread) / (count + _Z**2))


def count_needed(share: float, limit: float) -> int | None:
    """The count at which a share's interval lies under the limit. None: never, or out of reach."""
    count = bisect_left(range(_HORIZON), True, key=lambda count: wilson(share * count, count)[1] <= limit)
    return count if count < _HORIZON else None
