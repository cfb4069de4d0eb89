"""Choose which of the secrets in a result to mask. Redaction hides every doubtful value; masking must not."""

import re
from collections.abc import Callable, Sequence

from jevk.kernel.support.secrets import Secret, find_secrets, is_credentials_file, replace_secrets
from jevk.kernel.support.secrets.values import name_kind
from jevk.points.secrets.source import PATTERNS, Source

MARKER = re.compile(r"\[jevk:masked-secret:[0-9a-f]{6}\]")
_WEB_TOOLS = ("WebFetch", "WebSearch")
_NEVER = ("aws-key-id", "key-line")  # An id is not secret, and a lone line may belong to a certificate.
_COMMON_IN_TESTS = ("private-key", "encoded-key", "jwt")
_WORDS_AND_DIGITS = re.compile(r"(?=.*\d)(?=.*[a-z])[A-Za-z\d]{10,}")
_NEARBY = 600  # Characters.


def secrets_to_mask(source: Source, allow: Sequence[str]) -> list[Secret]:
    found = find_secrets(source.text, source.origin if source.holds_credentials else "")
    return [secret for secret in found if secret.grade != "sample" and _should_mask(secret, source, allow)]


def mask(text: str, secrets: Sequence[Secret], digest: Callable[[str], str]) -> str:
    """Equal values get equal markers, so the model can still compare them. Line numbers stay the same."""

    def marker(value: str) -> str:
        return f"[jevk:masked-secret:{digest(value)[:6]}]" + "".join(re.findall(r"\r?\n", value))

    return replace_secrets(text, secrets, marker)


def _should_mask(secret: Secret, source: Source, allow: Sequence[str]) -> bool:
    text = source.text
    value = text[secret.start : secret.end]
    if secret.kind in _NEVER or value in source.command or _is_public(secret, text):
        return False
    files = source.files_at(secret.start)
    if allow and files and all(source.is_allowed(path, allow) for path in files):
        return False
    if source.tool in _WEB_TOOLS or (files and all(map(source.is_example, files))):
        # A provider's live token is a leak even in a test.
        is_live = secret.grade == "shaped" and secret.kind not in _COMMON_IN_TESTS and "_test_" not in value
        return is_live and not PATTERNS["text.made-up-name"].search(_line_before(secret, text))
    if any(map(is_credentials_file, files)) if files else source.holds_credentials:
        return secret.grade != "chosen" or _is_password(secret, value, text, weak=True)
    if secret.grade == "possible" or secret.kind == "signed-url" or _is_local_login(secret, source):
        return False
    if secret.kind == "cookie":  # Outside a cookie header, a session id usually names a record in a log.
        return "ookie" in text[max(secret.start - _NEARBY, 0) : secret.start].rpartition("\n")[2]
    if PATTERNS["text.made-up-name"].search(secret.name):
        return False
    if secret.grade == "chosen":
        in_code = any(map(PATTERNS["path.code"].search, files))
        quoted = text[secret.start - 1] in "'\"" or secret.kind == "url-password"
        is_variable = secret.name.isupper() and text[secret.start - 1] == "=" and len(value) >= 12
        is_setting = bool(files and secret.name) and not in_code and bool(_WORDS_AND_DIGITS.fullmatch(value))
        return (quoted or not in_code) and _is_password(secret, value, text, weak=is_variable or is_setting)
    return True


def _is_password(secret: Secret, value: str, text: str, weak: bool) -> bool:
    """For a value that is not random. A `weak` password may be plain words."""
    if secret.kind == "url-password":
        hosts = (PATTERNS["text.local-host"], PATTERNS["text.example-host"])
        if any(host.match(text, secret.end + 1) for host in hosts) and value.isalpha():
            return False
    if weak:
        if not secret.name or name_kind(secret.name) == "password":
            return len(value) >= 6
        return len(value) >= 8 and not value.isdigit()
    is_mixed = re.search(r"\d", value) and re.search(r"[a-z]", value) and re.search(r"[A-Z!#%&*?@^~]", value)
    return bool(is_mixed) and len(value) >= 8 and not re.search(r"[\s()\[\]{}<>/\\]|(?i:password)", value)


def _is_public(secret: Secret, text: str) -> bool:
    """Some keys are made to be shipped in a web page, and a certificate is no key."""
    if secret.kind == "bare-value":
        heading = text.rfind("-----BEGIN ", max(secret.start - 20_000, 0), secret.start)
        return (
            heading >= 0 and text.find("-----END", heading, secret.start) < 0
        )  # A private key has its own row.
    if text.startswith("AIza", secret.start):
        nearby = text[max(secret.start - _NEARBY, 0) : secret.end + _NEARBY]
        if PATTERNS["text.firebase-web-config"].search(nearby):
            return True
    return secret.kind in ("jwt", "google-key") and bool(
        PATTERNS["text.public-name"].search(_line_before(secret, text))
    )


def _is_local_login(secret: Secret, source: Source) -> bool:
    """A session on the developer's own server is a test value, and the next request needs it."""
    is_session = secret.kind in ("jwt", "cookie") or PATTERNS["text.login-token"].match(secret.name)
    return bool(is_session and PATTERNS["text.local-host"].search(source.command))


def _line_before(secret: Secret, text: str) -> str:
    """The name that the value is given, roughly."""
    before = text[max(secret.start - 60, 0) : secret.start].rpartition("\n")[2]
    return "".join(re.findall(r"[\w-]+(?=\W*$)", before))
