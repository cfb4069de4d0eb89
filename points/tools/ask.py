"""`judge.ask`: the caller's own questions."""

import math
from typing import Annotated, Any, Literal

from msgspec import Meta

from jevk.kernel.errors import BadAnswer, InputError, JudgeError
from jevk.kernel.point import Subject
from jevk.kernel.questions import Answer, Ask, Choice, Noul, Question, Score, Skill
from jevk.kernel.settings import Options, Probability
from jevk.kernel.support.validation import as_text
from jevk.kernel.tiers import Answers
from jevk.points._shared.writing import refuse_writing
from jevk.points.tools.tool import (
    SHORT_TEXT,
    Part,
    Tool,
    ToolVerdict,
    by_classifier,
    check_size,
    distribution,
    is_confident,
    rounded,
)

_MAX_LABELS, _MAX_LEVELS = 255, 10  # System One's own limits.


class QuestionSpec(Part, frozen=True, kw_only=True):
    type: Literal["noul", "choice", "score"] = "noul"
    instructions: Annotated[Any, Meta(description="One question", extra_json_schema={"type": "string"})]
    criteria: Annotated[
        dict[str, Any] | tuple[Annotated[Any, Meta(extra_json_schema={"type": "string"})], ...] | None,
        Meta(description="choice: {label: description}. score: levels, lowest first"),
    ] = None


class AskInput(Subject, frozen=True, kw_only=True):
    state: Annotated[str | dict[str, Any] | list[Any], Meta(description="What the questions are about")]
    questions: Annotated[dict[str, QuestionSpec], Meta(min_length=1, max_length=512, description="By id")]
    include_probabilities: bool = False


class AnswerSummary(Part, frozen=True, kw_only=True):
    noul: float | None = None
    choice: str | None = None
    score: float | None = None
    confidence: float | None = None
    needs_review: bool
    probabilities: dict[str, float] | None = None


class AskResult(ToolVerdict, frozen=True, kw_only=True):
    answers: dict[str, AnswerSummary]


class AskOptions(Options, frozen=True, kw_only=True):
    # The peers' default. For a yes/no question it means that 0.4 to 0.6 needs review.
    review_below: Annotated[Probability, Meta(description="Confidence under which to flag an answer")] = 0.6


class AskTool(Tool[AskInput, AskResult]):
    """Ask several typed questions about one state in one request. noul gives P(yes), choice one label,
    score a level from 0. One predicate a question. It cannot write code or prose."""

    name = "judge.ask"
    version = 2
    asks = (Skill.REASON, Skill.CLASSIFY)
    options: AskOptions

    def prepare(self, asked: AskInput) -> None:
        check_size(400_000, "The request", asked.state, asked.questions)

    def questions(self, asked: AskInput, verdict: AskResult) -> Ask:
        state, simpler = asked.state, None
        if isinstance(state, str) and len(state) <= SHORT_TEXT:
            about_it = {key: _question(key, each, state) for key, each in asked.questions.items()}
            simpler = Ask({}, about_it, Skill.CLASSIFY)
        questions = {key: _question(key, each) for key, each in asked.questions.items()}
        return Ask(state if isinstance(state, dict) else {"text": state}, questions, simpler=simpler)

    def result(self, asked: AskInput, answers: Answers) -> AskResult:
        in_full = asked.include_probabilities
        classifier = by_classifier(answers)
        return AskResult(
            answers={key: self._answered(answers.get(key), in_full, classifier) for key in asked.questions}
        )

    def unanswered(self, asked: AskInput, verdict: AskResult, failure: JudgeError) -> AskResult:
        if isinstance(failure, BadAnswer):  # There are no rules to fall back on.
            raise failure
        return super().unanswered(asked, verdict, failure)

    def _answered(self, answer: Answer | None, in_full: bool, classifier: bool) -> AnswerSummary:
        bar = self.options.review_below
        if answer is None:
            return AnswerSummary(needs_review=True)
        if classifier:  # It knows nothing of the order of levels, so its score always needs review.
            bar = max(bar, {"noul": 0.8, "choice": 0.7, "score": math.inf}[answer.type])
        if answer.type == "noul":
            return AnswerSummary(
                noul=rounded(answer.p), needs_review=rounded(max(answer.p, 1 - answer.p)) <= bar
            )
        return AnswerSummary(
            choice=answer.choice if answer.type == "choice" else None,
            score=rounded(answer.score) if answer.type == "score" else None,
            confidence=rounded(answer.confidence),
            needs_review=not is_confident(answer, bar),
            probabilities=distribution(answer) if in_full else None,
        )


def _question(key: str, asked: QuestionSpec, item: str | None = None) -> Question:
    where = f"questions.{key[:60]}"
    instructions, criteria = as_text(asked.instructions), asked.criteria or ()
    if not instructions.strip():
        raise InputError(f"{where}: the instructions are empty.")
    refuse_writing(instructions, where)
    if asked.type == "score":
        if isinstance(criteria, dict) or not 2 <= len(criteria) <= _MAX_LEVELS:
            raise InputError(f"{where}: a score's criteria are 2 to {_MAX_LEVELS} levels, lowest first.")
        return Score(instructions, tuple(map(as_text, criteria)), item=item)
    described = criteria if isinstance(criteria, dict) else dict.fromkeys(map(as_text, criteria))
    labels = {label: as_text(description) for label, description in described.items()}
    if asked.type == "choice":
        if not 2 <= len(labels) <= _MAX_LABELS:
            raise InputError(f"{where}: a choice's criteria are 2 to {_MAX_LABELS} labels.")
        return Choice(instructions, labels, item=item)
    if labels.keys() - {"true", "false", "yes", "no"}:
        raise InputError(
            f"{where}: a noul's criteria are `true` and `false`.", "For labels, use type choice."
        )
    yes, no = labels.get("true", labels.get("yes", "")), labels.get("false", labels.get("no", ""))
    return Noul(instructions, yes, no, item=item)
