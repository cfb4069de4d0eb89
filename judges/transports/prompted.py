"""Any Chat Completions server, whose model writes its probabilities as JSON."""

from typing import Any

from jevk.judges.transports.chat import ChatEndpoint
from jevk.judges.transports.endpoint import HttpOptions
from jevk.judges.transports.replies import dig
from jevk.judges.transports.written import Completion, Prompt, WritingJudge
from jevk.kernel.config.site import Site
from jevk.kernel.judge import Deadline
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.validation import convert


class Prompted(WritingJudge):
    def __init__(self, name: str, settings: JudgeSettings, site: Site) -> None:
        super().__init__(name)
        options = convert(settings.options, HttpOptions, "options")
        self._endpoint = ChatEndpoint(name, settings, site.env, options)

    def models(self, deadline: Deadline) -> list[str]:
        return self._endpoint.models(deadline)

    def complete(self, prompt: Prompt, deadline: Deadline) -> Completion:
        messages = [{"role": "user", "content": prompt.text}]
        reply = self._endpoint.complete({"messages": messages, **self._fields(prompt)}, deadline)
        choice = dig(reply, "choices", 0)
        return Completion(
            str(dig(choice, "message", "content")),
            self._endpoint.model_name(reply),
            self._endpoint.usage(reply),
            declined=bool(dig(choice, "message", "refusal"))
            or dig(choice, "finish_reason") == "content_filter",
        )

    def _fields(self, prompt: Prompt) -> dict[str, Any]:
        """A small local model has a small context, and may know nothing of schemas."""
        return {"max_tokens": 512 + prompt.answer_tokens, "temperature": 0}


class Structured(Prompted):
    """For a server that holds the reply to a schema."""

    def _fields(self, prompt: Prompt) -> dict[str, Any]:
        schema = {"name": "answers", "strict": True, "schema": prompt.schema}
        shape = {"response_format": {"type": "json_schema", "json_schema": schema}} if prompt.schema else {}
        return {"max_completion_tokens": prompt.max_tokens, **shape}


build = Prompted
