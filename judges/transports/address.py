"""A judge's URL: whether it may be used, and whether it leaves this machine."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from jevk.kernel.errors import ConfigError

_PORTS = {"http": 80, "https": 443}


def check(url: str) -> None:
    """The URL is never quoted, as a bad one may hold a key."""
    if not origin(url):
        raise ConfigError(
            "Its URL is not an http:// or https:// address.", "Write it as https://HOST[:PORT]."
        )
    parts = urlsplit(url)
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ConfigError("Its URL has a user, query or fragment.", "Give a key with `jevk setup`.")
    if parts.scheme == "http" and not is_loopback(url):
        raise ConfigError(
            f"{origin(url)} is plain HTTP off loopback.", "Use https://, or 127.0.0.1 for a server here."
        )


def origin(url: str) -> str:
    """Scheme, host and port: what a key and a consent are given for. Empty if it is no URL."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    if parts.scheme not in _PORTS or not host or not url.isprintable() or " " in url:
        return ""
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _PORTS[parts.scheme]) else f":{port}")


def is_loopback(url: str) -> bool:
    host = urlsplit(origin(url)).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
