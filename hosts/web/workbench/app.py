"""The workbench's pages. They are plain forms: there is no script, and nothing is fetched from outside."""

import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

import uvicorn
from msgspec import Struct
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from jevk.hosts.web.workbench.access import AccessControl
from jevk.hosts.web.workbench.pages import Pages, read_form
from jevk.hosts.web.workbench.setup import SetupPage
from jevk.judges.doctor import usable_skills
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError, JevkError
from jevk.recipes.catalogue import Catalogue, Entry
from jevk.recipes.run import Advice
from jevk.recipes.selftest import KINDS, scripted
from jevk.recipes.tool import RecipeTool

MAX_RESULTS = 200


class Result(Struct, frozen=True):
    """What a recipe's page shows beside its form."""

    values: dict[str, str] = {}
    labels: str = ""
    advice: Advice | None = None
    error: str = ""
    example: str = ""  # The kind of case, if the answer is scripted.
    judge: str = ""
    failure: str = ""  # Why an earlier judge gave no answer.
    receipt: str = ""


class Workbench:
    def __init__(self, kernel: Callable[[], Kernel], pages: Pages) -> None:
        self._kernel, self._pages = kernel, pages
        # In memory only, because they hold the user's text. By recipe and result id, oldest first.
        self._results: dict[tuple[str, str], Result] = {}

    def home(self, request: Request) -> Response:
        kernel = self._kernel()
        catalogue, skills = Catalogue(kernel.site), usable_skills(kernel, RecipeTool)
        entries = catalogue.entries()
        beyond = {entry.id for entry in entries if not entry.recipe.skills & skills}
        return self._pages.render(
            "catalogue.html", entries=entries, beyond=beyond, problems=catalogue.problems
        )

    def form(self, request: Request) -> Response:
        """With `?case=`, filled in with an example and its scripted answer. No judge is asked."""
        kernel, entry = self._recipe(request)
        kind = request.query_params.get("case", "")
        if kind not in KINDS:
            return self._recipe_page(kernel, entry, Result())
        case = getattr(entry.recipe.cases, kind)
        return self._recipe_page(
            kernel, entry, Result(case.input, advice=scripted(entry, case), example=kind)
        )

    async def submit(self, request: Request) -> Response:
        """Ask the judge once, and redirect to the result, so that Back and Reload do not ask again."""
        form = await read_form(request)
        kernel, entry = await run_in_threadpool(self._recipe, request)
        result_id = secrets.token_hex(6)
        self._results[entry.id, result_id] = await run_in_threadpool(_judge, kernel, entry, form)
        if len(self._results) > MAX_RESULTS:
            del self._results[next(iter(self._results))]
        return self._pages.redirect(f"/recipes/{entry.id}/results/{result_id}#result")

    def result(self, request: Request) -> Response:
        kernel, entry = self._recipe(request)
        if result := self._results.get((entry.id, request.path_params["result"])):
            return self._recipe_page(kernel, entry, result, 422 if result.error else 200)
        gone = f"This result is gone: the workbench keeps the latest {MAX_RESULTS}. Fill in the form again."
        return self._recipe_page(kernel, entry, Result(error=gone), 404)

    def show_error(self, request: Request, error: Exception) -> Response:
        status = 404 if isinstance(error, InputError) else 500
        return self._pages.render("catalogue.html", status, entries=(), problems=[error])

    def _recipe(self, request: Request) -> tuple[Kernel, Entry]:
        kernel = self._kernel()
        return kernel, Catalogue(kernel.site).find(request.path_params["id"])

    def _recipe_page(self, kernel: Kernel, entry: Entry, result: Result, status: int = 200) -> Response:
        answerable = bool(entry.recipe.skills & usable_skills(kernel, RecipeTool))
        return self._pages.render(
            "recipe.html", status, entry=entry, result=result, answerable=answerable, kinds=KINDS
        )


def _judge(kernel: Kernel, entry: Entry, form: dict[str, str]) -> Result:
    values = {key.removeprefix("input."): value for key, value in form.items() if key != "labels"}
    labels = form.get("labels", "").strip()
    try:
        decision = kernel.call(RecipeTool.name, {"recipe_id": entry.id, "input": values, "labels": labels})
    except JevkError as error:
        return Result(values, labels, error=str(error))
    failure = str(decision.failure) if decision.failure and decision.judge else ""
    return Result(
        values, labels, decision.verdict, judge=decision.judge, failure=failure, receipt=decision.id
    )


def build(kernel: Callable[[], Kernel], token: str, port: int) -> Starlette:
    pages = Pages(token)
    workbench, setup = Workbench(kernel, pages), SetupPage(kernel, pages)
    routes = [
        Route("/", workbench.home),
        Route("/recipes/{id}", workbench.form),
        Route("/recipes/{id}", workbench.submit, methods=["POST"]),
        Route("/recipes/{id}/results/{result}", workbench.result),
        Route("/setup", setup.show),
        Route("/setup", setup.submit, methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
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
