"""Find secrets in text, for redaction before a judge, for lessons and for commits."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

# Where a pattern has a group, only that group is the secret.
_PATTERNS = {
    "private-key": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]+-----|\Z)",
    "token": r"\b(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|(?:AKIA|ASIA)[A-Z0-9]{16})",
    "url-password": r"://[^\s:/@]{0,100}:([^\s/@]{3,200})@",
}


class Secret(Struct, frozen=True):
    kind: str
    start: int
    end: int


@cache
def _compiled() -> dict[str, re.Pattern[str]]:
    return {kind: re.compile(pattern) for kind, pattern in _PATTERNS.items()}


def find_secrets(text: str) -> Iterator[Secret]:
    for kind, pattern in _compiled().items():
        for match in pattern.finditer(text):
            yield Secret(kind, *match.span(match.lastindex or 0))


def redact(text: str) -> str:
    parts, done = [], 0
    for secret in sorted(find_secrets(text), key=lambda secret: secret.start):
        if secret.start >= done:
            parts += [text[done : secret.start], "[redacted]"]
        done = max(done, secret.end)
    return "".join([*parts, text[done:]])
