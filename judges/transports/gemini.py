"""Gemini's generateContent API, by structured output. Its current models refuse logprobs."""

import re
from typing import Any
from urllib.parse import quote

from msgspec import structs

from jevk.judges.transports.endpoint import Endpoint, HttpOptions
from jevk.judges.transports.prompted import Structured
from jevk.judges.transports.replies import dig, number, text_of
from jevk.judges.transports.written import Completion, Prompt, WritingJudge
from jevk.kernel.config.site import Site
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.questions import Usage
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.validation import convert

_AUTH = {"auth_header": "x-goog-api-key", "auth_scheme": ""}
_VERSION = re.compile(r"/(v1(?:alpha|beta)?)(?:/models(?:/.*)?)?/?$")
_DECLINED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")


class Gemini(WritingJudge):
    def __init__(self, name: str, settings: JudgeSettings, site: Site) -> None:
        super().__init__(name)
        options = convert(_AUTH | settings.options, HttpOptions, "options")
        written = _VERSION.search(settings.url)
        version, model = written[1] if written else "v1beta", settings.model.removeprefix("models/")
        settings = structs.replace(settings, url=_VERSION.sub("", settings.url), model=model)
        route = f"{version}/models/{quote(model)}:generateContent"
        self._endpoint = Endpoint(name, settings, site.env, options, route, f"{version}/models")

    def models(self, deadline: Deadline) -> list[str]:
        return [name.removeprefix("models/") for name in self._endpoint.models(deadline)]

    def complete(self, prompt: Prompt, deadline: Deadline) -> Completion:
        config: dict[str, Any] = {
            "maxOutputTokens": prompt.max_tokens,
            "responseMimeType": "application/json",
        }
        if prompt.schema:
            config["responseJsonSchema"] = prompt.schema
        contents = [{"role": "user", "parts": [{"text": prompt.text}]}]
        reply = self._endpoint.ask({"contents": contents, "generationConfig": config}, deadline)
        candidate = dig(reply, "candidates", 0)
        return Completion(
            text_of(dig(candidate, "content", "parts")),
            self._endpoint.model_name({"model": reply.get("modelVersion")}),
            Usage(1, int(number(dig(reply, "usageMetadata", "promptTokenCount")) or 0)),
            declined=bool(dig(reply, "promptFeedback", "blockReason"))
            or dig(candidate, "finishReason") in _DECLINED,
        )


def build(name: str, settings: JudgeSettings, site: Site) -> Judge:
    """Google also serves Chat Completions, below /v1beta/openai."""
    compatible = re.search(r"/openai(?:/chat/completions)?/?$", settings.url)
    return Structured(name, settings, site) if compatible else Gemini(name, settings, site)
