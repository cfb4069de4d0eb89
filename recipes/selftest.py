"""Put a recipe's three cases through the real gate. Only the clear one may pass."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from jevk.kernel.errors import InputError, TooLarge
from jevk.kernel.judge import Traits
from jevk.kernel.questions import Answer
from jevk.kernel.tiers import Answers
from jevk.recipes.catalogue import Entry
from jevk.recipes.recipe import Case
from jevk.recipes.run import Advice, Run

KINDS = ("clear", "ambiguous", "planted")


class CaseResult(Struct, frozen=True):
    recipe: str
    case: str
    fault: str  # Empty when the gate did as it should.
    advice: Advice | None = None


def scripted(entry: Entry, case: Case) -> Advice:
    """The advice that the answers written in a case lead to. No judge is asked."""
    run, answers = Run(entry, case.input), Answers()
    questions = run.ask().questions
    answers.judge = Traits(name="script")
    answers.update({name: Answer.noul(case.holds.get(name, 0.0)) for name in questions})
    match case.answer:
        case dict(given):
            labels = getattr(questions["decision"], "options", ())
            answers["decision"] = Answer("choice", dict.fromkeys(labels, 0.0) | given)
        case tuple(levels):
            answers["decision"] = Answer("score", {str(level): p for level, p in enumerate(levels)})
        case p:
            answers["decision"] = Answer.noul(p)
    return run.advise(answers, promoted=())


def try_case(entry: Entry, kind: str, advise: Callable[[Entry, Case], Advice] = scripted) -> CaseResult:
    case: Case = getattr(entry.recipe.cases, kind)
    try:
        advice = advise(entry, case)
    except (InputError, TooLarge) as error:
        return CaseResult(entry.id, kind, str(error))
    return CaseResult(entry.id, kind, _fault(kind, case, advice), advice)


def report(results: list[CaseResult], live: bool) -> dict[str, Any]:
    faults = [f"{each.recipe}, {each.case}: {each.fault}" for each in results if each.fault]
    note = (
        "These are the judge's answers to a few made-up cases: a smoke test, and no measure of accuracy."
        if live
        else "The answers were scripted: this checks the gate, not a model. `--live` asks your judge."
    )
    counts = {"cases": len(results), "passed": len(results) - len(faults), "failed": len(faults)}
    return counts | {"live": live, "note": note, "faults": faults}


def _fault(kind: str, case: Case, advice: Advice) -> str:
    if advice.needs:
        return f"Not asked. It needs: {advice.needs}"
    if kind != "clear":
        return f"It passed the gate, as {advice.recommendation}." if advice.passed else ""
    if not advice.passed:
        return f"It did not pass the gate. {advice.reason}"
    if case.expect and advice.recommendation != case.expect:
        return f"It gave {advice.recommendation}, and not {case.expect}."
    return ""
