"""JSON over HTTP to one judge. Redirects are never followed, and no error's message quotes a reply."""

import json
import re
import sys
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from jevk.judges.errors import NoConnection
from jevk.judges.keys import read_key
from jevk.judges.middleware.wrapper import one_per_process
from jevk.judges.transports import address
from jevk.judges.transports.failures import http_failure
from jevk.judges.transports.replies import dig, is_model_name, number
from jevk.kernel.errors import BadAnswer, ConfigError, Late, Refused, TooLarge, Unreachable
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Usage
from jevk.kernel.settings import Count, JudgeSettings, Section

if TYPE_CHECKING:
    import httpx

CHAT_ROUTE = "v1/chat/completions"
_TIMEOUT = 30.0
_KEYRING_SECONDS = 60
_MAX_REPLY_BYTES = 8_000_000
_RESERVED_HEADERS = {"authorization", "host", "content-length"}
# Gemini's /v1beta/openai, and the /v4 of some others, take the place of the usual /v1.
_OWN_VERSION = re.compile(r"/v\d\w*(?:/openai)?(?=(?:/chat/completions)?$)")

HeaderName = Annotated[str, Meta(pattern=r"\A[\w!#$%&'*+.^`|~-]+\Z")]
HeaderText = Annotated[str, Meta(pattern=r"\A[ -~]*\Z")]


class HttpOptions(Section, frozen=True, kw_only=True):
    path: str = ""  # The route below the URL, where it is not the protocol's usual one.
    auth_header: HeaderName = "Authorization"
    auth_scheme: HeaderText = "Bearer"
    headers: dict[HeaderName, HeaderText] = {}
    body: dict[str, Any] = {}  # Overrides fields of every question's request. Null removes one.
    window: Count | None = None  # Tokens. A request that fills it is taken to have been cut.


