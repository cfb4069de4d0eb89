"""Prepare an ask for a server: each item becomes a field of the state, which its question names."""

from itertools import count
from typing import Any

from msgspec import structs

from jevk.kernel.errors import Unfit
from jevk.kernel.questions import Answer, Ask, Choice, Noul, Question


def render(ask: Ask) -> tuple[dict[str, Any] | str, list[Question]]:
    """The state, and the questions in order. Their ids are not sent, because an id may be private text."""
    free = (name for n in count(1) if (name := f"item_{n}") not in ask.state)
    items = dict.fromkeys(question.item for question in ask.questions.values() if question.item is not None)
    fields: dict[str | None, str] = dict(zip(items, free, strict=False))
    questions = [
        structs.replace(
            question, instructions=f"About `{fields[question.item]}` only: {question.instructions}"
        )
        if question.item is not None
        else question
        for question in ask.questions.values()
    ]
    # Some servers refuse an empty state.
    return {**ask.state, **{field: item for item, field in fields.items()}} or "(none)", questions


def labels_of(question: Question) -> dict[str, str]:
    """The labels that an answer's probabilities have, in order, with their descriptions."""
    if isinstance(question, Noul):
        return {"yes": question.yes, "no": question.no}
    if isinstance(question, Choice):
        return question.options
    return {str(level): text for level, text in enumerate(question.levels)}


def make_answer(question: Question, probabilities: list[float]) -> Answer:
    """`probabilities` are in the order of the question's labels."""
    kind: Any = question.__struct_config__.tag
    return Answer(kind, dict(zip(labels_of(question), probabilities, strict=True)))


def require_labels(judge: str, questions: list[Question], most: int) -> None:
    """Options are never split over requests, as separate distributions cannot be compared."""
    if any(len(labels_of(question)) > most for question in questions):
        raise Unfit(f"The {judge} judge takes at most {most} options.", "Offer fewer, or use another judge.")
