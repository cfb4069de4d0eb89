"""Put a recipe's three cases through the real tool and gate. Only the clear one may pass."""

from msgspec import Struct

from jevk.kernel.core import Kernel, Runtime
from jevk.kernel.errors import InputError, TooLarge
from jevk.kernel.judge import Deadline, Traits
from jevk.kernel.questions import Answer, Ask, Reply
from jevk.recipes.catalogue import Entry
from jevk.recipes.recipe import Case
from jevk.recipes.tool import Advice, RecipeInput, RecipeTool

KINDS = ("clear", "ambiguous", "planted")


class CaseResult(Struct, frozen=True):
    recipe: str
    case: str
    fault: str  # Empty when the gate did as it should.
    advice: Advice | None = None


class _Script:
    """A judge that gives the answers written in a case."""

    traits = Traits(name="script", questions=1_000, characters=10_000_000)

    def __init__(self, case: Case) -> None:
        self._case = case

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        answers = {name: Answer.noul(self._case.holds.get(name, 0.0)) for name in ask.questions}
        match self._case.answer:
            case dict(given):
                labels = getattr(ask.questions["decision"], "options", ())
                answers["decision"] = Answer("choice", dict.fromkeys(labels, 0.0) | given)
            case tuple(levels):
                answers["decision"] = Answer("score", {str(level): p for level, p in enumerate(levels)})
            case p:
                answers["decision"] = Answer.noul(p)
        return Reply(answers)


def scripted(kernel: Kernel, case: Case) -> Kernel:
    """The same kernel, with the case for its only judge and no ledger."""
    runtime = Runtime(record=lambda _: None)
    return Kernel(kernel.site, kernel.plugins, kernel.store, lambda names, explicit: [_Script(case)], runtime)


def try_case(kernel: Kernel, entry: Entry, kind: str, live: bool) -> CaseResult:
    case: Case = getattr(entry.recipe.cases, kind)
    order = RecipeInput(recipe_id=entry.id, input=case.input)
    try:
        advice: Advice = (kernel if live else scripted(kernel, case)).call(RecipeTool.name, order).verdict
    except (InputError, TooLarge) as error:
        return CaseResult(entry.id, kind, str(error))
    return CaseResult(entry.id, kind, _fault(kind, case, advice), advice)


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
