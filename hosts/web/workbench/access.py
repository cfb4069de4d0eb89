"""Who may use the workbench: the browser that was given this launch's link, and no other page."""

import secrets

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

MAX_BODY_BYTES = 4_000_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
        "frame-ancestors 'none'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class AccessControl(BaseHTTPMiddleware):
    """The token is the first part of each path. A cookie would also go to every other local port."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        super().__init__(app)
        self._token = token
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._refusal(request) or await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        posted = request.method == "POST"
        if host not in self._hosts:
            return PlainTextResponse("The workbench answers only at its loopback address.", 403)
        if (origin or posted) and origin != f"http://{host}":
            return PlainTextResponse("The workbench answers only its own pages.", 403)
        given = request.scope["path"].lstrip("/").partition("/")[0]
        if not secrets.compare_digest(given.encode(errors="replace"), self._token.encode()):
            return PlainTextResponse("Open the link that `jevk recipes serve` printed this time.", 403)
        if posted and int(request.headers.get("content-length", MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
            return PlainTextResponse(f"A form must state its size, of at most {MAX_BODY_BYTES:,} bytes.", 413)
        return None
