"""The System One protocol: typed questions in, probabilities out."""

from typing import Any

from jevk.judges.transports.endpoint import Endpoint, HttpOptions
from jevk.judges.transports.rendering import labels_of, make_answer, render, require_labels
from jevk.judges.transports.replies import dig, number
from jevk.kernel.config.site import Site
from jevk.kernel.judge import Deadline, Traits
from jevk.kernel.questions import Answer, Ask, Choice, Noul, Question, Reply
from jevk.kernel.settings import Count, JudgeSettings
from jevk.kernel.support.validation import convert

# Hosted Jev shows two decimals. The tolerances built on this are those of jevcompat's specification.
_ROUNDING = 0.005


class SystemOneOptions(HttpOptions, frozen=True, kw_only=True):
    choices: Count = 255


class SystemOne:
    def __init__(self, name: str, settings: JudgeSettings, site: Site) -> None:
        self.traits = Traits(name=name)
        self._options = convert(settings.options, SystemOneOptions, "options")
        self._endpoint = Endpoint(name, settings, site.env, self._options, "v1/systemone")
        self.models = self._endpoint.models

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        state, questions = render(ask)
        require_labels(self.traits.name, questions, self._options.choices)
        body = {"model": self._endpoint.model, "state": state, "questions": wire_questions(questions)}
        reply = self._endpoint.ask(body, deadline)
        if was_cut(reply):
            raise self._endpoint.truncated()
        return Reply(parse_answers(reply, ask), self._endpoint.model_name(reply), self._endpoint.usage(reply))


build = SystemOne


def wire_questions(questions: list[Question]) -> dict[str, dict[str, Any]]:
    """In the form that every known server accepts."""
    return {
        f"q{n}": {"type": question.__struct_config__.tag, "instructions": question.instructions}
        | _criteria(question)
        for n, question in enumerate(questions, 1)
    }


def _criteria(question: Question) -> dict[str, Any]:
    if isinstance(question, Noul):
        sides = {"true": question.yes or "Otherwise", "false": question.no or "Otherwise"}
        return {"criteria": sides} if question.yes or question.no else {}
    if isinstance(question, Choice):
        return {"criteria": {name: text or name for name, text in question.options.items()}}
    return {"criteria": list(question.levels)}


def parse_answers(reply: Any, ask: Ask) -> dict[str, Answer]:
    """Each answer is checked on its own, and one that fails is left out."""
    return {
        key: answer
        for n, (key, question) in enumerate(ask.questions.items(), 1)
        if (answer := _read(dig(reply, "answers", f"q{n}"), question))
    }


def _read(given: Any, question: Question) -> Answer | None:
    if dig(given, "type") not in (None, question.__struct_config__.tag):
        return None
    if isinstance(question, Noul):
        p = _probability(dig(given, "noul"))
        return None if p is None else Answer.noul(p)
    labels, stated = labels_of(question), dig(given, "probabilities")
    if not isinstance(stated, dict) or stated.keys() != labels.keys():
        return None
    values = [p for label in labels if (p := _probability(stated[label])) is not None]
    rounding = _ROUNDING if all(round(p, 2) == p for p in values) else 0.0
    if (
        len(values) < len(labels)
        or not any(values)
        or abs(sum(values) - 1) > max(0.05, len(values) * rounding)
    ):
        return None
    answer = make_answer(question, values)
    return answer if _agrees(given, answer) else None


def _agrees(given: dict[str, Any], answer: Answer) -> bool:
    """Does the stated winner or score match the probabilities? If not, one of them is wrong."""
    stated, n = given.get(answer.type), len(answer.probabilities)
    if stated is None:
        return True
    if answer.type == "choice":
        return isinstance(stated, str) and answer.probabilities.get(stated, -1) >= answer.p - 2.01 * _ROUNDING
    score = number(stated)
    return score is not None and abs(score - answer.score) <= 0.02 + _ROUNDING * (1 + n * (n - 1) / 2)


def _probability(value: object) -> float | None:
    p = number(value)
    return p if p is not None and 0 <= p <= 1 else None


def was_cut(reply: dict[str, Any]) -> bool:
    """Kev and Laya answer 200 to a state that they shortened, and say so in these fields."""
    flags = (
        dig(reply, "usage", flag) for flag in ("truncated", "state_tokens_dropped", "truncated_questions")
    )
    sent, read = (number(dig(reply, "usage", field)) for field in ("state_tokens", "state_tokens_used"))
    return (
        bool(reply.get("truncated")) or any(flags) or (sent is not None and read is not None and read < sent)
    )
