"""The server: who may ask, and how a judge's failures become statuses."""

import secrets
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from jevk.hosts.web.serve.wire import SystemOneRequest
from jevk.judges.errors import AccessDenied
from jevk.judges.middleware.sanitizing import MAX_DEPTH, depth
from jevk.judges.registry import JudgeEntry
from jevk.kernel.errors import JudgeError
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Skill
from jevk.kernel.tiers import consult

MAX_BODY_BYTES = 4_000_000

# By error code. Any other failure is the judge's own, and a 502.
_STATUSES = {
    "too_large": 400,
    "unfit": 400,
    "refused": 400,
    "no_consent": 403,
    "over_budget": 402,
    "busy": 429,
    "timeout": 504,
}
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error"}


class _Server:
    def __init__(self, entries: Sequence[JudgeEntry], seconds: float, port: int, key: str) -> None:
        self._judges = [entry.for_calls for entry in entries]
        self._skill = (
            Skill.REASON if any(Skill.REASON in each.traits.fit for each in self._judges) else Skill.CLASSIFY
        )
        own = (name for entry in entries for name in (entry.traits.name, entry.source.settings.model))
        self._models = [name for name in dict.fromkeys(["jev-latest", *own]) if name]
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._seconds, self._key = seconds, key

    async def models(self, request: Request) -> Response:
        self._authorize(request)
        about = {"description": f"jevk's {self._judges[0].traits.name} judge", "release_date": "1970-01-01"}
        return JSONResponse({"models": [{"name": name, **about} for name in self._models]})

    async def system_one(self, request: Request) -> Response:
        self._authorize(request)
        try:
            asking = msgspec.json.decode(await _body(request), type=SystemOneRequest)
            if depth(asking.state) > MAX_DEPTH:
                raise RecursionError
        except (ValueError, msgspec.DecodeError) as error:
            return _invalid(str(error))
        except RecursionError:
            return _invalid(f"It is nested more than {MAX_DEPTH} deep")
        if asking.model not in self._models and not asking.model.startswith(("jev-", "kev-")):
            raise HTTPException(400, f"Unknown model. Use one of: {', '.join(self._models)}.")
        answers = await run_in_threadpool(
            consult, self._judges, asking.ask(self._skill), Deadline(self._seconds)
        )
        if answers.failure and len(answers) < len(asking.questions):
            return _failed(answers.failure)
        return JSONResponse(asking.reply(answers))

    def _authorize(self, request: Request) -> None:
        """A web page can reach loopback too: directly, which sets Origin, or under a name of its own."""
        if request.headers.get("host") not in self._hosts or "origin" in request.headers:
            raise HTTPException(403, "This server answers only programs, at its loopback address.")
        given = request.headers.get("authorization", "").encode("latin-1")
        if self._key and not secrets.compare_digest(given, f"Bearer {self._key}".encode()):
            raise HTTPException(401, "Send this server's key as `Authorization: Bearer KEY`.")


async def _body(request: Request) -> bytes:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > MAX_BODY_BYTES:
            raise HTTPException(413, f"The body is over {MAX_BODY_BYTES:,} bytes.")
    encoding = request.headers.get("content-encoding", "identity")
    if sys.version_info >= (3, 14) and encoding == "zstd":  # The official client compresses from 3.14 on.
        from compression import zstd

        with suppress(zstd.ZstdError):
            return zstd.ZstdDecompressor().decompress(data, MAX_BODY_BYTES)
    if encoding != "identity":
        raise HTTPException(415, "Send the body uncompressed.")
    return bytes(data)


def _invalid(problem: str) -> Response:
    return JSONResponse({"detail": [{"loc": ["body"], "msg": problem[:200], "type": "value_error"}]}, 422)


def _failed(error: JudgeError) -> Response:
    status = 502 if isinstance(error, AccessDenied) else _STATUSES.get(error.code, 502)
    return _error(status, "max_tokens_exceeded" if error.code == "too_large" else error.code, str(error))


def _refused(request: Request, error: Any) -> Response:
    return _error(error.status_code, _ERROR_TYPES.get(error.status_code, "api_usage_error"), error.detail)


def _error(status: int, kind: str, message: str) -> Response:
    return JSONResponse({"detail": {"error_type": kind, "message": message}}, status)


def server(
    entries: Sequence[JudgeEntry], seconds: float, listener: socket.socket, key: str
) -> uvicorn.Server:
    """Run it with `.run([listener])`."""
    own = _Server(entries, seconds, listener.getsockname()[1], key)
    routes = [Route("/v1/systemone", own.system_one, methods=["POST"]), Route("/v1/models", own.models)]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _refused})
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False))
