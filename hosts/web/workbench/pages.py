"""Render the workbench's templates, and read its forms."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import jinja2
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response


class Pages:
    def __init__(self, token: str) -> None:
        self._root = f"/{token}"
        loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
        self._templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        self._templates.filters["with_code"] = _with_code

    def render(self, template: str, status: int = 200, **context: Any) -> Response:
        return HTMLResponse(self._templates.get_template(template).render(context, root=self._root), status)

    def redirect(self, path: str) -> Response:
        """After a POST: the browser fetches `path` with a GET, which it may repeat."""
        return RedirectResponse(self._root + path, 303)


async def read_form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace").replace("%0D%0A", "%0A")))


def _with_code(message: object) -> Markup:
    """Escape a message, and show what it has in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(str(message)))))
