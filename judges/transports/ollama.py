"""A chat model on Ollama, read by logprobs.

Ollama's /v1 route cuts a prompt that is over the model's context, and still answers. /api/chat refuses it.
"""

from typing import Any

from jevk.judges.errors import AccessDenied
from jevk.judges.transports.logprobs import Logprobs
from jevk.judges.transports.replies import dig, number
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Usage


class Ollama(Logprobs):
    _has_own_route = True  # A proxy may pass on only /v1.

    def _next_token(self, messages: list[dict[str, str]], deadline: Deadline) -> tuple[Any, str, Usage]:
        if self._options.path or not self._has_own_route:
            return super()._next_token(messages, deadline)
        body = {
            "model": self._endpoint.model,
            "messages": messages,
            "options": {"num_predict": 1, "temperature": 0},
            "logprobs": True,
            "top_logprobs": self._options.top_logprobs,
            **dict.fromkeys(("stream", "think", "truncate", "shift"), False),
        }
        try:
            reply = self._endpoint.ask(body, deadline, "api/chat")
        except AccessDenied:
            answered = super()._next_token(messages, deadline)
            self._has_own_route = False
            return answered
        usage = Usage(1, int(number(reply.get("prompt_eval_count")) or 0))
        return dig(reply, "logprobs", 0, "top_logprobs"), self._endpoint.model_name(reply), usage


build = Ollama
