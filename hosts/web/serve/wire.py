"""System One's request and reply, from the server's side."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from jevk.kernel.questions import Answer, Ask, Choice, Noul, Question, Score, Skill
from jevk.kernel.support.validation import as_text
from jevk.kernel.tiers import Answers

MAX_QUESTIONS = 1_000

Text = str | dict[str, Any] | list[Any]


class _Question(Struct, frozen=True, kw_only=True, tag_field="type"):
    instructions: Text | None = None


class _Sides(Struct, frozen=True):
    true: Text | None = None
    false: Text | None = None


class _Noul(_Question, frozen=True, kw_only=True, tag="noul"):
    criteria: _Sides | None = None

    def question(self) -> Question:
        sides = self.criteria or _Sides()
        return Noul(
            as_text(self.instructions) or as_text(sides.true) or "Is this true?",
            as_text(sides.true),
            as_text(sides.false),
        )


class _Choice(_Question, frozen=True, kw_only=True, tag="choice"):
    criteria: Annotated[dict[str, Text | None], Meta(min_length=2, max_length=255)]

    def question(self) -> Question:
        options = {name: as_text(meaning) for name, meaning in self.criteria.items()}
        return Choice(as_text(self.instructions) or "Which option fits?", options)


class _Score(_Question, frozen=True, kw_only=True, tag="score"):
    criteria: Annotated[list[Text], Meta(min_length=2, max_length=10)]

    def question(self) -> Question:
        return Score(as_text(self.instructions) or "Which level fits?", tuple(map(as_text, self.criteria)))


class SystemOneRequest(Struct, frozen=True):
    model: str
    state: Text
    questions: Annotated[
        dict[Annotated[str, Meta(min_length=1)], _Noul | _Choice | _Score],
        Meta(min_length=1, max_length=MAX_QUESTIONS),
    ]

    def ask(self, skill: Skill) -> Ask:
        state = self.state if isinstance(self.state, dict) else {"state": self.state}
        return Ask(state, {key: each.question() for key, each in self.questions.items()}, skill)

    def reply(self, answers: Answers) -> dict[str, Any]:
        return {
            "model": answers.model or self.model,
            "answers": {key: _answer(each, answers[key]) for key, each in self.questions.items()},
            "usage": {"input_tokens": answers.usage.tokens, "output_tokens": 0},
        }


def _answer(question: _Noul | _Choice | _Score, answer: Answer) -> dict[str, Any]:
    if isinstance(question, _Noul):
        return {"type": "noul", "noul": answer.p}
    common = {
        "type": answer.type,
        "probabilities": answer.probabilities,
        "confidence": min(1.0, answer.confidence),
    }
    if isinstance(question, _Choice):
        return common | {"choice": answer.choice}
    return common | {
        "score": answer.score,
        "legend": {str(n): level for n, level in enumerate(question.criteria)},
    }
