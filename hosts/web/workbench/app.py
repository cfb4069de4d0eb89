"""The workbench's pages. They are plain forms: there is no script, and nothing is fetched from outside."""

import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import jinja2
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from jevk.hosts.web.workbench.access import AccessControl
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError, JevkError
from jevk.recipes.catalogue import Catalogue, Entry
from jevk.recipes.selftest import KINDS, scripted
from jevk.recipes.tool import RecipeTool

_HERE = Path(__file__).parent


class Workbench:
    def __init__(self, kernel: Callable[[], Kernel], token: str) -> None:
        self._kernel = kernel
        self._pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_HERE / "templates"), autoescape=True, trim_blocks=True
        )
        self._pages.globals |= {"root": f"/{token}", "kinds": KINDS}

    def home(self, request: Request) -> Response:
        catalogue = Catalogue(self._kernel().site)
        return self._page("catalogue.html", entries=catalogue.entries(), problems=catalogue.problems)

    def form(self, request: Request) -> Response:
        """With `?case=`, filled in with an example and its scripted answer. No judge is asked."""
        kernel, entry = self._recipe(request)
        kind = request.query_params.get("case")
        if kind not in KINDS:
            return self._page("recipe.html", entry=entry, values={})
        case = getattr(entry.recipe.cases, kind)
        return self._judged(scripted(kernel, case), entry, case.input, example=kind)

    async def submit(self, request: Request) -> Response:
        form = dict(parse_qsl((await request.body()).decode(errors="replace").replace("%0D%0A", "%0A")))
        values = {key.removeprefix("input."): value for key, value in form.items() if key != "labels"}
        labels = form.get("labels", "").strip()
        return await run_in_threadpool(lambda: self._judged(*self._recipe(request), values, labels=labels))

    def show_error(self, request: Request, error: Exception) -> Response:
        status = 404 if isinstance(error, InputError) else 500
        return self._page("catalogue.html", status, entries=(), problems=[error])

    def _recipe(self, request: Request) -> tuple[Kernel, Entry]:
        kernel = self._kernel()
        return kernel, Catalogue(kernel.site).find(request.path_params["id"])

    def _judged(
        self, kernel: Kernel, entry: Entry, values: dict[str, str], labels: str = "", example: str = ""
    ) -> Response:
        shown: dict[str, Any] = {"entry": entry, "values": values, "labels": labels, "example": example}
        try:
            decision = kernel.call(
                RecipeTool.name, {"recipe_id": entry.id, "input": values, "labels": labels}
            )
        except JevkError as error:
            return self._page("recipe.html", 422, **shown, error=error)
        return self._page("recipe.html", **shown, decision=decision)

    def _page(self, template: str, status: int = 200, **context: Any) -> Response:
        return HTMLResponse(self._pages.get_template(template).render(context), status)


def build(kernel: Callable[[], Kernel], token: str, port: int) -> Starlette:
    workbench = Workbench(kernel, token)
    routes = [
        Route("/", workbench.home),
        Route("/recipes/{id}", workbench.form),
        Route("/recipes/{id}", workbench.submit, methods=["POST"]),
        Mount("/static", StaticFiles(directory=_HERE / "static")),
    ]
    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        middleware=[Middleware(AccessControl, token=token, port=port)],
        exception_handlers={JevkError: workbench.show_error},
    )


def serve(kernel: Callable[[], Kernel], port: int, open_browser: bool) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}.", "Leave out --port.") from None
    token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    link = f"http://127.0.0.1:{port}/{token}/"
    print(f"The workbench is at {link}\nThe link works until you stop it, with Ctrl-C.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
    config = uvicorn.Config(
        build(kernel, token, port), log_level="warning", access_log=False, proxy_headers=False
    )
    uvicorn.Server(config).run([listener])
