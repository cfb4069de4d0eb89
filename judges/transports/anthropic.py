"""Anthropic's Messages API, by structured output. It has no logprobs, and its models refuse `temperature`."""

from typing import Any

from msgspec import structs

from jevk.judges.transports.endpoint import Endpoint, HttpOptions
from jevk.judges.transports.replies import dig, text_of
from jevk.judges.transports.written import Completion, Prompt, WritingJudge
from jevk.kernel.config.site import Site
from jevk.kernel.judge import Deadline
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.validation import convert

_VERSION = {"anthropic-version": "2023-06-01"}


class Anthropic(WritingJudge):
    def __init__(self, name: str, settings: JudgeSettings, site: Site) -> None:
        super().__init__(name)
        options = convert(settings.options, HttpOptions, "options")
        options = structs.replace(options, headers=_VERSION | options.headers)
        self._endpoint = Endpoint(name, settings, site.env, options, "v1/messages")

    def models(self, deadline: Deadline) -> list[str]:
        return self._endpoint.models(deadline)

    def complete(self, prompt: Prompt, deadline: Deadline) -> Completion:
        body: dict[str, Any] = {
            "model": self._endpoint.model,
            "max_tokens": prompt.max_tokens,
            "messages": [{"role": "user", "content": prompt.text}],
        }
        if prompt.schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": prompt.schema}}
        reply = self._endpoint.ask(body, deadline)
        return Completion(
            text_of(dig(reply, "content")),
            self._endpoint.model_name(reply),
            self._endpoint.usage(reply),
            declined=reply.get("stop_reason") == "refusal",
        )


build = Anthropic
