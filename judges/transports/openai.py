"""OpenAI's Chat Completions API: by logprobs where the model gives them, else by structured output."""

import re
from typing import Any, Literal

from msgspec import structs

from jevk.judges.errors import Rejected
from jevk.judges.transports.logprobs import LogprobOptions, Logprobs
from jevk.judges.transports.prompted import Structured
from jevk.judges.transports.written import Prompt
from jevk.kernel.config.site import Site
from jevk.kernel.errors import BadAnswer, Unfit
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.questions import Ask, Reply
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.validation import convert

# GPT-4 models give logprobs. GPT-5.1, 5.2 and 5.4 do with reasoning turned off.
_GIVES_LOGPROBS = re.compile(r"(?:ft:)?gpt-(?:4|5\.[124](?:-mini|-nano)?(?:-\d|$))")
_REASONS = re.compile(r"(?:gpt-[5-9]|o\d)(?!.*-(?:pro|chat))")


class OpenAIOptions(LogprobOptions, frozen=True, kw_only=True):
    readout: Literal["auto", "logprobs", "json"] = "auto"


class _Json(Structured):
    def _fields(self, prompt: Prompt) -> dict[str, Any]:
        # `low` is the least effort that every reasoning model accepts.
        effort = {"reasoning_effort": "low"} if _REASONS.match(self._endpoint.model) else {}
        return {**super()._fields(prompt), **effort, "store": False}


class _ByLogprobs(Logprobs):
    """Falls back on structured output for a question, or a model, that logprobs do not serve."""

    def __init__(self, name: str, settings: JudgeSettings, site: Site, fallback: Judge) -> None:
        super().__init__(name, settings, site)
        effort = {"reasoning_effort": "none"} if _REASONS.match(settings.model) else {}
        self._sampling = {"max_completion_tokens": 16, **effort, "store": False}
        self._fallback, self._rejected = fallback, False

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        if not self._rejected:
            try:
                return super().ask(ask, deadline)
            except Rejected as error:
                self._rejected = "logprobs" in error.explanation
            except (BadAnswer, Unfit):
                pass
        return self._fallback.ask(ask, deadline)


def build(name: str, settings: JudgeSettings, site: Site) -> Judge:
    readout = convert(settings.options, OpenAIOptions, "options").readout

    def without(*names: str) -> JudgeSettings:
        return structs.replace(
            settings, options={k: v for k, v in settings.options.items() if k not in names}
        )

    structured = _Json(name, without("readout", "top_logprobs"), site)
    if readout == "logprobs" or (readout == "auto" and _GIVES_LOGPROBS.match(settings.model)):
        return _ByLogprobs(name, without("readout"), site, structured)
    return structured
