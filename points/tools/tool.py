"""What the judgment tools share: their inputs, their limits, and what they say without a judge."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args

from msgspec import Meta, Struct, structs, to_builtins

from jevk.kernel.errors import BadAnswer, InputError, JudgeError, NoConsent, NoJudge, TooLarge, Unfit
from jevk.kernel.point import Point, S, Verdict
from jevk.kernel.questions import Answer, Ask, Question, Skill
from jevk.kernel.settings import Mode, Options, Probability
from jevk.kernel.support.validation import as_text, convert
from jevk.kernel.tiers import Answers
from jevk.points._shared.turn.output_patterns import Output

MAX_EVIDENCE = 100_000  # Characters: about the 32,000 tokens of state that hosted Jev takes.
MAX_ITEM = 8_000
SHORT_TEXT = 2_000  # About what the embedded model reads at once.

Action = Literal["auto", "review", "escalate"]
NonEmpty = Annotated[str, Meta(min_length=1)]
Threshold = Annotated[float, Meta(ge=0, le=1, description="Confidence needed for action auto")]
Margin = Annotated[float, Meta(ge=0, le=1, description="Lead over the runner-up needed for action auto")]

_FAILED = (
    r"(?i)(?:\b[1-9]\d{0,5} (?:tests? )?fail(?:ed|ing)|\Afail(?:ed|ing)?)\b(?![:= ]+0\b)"
    r'|"(?:failed|failures|errors|exit_?code|returncode)": ?-?[1-9]|"(?:passed|success|ok)": ?false'
)
_NOT_RUN = r"(?i)(?:(?:tests? )?(?:were )?(?:not (?:yet )?(?:run|tested)|skipped)|none|n/a|\{\}|\[\])?\.?"
_REASONER = "a System One judge or a chat model"


class Part(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A piece of a tool's arguments or of its result."""


class Text(Part, frozen=True, kw_only=True):
    id: str | int | None = None
    text: str


class BandOptions(Options, frozen=True, kw_only=True):
    """The peers' bands for a yes/no answer. Nobody has validated them on labelled data."""

    high: Annotated[Probability, Meta(description="P(yes) from which a signal counts as yes")] = 0.7
    low: Annotated[Probability, Meta(description="P(yes) up to which a signal counts as no")] = 0.3

    def yes(self, p: float | None) -> bool:
        return p is not None and p >= self.high

    def no(self, p: float | None) -> bool:
        return p is not None and p <= self.low


class ToolVerdict(Verdict, frozen=True, kw_only=True, omit_defaults=True):
    """A tool's result. Whatever was not established is left out."""

    needs: str = ""  # The judge that would answer, when none did.
    model: str = ""
    calibrated: bool = True  # False: the judge's numbers rank well, but are no true probabilities.


F = TypeVar("F", bound=ToolVerdict)