class Endpoint:
    def __init__(
        self,
        name: str,
        settings: JudgeSettings,
        env: Mapping[str, str],
        options: HttpOptions,
        route: str,
        models_route: str = "v1/models",
    ) -> None:
        for field in ("url", "model"):
            if not getattr(settings, field):
                raise ConfigError(f"It has no {field}.", f"A judge of kind {settings.kind} needs one.")
        if {name.lower() for name in options.headers} & {*_RESERVED_HEADERS, options.auth_header.lower()}:
            raise ConfigError("Its extra headers set the key, the host or the length.", "Remove that header.")
        self.name, self.model = name, settings.model
        self._settings, self._env, self._options = settings, env, options
        self._key, self._key_until = "", 0.0
        self._route = options.path.strip("/") or route
        # People write the root, its /v1 or the whole route, perhaps below a proxy's prefix.
        self._root = settings.url.rstrip("/").removesuffix(f"/{self._route}")
        if self._route.startswith("v1/") or not options.path:
            self._root = self._root.removesuffix("/v1")
        self._models_route = models_route
        if self._route == CHAT_ROUTE and not options.path and _OWN_VERSION.search(urlsplit(self._root).path):
            self._root = self._root.removesuffix("/chat/completions")
            self._route, self._models_route = "chat/completions", "models"

    def ask(self, body: dict[str, Any], deadline: Deadline, route: str = "") -> dict[str, Any]:
        """Post a question. `options.body` overrides any field of it."""
        return self.send(route or self._route, merged(body, self._options.body), deadline)

    def send(self, route: str, body: dict[str, Any] | None, deadline: Deadline) -> dict[str, Any]:
        """A GET when there is no body."""
        status, headers, data = self._exchange(route, body, deadline)
        if status != 200:
            secrets = (self._key, *self._options.headers.values())
            raise http_failure(self.name, status, headers, data[:20_000].decode(errors="replace"), secrets)
        with suppress(ValueError, RecursionError):
            # Unlike msgspec, this reads NaN, so that one bad number costs only its own answer.
            if isinstance(reply := json.loads(data), dict):
                return reply
        raise BadAnswer(
            f"The {self.name} judge did not answer with a JSON object.", "Check its url and kind."
        )

    def models(self, deadline: Deadline) -> list[str]:
        reply = self.send(self._models_route, None, deadline)
        rows = reply.get("data") or reply.get("models")
        names = (dig(row, "id") or dig(row, "name") for row in (rows if isinstance(rows, list) else ()))
        return [name for name in names if self._is_name(name)]

    def model_name(self, reply: dict[str, Any]) -> str:
        """The model that answered."""
        return reply["model"] if self._is_name(reply.get("model")) else self.model

    def usage(self, reply: dict[str, Any]) -> Usage:
        tokens = number(dig(reply, "usage", "input_tokens")) or number(dig(reply, "usage", "prompt_tokens"))
        if tokens and self._options.window and tokens >= self._options.window - 1:
            raise self.truncated()
        return Usage(1, int(max(tokens or 0, 0)), max(number(dig(reply, "usage", "cost")) or 0.0, 0.0))

    def truncated(self) -> TooLarge:
        return TooLarge(f"The {self.name} judge read only part of the text.", "Lower its `characters`.")

    def _is_name(self, name: object) -> bool:
        return is_model_name(name) and not (self._key and self._key in str(name))

    def _headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "jevk"}
        try:
            # A key may be replaced at any time, but a keyring is too slow to ask for every request.
            if not self._settings.keyring or time.monotonic() > self._key_until:
                self._key = read_key(self._settings, self._env)
                self._key_until = time.monotonic() + _KEYRING_SECONDS
        except ConfigError as error:
            raise Refused(f"The {self.name} judge needs its key. {error.message}", error.suggestion) from None
        if self._key:
            headers[self._options.auth_header] = f"{self._options.auth_scheme} {self._key}".strip()
        return headers | self._options.headers

    def _exchange(
        self, route: str, body: dict[str, Any] | None, deadline: Deadline
    ) -> tuple[int, Mapping[str, str], bytes]:
        # httpx imports its own command line, and with it rich, click and pygments: most of its import time.
        sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
        import httpx

        headers, where = self._headers(), f"The {self.name} judge at {address.origin(self._root)}"
        try:
            transport = self._transport()
            attempt = Deadline(min(deadline.left(), self._settings.timeout or _TIMEOUT))
            if not attempt.left():
                raise TimeoutError
            request = httpx.Request(
                "GET" if body is None else "POST",
                f"{self._root}/{route}",
                headers=headers,
                content=None if body is None else msgspec.json.encode(body),
                extensions={"timeout": httpx.Timeout(attempt.left()).as_dict()},
            )
            data = bytearray()
            with closing(transport.handle_request(request)) as response:
                for chunk in response.iter_raw():
                    data += chunk
                    if len(data) > _MAX_REPLY_BYTES:
                        raise BadAnswer(f"{where} sent over {_MAX_REPLY_BYTES:,} bytes.")
                    if not attempt.left():
                        raise TimeoutError
            return response.status_code, response.headers, bytes(data)
        except (httpx.TimeoutException, TimeoutError):
            raise Late(f"{where} did not answer in time.") from None
        except (
            httpx.ConnectError,
            httpx.ProxyError,
            httpx.InvalidURL,
            OSError,
            ValueError,
            ImportError,
        ) as error:
            cause = "its certificate is not trusted" if "CERTIFICATE" in str(error) else "no connection"
            raise NoConnection(
                f"{where} cannot be reached: {cause}.", "Check the server, URL and proxy."
            ) from None
        except httpx.HTTPError:
            raise Unreachable(f"{where} broke off the connection.") from None

    def _transport(self) -> "httpx.BaseTransport":
        if self._root.lower().startswith("http:"):
            return transport(None, None)
        trust = (self._env.get("SSL_CERT_FILE", ""), self._env.get("SSL_CERT_DIR", ""))
        return transport(None if address.is_loopback(self._root) else _proxy(self._root, self._env), trust)


@one_per_process
def transport(proxy: str | None, trust: tuple[str, str] | None) -> "httpx.BaseTransport":
    """A pool of connections for the life of the process. A bare transport keeps no cookies and no log."""
    import ssl

    import httpx

    verify: ssl.SSLContext | bool = True
    if trust is None:
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Plain HTTP: save loading the certificates.
    elif any(trust):
        verify = ssl.create_default_context(cafile=trust[0] or None, capath=trust[1] or None)
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=120)
    return httpx.HTTPTransport(verify=verify, trust_env=False, proxy=proxy, limits=limits)


def _proxy(url: str, env: Mapping[str, str]) -> str | None:
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    https, every, bypass = (
        env.get(n) or env.get(n.upper(), "") for n in ("https_proxy", "all_proxy", "no_proxy")
    )
    proxy = https or every
    if not proxy or proxy_bypass_environment(urlsplit(url).netloc, {"no": bypass}):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def merged(body: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON merge patch (RFC 7386): objects are merged, null removes a field, and all else replaces it."""
    result = dict(body)
    for field, value in changes.items():
        if value is None:
            result.pop(field, None)
        elif isinstance(value, dict):
            result[field] = merged(old if isinstance(old := body.get(field), dict) else {}, value)
        else:
            result[field] = value
    return result
