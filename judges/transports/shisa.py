"""Shisa DE-1's letter readout, on vLLM or on llama-server. The prompt's literals are the model's own."""

import math
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from jevk.judges.transports.endpoint import Endpoint, HttpOptions
from jevk.judges.transports.readout import LETTERS, distribution, logprob, options
from jevk.judges.transports.rendering import make_answer, render, require_labels
from jevk.judges.transports.replies import dig, number
from jevk.kernel.config.site import Site
from jevk.kernel.errors import BadAnswer, TooLarge
from jevk.kernel.judge import Deadline, Traits
from jevk.kernel.questions import Ask, Reply, Usage
from jevk.kernel.settings import Count, JudgeSettings
from jevk.kernel.support.validation import convert

_SYSTEM = (
    "Apply the supplied criterion to the supplied evidence. Choose exactly one listed option. "
    "Respond with only its uppercase letter, with no explanation or reasoning."
)
_SCAFFOLD = (
    "<bos><|turn>system\n{}<turn|>\n<|turn>user\n{}<turn|>\n<|turn>model\n<|channel>thought\n<channel|>"
)
_CONTROLS = ("<bos>", "<|turn>", "<turn|>", "<|turn>", "<turn|>", "<|turn>", "<|channel>", "<channel|>")
_BIAS = 80
# The sampler settings that a biased read depends on. The server has to echo them.
_ECHOED = {
    "temperature": 1,
    "samplers": ["temperature"],
    "dynatemp_range": 0,
    "mirostat": 0,
    "grammar": "",
    "backend_sampling": False,
}
_NEUTRAL = (
    _ECHOED
    | {"n_predict": 1, "stream": False, "top_k": 0, "top_p": 1, "min_p": 0, "typical_p": 1, "seed": 0}
    | {"repeat_penalty": 1, "repeat_last_n": 0, "presence_penalty": 0, "frequency_penalty": 0, "stop": []}
    | {"dry_multiplier": 0, "grammar_lazy": False, "ignore_eos": False, "cache_prompt": False}
    | {"return_tokens": True}
)

Temperature = Annotated[float, Meta(ge=0.01, le=100)]


class ShisaOptions(HttpOptions, frozen=True, kw_only=True):
    backend: Literal["vllm", "llamacpp"] = "vllm"
    top_logprobs: Count = 20
    max_prompt_tokens: Count = 32_768
    noul_temperature: Temperature = 1.0
    choice_temperature: Temperature = 1.0
    score_temperature: Temperature = 1.0


class _Backend:
    """One server's way to tokenise and to read letters."""

    route: str

    def __init__(self, name: str, settings: JudgeSettings, site: Site, options: ShisaOptions) -> None:
        self.endpoint = Endpoint(name, settings, site.env, options, self.route)
        self.top = options.top_logprobs
        self.room = math.inf  # Tokens that a prompt may have. `verify` learns it.

    def tokens(self, text: str, deadline: Deadline) -> list[int]:
        raise NotImplementedError

    def verify(self, user: str, prompt: list[int], deadline: Deadline) -> None:
        """Check that the server runs Shisa with the right template."""
        raise NotImplementedError

    def letters(self, prompt: list[int], ids: list[int], deadline: Deadline) -> list[float | None]:
        raise NotImplementedError

    def require(self, holds: object, what: str) -> None:
        if not holds:
            raise BadAnswer(
                f"The {self.endpoint.name} judge {what}.", "Check its backend option and its model."
            )

    def _ids(self, reply: dict[str, Any]) -> list[int]:
        ids: list[int] = reply.get("tokens", [])
        self.require(
            ids and isinstance(ids, list) and all(type(id) is int for id in ids), "returned no tokens"
        )
        return ids


