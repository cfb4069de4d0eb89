"""A scripted model: it plays a list of steps, and keeps every request that it gets."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str
    tokens: int = 100


@dataclass
class Shell:
    command: str
    tokens: int = 100  # The size of the context that the model reports with this step.


@dataclass
class Write:
    path: str
    content: str


@dataclass
class Use:
    """A tool by the host's own name."""

    tool: str
    input: dict = field(default_factory=dict)


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from strings(inner)
    elif isinstance(value, str):
        yield value


def events(*pairs):
    """A server-sent stream of (event name or None, data)."""
    lines = (
        (f"event: {name}\n" if name else "")
        + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
        for name, data in pairs
    )
    return "text/event-stream", "".join(lines)


class ScriptedModel:
    """A step may be a function of the conversation's text. Past the last step it says "Stopping here."."""

    def __init__(self, wire):
        self.steps, self.seen, self.side = [], [], []
        self._wire, self._lock, self._count = wire, threading.Lock(), 0
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
                answer = model.answer(self.path, body)
                if answer is None:
                    return self.send_error(404)
                self.send_response(200)
                self.send_header("content-type", answer[0])
                self.send_header("content-length", str(len(answer[1].encode())))
                self.end_headers()
                return self.wfile.write(answer[1].encode())

            def do_GET(self):
                self.send_error(404)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def answer(self, path, body):
        with self._lock:
            self._count += 1
            conversation = self._wire.conversation(path, body)
            if conversation is None:
                self.side.append(body)
                return self._wire.encode(path, body, Say("<summary>SCRIPTED-SUMMARY</summary>"), self._count)
            self.seen.append("\n".join(strings(conversation)))
            step = self.steps.pop(0) if self.steps else Say("Stopping here.")
            return self._wire.encode(path, body, step(self.seen[-1]) if callable(step) else step, self._count)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def anthropic_stream(step, number, tokens=100):
    """A Say or a Use, in the Messages API's stream."""
    if isinstance(step, Say):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    usage = {"input_tokens": tokens, "output_tokens": 5}
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
    }
    stop = "end_turn" if isinstance(step, Say) else "tool_use"
    stream = [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    return events(*((event["type"], event) for event in stream))


def chat_stream(step, number, tokens=100):
    """A Say or a Use, in the Chat Completions API's stream."""
    if isinstance(step, Say):
        delta, reason = {"content": step.text}, "stop"
    else:
        function = {"name": step.tool, "arguments": json.dumps(step.input)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 5, "total_tokens": tokens + 5}
    return events(
        (None, chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]}),
        (None, chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}),
        (None, "[DONE]"),
    )