class Tool(Point[S, F]):
    """A tool implements `result`, which is called with all answers, with some or with none."""

    starts = Mode.ACTIVE
    asks: ClassVar[tuple[Skill, ...]] = (Skill.REASON,)
    action_field: ClassVar[str] = "action"  # The field of the result that the ledger counts, if it has it.

    def prepare(self, subject: S) -> None:
        """Refuse what is past a limit, and do the work that needs no judge."""

    def result(self, subject: S, answers: Answers) -> F:
        raise NotImplementedError

    def rules(self, subject: S) -> F:
        self.prepare(subject)
        return self.result(subject, Answers())

    def policy(self, subject: S, verdict: F, answers: Answers) -> F:
        calibrated = bool(answers.judge and answers.judge.calibrated)
        return structs.replace(self.result(subject, answers), model=answers.model, calibrated=calibrated)

    def unanswered(self, subject: S, verdict: F, failure: JudgeError) -> F:
        """With no fit judge, return the rules' result and say what it needs. Other failures raise."""
        if isinstance(failure, NoConsent | BadAnswer):
            return structs.replace(verdict, needs=str(failure))
        if isinstance(failure, NoJudge | Unfit):
            needs_reasoning = isinstance(failure, Unfit) or self.asks == (Skill.REASON,)
            wanted = _REASONER if needs_reasoning else f"the embedded judge, {_REASONER}"
            needs = f"{failure.message} A full answer needs {wanted}: run `jevk setup`."
            return structs.replace(verdict, needs=needs)
        raise failure

    def action(self, verdict: F) -> str:
        return getattr(verdict, self.action_field, "pass")

    def ask_point(self, name: str, subject: object) -> Any:
        """The decision of a point that this tool overlaps, with its judges and a record of its own."""
        return self.kernel.call(name, subject, self.deadline, explicit=True)

    def rules_of(self, name: str, **subject: Any) -> Any:
        """A point's verdict by its rules alone, where the tool puts its own questions to the judge."""
        kind = self.kernel.points.find(name)
        return kind(self.kernel, self.store).rules(convert(subject, kind.subject_type()))

    def check_status(self, output: str) -> Literal["failing", "absent", "given"]:
        """Classify a check by its output alone. Callers often give their own summary of it."""
        if re.search(_FAILED, output):
            return "failing"
        signs = Output(output)
        if re.fullmatch(_NOT_RUN, output.strip()) or (signs.shows("empty") and not signs.shows("passed")):
            return "absent"
        return (
            "failing" if self.rules_of("tool.outcome", output=output, command="make test").failed else "given"
        )


def by_id(texts: Iterable[Any], what: str) -> dict[str, Any]:
    """Index by id. The default id is the position, counted from 1."""
    pairs = [
        (str(number if getattr(each, "id", None) is None else each.id), each)
        for number, each in enumerate(texts, 1)
    ]
    found = dict(pairs)
    if len(found) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"{what}: the id {repeated[:60]!r} is used twice.", "Give each its own id.")
    return found


def texts_by_id(texts: Sequence[str | Text], what: str) -> dict[str, str]:
    return {key: each if isinstance(each, str) else each.text for key, each in by_id(texts, what).items()}


def check_size(limit: int, what: str, *values: Any) -> None:
    """Refuse input that is over the limit. It is never cut."""
    size = sum(len(as_text(value)) for value in values)
    if size > limit:
        raise TooLarge(
            f"{what} has {size:,} characters, and the limit is {limit:,}. Nothing was sent or cut.",
            "Send the part that the question needs, or split it over several calls.",
        )


def rounded(p: float) -> float:
    return round(p, 3)


def make_ask(
    state: dict[str, Any] | Struct, questions: Mapping[str, Question], simpler: Ask | None = None
) -> Ask:
    """Fields that are empty are left out of the state."""
    given = {name: value for name, value in to_builtins(state).items() if value}
    check_size(MAX_EVIDENCE, "The evidence", *given.values())
    return Ask(given, dict(questions), simpler=simpler)


def signals(answers: Answers, names: Iterable[str], of: str = "") -> dict[str, float]:
    """P(yes) by name, for the questions that were answered. `of` is the start of their ids."""
    return {name: rounded(answers[of + name].p) for name in names if of + name in answers}


def is_confident(answer: Answer | None, bar: float) -> bool:
    return answer is not None and rounded(answer.confidence) >= bar


def by_classifier(answers: Answers) -> bool:
    """Did a judge that cannot reason give these answers? Such a judge goes by topic alone."""
    return answers.judge is not None and Skill.REASON not in answers.judge.fit


def is_clear_winner(answer: Answer, bar: float, margin: float) -> bool:
    return rounded(answer.p) >= bar and rounded(answer.margin) >= margin


def worst(actions: Iterable[Action]) -> Action:
    return max(actions, key=get_args(Action).index)


def distribution(answer: Answer) -> dict[str, float]:
    return {label: rounded(p) for label, p in answer.probabilities.items()}


def check_each_size(limit: int, what: str, texts: dict[str, str]) -> None:
    for key, text in texts.items():
        if len(text) > limit:
            check_size(limit, f"{what}: {key[:60]!r}", text)
