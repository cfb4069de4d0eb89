"""The Chat Completions API, which OpenAI defined and most servers copy."""

from collections.abc import Mapping
from typing import Any

from jevk.judges.errors import Rejected
from jevk.judges.transports.endpoint import CHAT_ROUTE, Endpoint, HttpOptions
from jevk.kernel.judge import Deadline
from jevk.kernel.settings import JudgeSettings

# Fields that some models refuse. A request works without them.
_OPTIONAL = ("max_tokens", "temperature", "reasoning_effort")
_LEAST_COMPLETION_TOKENS = 16  # Reasoning models fail when this limit is lower.


class ChatEndpoint(Endpoint):
    def __init__(
        self, name: str, settings: JudgeSettings, env: Mapping[str, str], options: HttpOptions
    ) -> None:
        super().__init__(name, settings, env, options, CHAT_ROUTE)
        self._refused = frozenset({"max_tokens"} if "max_completion_tokens" in options.body else ())

    def complete(self, body: dict[str, Any], deadline: Deadline) -> dict[str, Any]:
        """When the server rejects an optional field by name, it is left out from then on."""
        while True:
            sent = {field: value for field, value in body.items() if field not in self._refused}
            if "max_tokens" in body.keys() - sent.keys():
                sent["max_completion_tokens"] = max(body["max_tokens"], _LEAST_COMPLETION_TOKENS)
            try:
                return self.ask({"model": self.model, **sent}, deadline)
            except Rejected as error:
                named = {field for field in _OPTIONAL if field in sent and field in error.explanation}
                if not named:
                    raise
                self._refused |= named
