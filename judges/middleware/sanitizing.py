"""Check a request's size, and redact its secrets, before any judge sees it."""

from typing import Any

from msgspec import structs, to_builtins

from jevk.judges.middleware.wrapper import JudgeWrapper
from jevk.kernel.errors import TooLarge
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Answer, Ask, Choice, Question, Reply
from jevk.kernel.support.secrets import is_named_secret, redact

MAX_DEPTH = 64


class SizeLimited(JudgeWrapper):
    """Refuses long text. Cutting it would give an answer about a part as if it were about the whole."""

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        if depth(ask.state) > MAX_DEPTH:
            raise TooLarge(
                f"The state is nested more than {MAX_DEPTH} deep. Nothing was sent.", "Flatten it."
            )
        if (size := request_size(ask)) > self.traits.characters:
            raise TooLarge(
                f"{size:,} characters is over the {self.traits.characters:,} that the {self.traits.name} "
                "judge takes in a request. Nothing was sent.",
                "Send less text at once.",
            )
        return self.inner.ask(ask, deadline)


class Redacted(JudgeWrapper):
    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        questions = {key: _question(question) for key, question in ask.questions.items()}
        reply = self.inner.ask(
            structs.replace(ask, state=_data(to_builtins(ask.state)), questions=questions), deadline
        )
        answers = dict(reply.answers)
        for key, answer in reply.answers.items():
            asked, sent = ask.questions.get(key), questions.get(key)
            if isinstance(asked, Choice) and isinstance(sent, Choice):
                names = dict(zip(sent.options, asked.options, strict=True))
                answers[key] = Answer(
                    answer.type, {names.get(k, k): p for k, p in answer.probabilities.items()}
                )
        return structs.replace(reply, answers=answers)


def request_size(ask: Ask) -> int:
    """In characters, as `Traits.characters` counts them."""
    return len(str(ask.state)) + sum(len(repr(question)) for question in ask.questions.values())


def depth(data: Any) -> int:
    """The nesting depth, up to one past the limit. It does not recurse, so deep data is safe."""
    level, count = [data], 0
    while count <= MAX_DEPTH and (level := [each for each in level if isinstance(each, dict | list | tuple)]):
        level = [inner for each in level for inner in (each.values() if isinstance(each, dict) else each)]
        count += 1
    return count


def _question(question: Question) -> Question:
    return structs.replace(
        question, **{name: _data(value) for name, value in structs.asdict(question).items()}
    )


def _data(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list | tuple):
        return type(value)(map(_data, value))
    if isinstance(value, dict):
        return {_name(key, n): _field(key, each) for n, (key, each) in enumerate(value.items(), 1)}
    return value


def _name(key: Any, position: int) -> Any:
    """Two keys that differ only in their secrets must stay two keys."""
    hidden = _data(key)
    return key if hidden == key else f"{hidden} ({position})"


def _field(key: Any, value: Any) -> Any:
    return "[redacted]" if isinstance(value, str) and is_named_secret(key, value) else _data(value)
