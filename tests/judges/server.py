"""A scripted System One server on loopback.

    with Server(lambda question: 0.9 if "fix" in question.item else 0.1, delay=0.5) as server:
        jevk("items", "Is this a fix?", input=lines, env={"SYSTEM_ONE_URL": server.url})
        assert server.most_at_once == 8 and server.requests[0].json["model"] == "jev-latest"

The script gets an `Asked`. It returns P(yes), a winning label or level, a dict of probabilities,
`Raw(answer)` to put anything on the wire, or None for no answer. A constant serves for every question.
`faults` is a list of `Fault`, used up one a request. `routes` maps a path to `function(request)`,
which returns JSON data or a `Fault`, for protocols other than System One.
"""

import json
import re
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Asked:
    type: str
    instructions: str
    criteria: object
    state: object
    item: str  # The text that the question is about; empty if it is about the whole state.

    @property
    def labels(self):
        return list(self.criteria) if self.type == "choice" else [str(n) for n in range(len(self.criteria))]


@dataclass
class Raw:
    answer: object


@dataclass
class Fault:
    status: int = 500  # 0 closes the connection without a reply.
    body: object = b"{}"
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict  # With names in lower case.
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def first_label(question):
    return 0.9 if question.type == "noul" else question.labels[0]


class Server:
    def __init__(self, script=first_label, *, delay=0.0, faults=(), routes=None, extra=None):
        self.script, self.delay, self.faults, self.extra = script, delay, list(faults), extra or {}
        self.routes = {"/v1/systemone": self._answer, "/v1/models": _models} | (routes or {})
        self.requests, self.most_at_once = [], 0
        self._at_once, self._lock, self._closing = 0, threading.Lock(), threading.Event()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.respond = self._respond
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _respond(self, request):
        with self._lock:
            self.requests.append(request)
            fault = self.faults.pop(0) if self.faults else None
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            if self._closing.wait(self.delay):
                return Fault(0)
            reply = fault or self.routes.get(request.path, lambda _: Fault(404))(request)
            return reply if isinstance(reply, Fault) else Fault(200, reply)
        finally:
            with self._lock:
                self._at_once -= 1

    def _answer(self, request):
        body, answers = request.json, {}
        for key, question in body["questions"].items():
            pointer = re.match(r"About `(item_\d+)`", question["instructions"])
            item = body["state"][pointer[1]] if pointer else ""
            asked = Asked(
                question["type"], question["instructions"], question.get("criteria"), body["state"], item
            )
            given = self.script(asked) if callable(self.script) else self.script
            if given is not None:
                answers[key] = given.answer if isinstance(given, Raw) else _wire(asked, given)
        usage = {"input_tokens": len(request.body) // 4, "output_tokens": 0}
        return {"model": "scripted-1", "answers": answers, "usage": usage} | self.extra


def _models(_):
    return {"models": [{"name": "scripted-1"}]}


def _wire(asked, given):
    if asked.type == "noul":
        return {"type": "noul", "noul": given}
    given = {str(label): p for label, p in given.items()} if isinstance(given, dict) else {str(given): 1.0}
    return {"type": asked.type, "probabilities": {label: given.get(label, 0.0) for label in asked.labels}}


class _Http(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may give up.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.respond(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if not reply.status:
            self.close_connection = True
            return
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **reply.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_CONNECT = do_POST

    def log_message(self, *_):
        pass
