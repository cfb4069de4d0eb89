"""Turn a provider's error reply into a typed error, with no key in it."""

import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from jevk.judges.errors import AccessDenied, ProviderError, Rejected, RetryLater
from jevk.judges.transports.replies import dig
from jevk.kernel.errors import JudgeError, TooLarge
from jevk.kernel.support.secrets import redact
from jevk.kernel.support.text import one_line

PING = "`jevk doctor --ping` shows the cause."

_OVER_CONTEXT = re.compile(
    r"max_tokens_exceeded|context[ _](?:size|length|window)|(?<!grammar is )too (?:long|large)"
    r"|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
# Gemini answers a wrong key with 400. With no credit, OpenAI answers 429 and Anthropic 400.
_REAL_STATUS = {"API_KEY_INVALID": 401, "insufficient_quota": 402, "credit balance is too low": 402}
_DENIED = {
    401: ("refused the key", "Check the key, or run `jevk setup`."),
    402: ("has no credit left", "Add credit at the provider."),
    403: ("wants a key, or more than this one allows", "Check the key, or run `jevk setup`."),
    404: ("has no such route or model", "Check its url, kind and model."),
    501: ("does not serve a decision model", "For a chat model, use a kind such as llama.cpp-chat."),
}
_MESSAGE_PATHS = (
    ("error", "message"),
    (0, "error", "message"),
    ("error",),
    ("message",),
    ("detail", "message"),
)
_SECRET_PIECE = 6  # Providers quote a part of a wrong key.


def http_failure(
    name: str, status: int, headers: Mapping[str, str], body: str, secrets: Iterable[str]
) -> JudgeError:
    judge, code = f"The {name} judge", f"(HTTP {status})."
    status = next((real for mark, real in _REAL_STATUS.items() if mark in body), status)
    error: ProviderError
    if 300 <= status < 400:
        error = AccessDenied(
            f"{judge} redirects, which jevk refuses {code}", "Set its url to the final address."
        )
    elif status in _DENIED:
        error = AccessDenied(f"{judge} {_DENIED[status][0]} {code}", _DENIED[status][1])
    elif status in (408, 429) or status >= 500:
        state = "is busy" if status in (429, 503, 529) else "failed"
        error = RetryLater(f"{judge} {state} {code}", _retry_after(headers, body))
    elif status == 413 or _OVER_CONTEXT.search(body[:2000]):
        return TooLarge(f"{judge} found the request too large {code}", "Lower its `characters`.")
    else:
        error = Rejected(f"{judge} rejected the request {code}", PING)
    error.explanation = explanation(body, secrets)
    return error


def explanation(body: str, secrets: Iterable[str]) -> str:
    """The message of an error reply, on one line, without any word that holds a piece of a secret."""
    with suppress(ValueError, RecursionError):
        reply = json.loads(body)
        body = next((found for path in _MESSAGE_PATHS if isinstance(found := dig(reply, *path), str)), body)
    pieces = {
        secret[start : start + _SECRET_PIECE]
        for secret in filter(None, secrets)
        for start in range(max(1, len(secret) - _SECRET_PIECE + 1))
    }
    words = (
        "[redacted]" if "***" in word or any(piece in word for piece in pieces) else word
        for word in redact(body[:4000]).split()
    )
    return one_line(" ".join(words), 400)


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            if 0 <= (seconds := float(headers.get(name, "")) * unit) < math.inf:
                return seconds
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    delay = re.search(r'"retryDelay":\s*"(\d{1,9}(?:\.\d+)?)s"', body)  # Gemini sends no header.
    return float(delay[1]) if delay else None
