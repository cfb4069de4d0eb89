"""When does a compaction save more than it costs?

Rewriting a history breaks the provider's prompt cache, so the next request pays to cache all of it again.
The gain is that each later request reads fewer tokens. Prices here are multiples of the plain input price.
"""

from jevk.kernel.events import BYTES_PER_TOKEN, Offer

# While the cache is warm, a host offers again once the context has changed by this much.
RETRY_TOKENS = 10_000

_READ = 0.115  # A cache read costs 0.1. About one request in a hundred misses the cache and pays more.
_WRITE, _WRITE_1H = 1.25, 2.0
_PREFIX_TOKENS = 15_000  # The system prompt and the tools, which stay cached.
_LATER_REQUESTS = 40  # Expected. On real sessions the saving is about the same from 30 to 45.
_LEAST_TOKENS = 3000  # A smaller gain is not worth a possible recall.
_LARGEST_SHARE = 0.65  # No compaction removes more of a history than this.


def is_cold(offer: Offer) -> bool:
    return offer.idle >= offer.cache_seconds


def pays(offer: Offer, saved_bytes: float) -> bool:
    saved = saved_bytes / BYTES_PER_TOKEN
    # Anthropic's one-hour cache costs more to write than any other.
    write = _WRITE_1H if offer.cache_seconds == 3600 else _WRITE
    rewritten = 0 if is_cold(offer) else max(0, offer.tokens - _PREFIX_TOKENS - saved)
    return saved >= _LEAST_TOKENS and saved * _READ * _LATER_REQUESTS > rewritten * (write - _READ)


def may_pay(offer: Offer) -> bool:
    """A test that needs no history, so that a host sends one only when it could matter."""
    return pays(offer, _LARGEST_SHARE * (offer.tokens - _PREFIX_TOKENS) * BYTES_PER_TOKEN)