class _Vllm(_Backend):
    route = "v1/completions"

    def tokens(self, text: str, deadline: Deadline) -> list[int]:
        return self._ids(self._tokenize({"prompt": text}, deadline))

    def verify(self, user: str, prompt: list[int], deadline: Deadline) -> None:
        messages = [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": user}]
        chat = {"add_generation_prompt": True, "chat_template_kwargs": {"enable_thinking": False}}
        reply = self._tokenize({"messages": messages, **chat}, deadline)
        self.require(self._ids(reply) == prompt, "has a chat template that is not Shisa's")
        self.room = (number(reply.get("max_model_len")) or math.inf) - 2

    def letters(self, prompt: list[int], ids: list[int], deadline: Deadline) -> list[float | None]:
        top = dig(self._complete(prompt, {"logprobs": self.top}, deadline), "logprobs", "top_logprobs", 0)
        found = []
        for letter, id in zip(LETTERS, ids, strict=False):
            given = dig(top, f"token_id:{id}")
            given = logprob(dig(top, letter) if given is None else given)
            found.append(self._forced([*prompt, id], deadline) if given is None else given)
        return found

    def _forced(self, prompt: list[int], deadline: Deadline) -> float | None:
        """The logprob of the prompt's last token, on the same scale as the first read."""
        choice = self._complete(
            prompt, {"logprobs": 0, "prompt_logprobs": 0, "return_token_ids": True}, deadline
        )
        rows = dig(choice, "prompt_logprobs")
        whole = (
            dig(choice, "prompt_token_ids") == prompt and isinstance(rows, list) and len(rows) == len(prompt)
        )
        return logprob(dig(rows, -1, str(prompt[-1]), "logprob")) if whole else None

    def _tokenize(self, body: dict[str, Any], deadline: Deadline) -> dict[str, Any]:
        return self.endpoint.send(
            "tokenize", {"model": self.endpoint.model, "add_special_tokens": False, **body}, deadline
        )

    def _complete(self, prompt: list[int], more: dict[str, Any], deadline: Deadline) -> Any:
        body = {"prompt": prompt, "max_tokens": 1, "temperature": 0, "n": 1, "stream": False}
        body |= {"add_special_tokens": False, "return_tokens_as_token_ids": True}
        return dig(self.endpoint.ask({"model": self.endpoint.model} | body | more, deadline), "choices", 0)


class LlamaServer(_Backend):
    route = "completion"

    def tokens(self, text: str, deadline: Deadline) -> list[int]:
        body = {"content": text, "add_special": False, "parse_special": True, "with_pieces": False}
        return self._ids(self.endpoint.send("tokenize", body, deadline))

    def verify(self, user: str, prompt: list[int], deadline: Deadline) -> None:
        ids = {text: self.tokens(text, deadline) for text in dict.fromkeys(_CONTROLS)}
        expected = [id for text in _CONTROLS for id in ids[text]]
        single = len(expected) == len(_CONTROLS) and len(set(expected)) == len(ids)
        in_place = [id for id in prompt if id in expected] == expected and prompt[-1] == expected[-1]
        self.require(single and in_place and prompt[0] == expected[0], "does not have Shisa's control tokens")
        slot = dig(self.endpoint.send("props", None, deadline), "default_generation_settings", "n_ctx")
        self.room = (number(slot) or math.inf) - 1

    def letters(self, prompt: list[int], ids: list[int], deadline: Deadline) -> list[float | None]:
        plain = self._complete(prompt, ids, False, deadline)
        if None not in plain:
            return plain
        # The same bias on every letter lifts them all into the list, and cancels among them.
        biased = self._complete(prompt, ids, True, deadline)
        gaps = [a - b for a, b in zip(plain, biased, strict=True) if a is not None and b is not None]
        self.require(not gaps or max(gaps) - min(gaps) <= 0.001, "gave two readings that disagree")
        return biased

    def _complete(
        self, prompt: list[int], ids: list[int], biased: bool, deadline: Deadline
    ) -> list[float | None]:
        bias = [[id, _BIAS] for id in ids if biased]
        body = {"prompt": prompt, "n_probs": max(self.top, len(ids)), "post_sampling_probs": biased}
        reply = self.endpoint.send(self.route, _NEUTRAL | body | {"logit_bias": bias}, deadline)
        if reply.get("truncated") is not False or reply.get("tokens_evaluated") != len(prompt):
            raise self.endpoint.truncated()
        echo: dict[str, Any] = {"post_sampling_probs": biased}
        if biased:
            echo |= _ECHOED | {"logit_bias": [{"token": id, "bias": _BIAS} for id in ids]}
        obeyed = all(dig(reply, "generation_settings", name) == value for name, value in echo.items())
        self.require(
            obeyed and reply.get("stop") and reply.get("tokens_predicted") == 1,
            "changed the sampler settings",
        )
        first = dig(reply, "completion_probabilities", 0) or dig(reply, "probs", 0)
        rows = dig(first, "top_probs" if biased else "top_logprobs")
        by_id = {number(dig(row, "id")): row for row in (rows if isinstance(rows, list) else ())}
        if not biased:
            return [logprob(dig(by_id.get(id), "logprob")) for id in ids]
        return [
            logprob(math.log(p)) if (p := number(dig(by_id.get(id), "prob")) or 0) > 0 else None for id in ids
        ]


class Shisa:
    def __init__(self, name: str, settings: JudgeSettings, site: Site) -> None:
        self.traits = Traits(name=name, questions=1, items=1)
        self._options = convert(settings.options, ShisaOptions, "options")
        backend = _Vllm if self._options.backend == "vllm" else LlamaServer
        self._server = backend(name, settings, site, self._options)
        self._letter_ids: dict[str, int] = {}
        self.models = self._server.endpoint.models

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        state, [question] = render(ask)
        require_labels(self.traits.name, [question], len(LETTERS))
        lettered = dict(zip(LETTERS, options(question), strict=False))
        listed = [{"letter": letter, "description": text} for letter, text in lettered.items()]
        user = msgspec.json.encode(
            {"evidence": state, "criterion": question.instructions, "options": listed}
        ).decode()
        user = user.replace("<", "\\u003c").replace(">", "\\u003e")  # So that no text spells a control token.
        text = _SCAFFOLD.format(_SYSTEM, user)
        prompt = self._server.tokens(text, deadline)
        if not self._letter_ids:
            self._server.verify(user, prompt, deadline)
        if len(prompt) > (room := min(self._server.room, self._options.max_prompt_tokens)):
            raise TooLarge(
                f"{len(prompt):,} tokens is over the {room:,.0f} that the {self.traits.name} judge reads."
            )
        ids = [self._letter(letter, text, prompt, deadline) for letter in lettered]
        found = [each for each in self._server.letters(prompt, ids, deadline) if each is not None]
        self._server.require(len(found) == len(set(ids)) == len(ids), "gave no probability for a letter")
        temperature = getattr(self._options, f"{question.__struct_config__.tag}_temperature")
        answer = make_answer(question, distribution(found, temperature))
        return Reply(dict.fromkeys(ask.questions, answer), self._server.endpoint.model, Usage(1, len(prompt)))

    def _letter(self, letter: str, text: str, prompt: list[int], deadline: Deadline) -> int:
        """Every prompt ends in the same control token, so each letter needs checking only once."""
        if letter not in self._letter_ids:
            *before, id = self._server.tokens(text + letter, deadline)
            self._server.require(before == prompt, f"does not read {letter} as one token")
            self._letter_ids[letter] = id
        return self._letter_ids[letter]


build = Shisa
