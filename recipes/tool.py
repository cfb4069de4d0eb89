"""`judge.recipe`: run one recipe through its gate."""

from typing import Annotated, Any

from msgspec import Meta, structs, to_builtins

from jevk.kernel.errors import JudgeError, NoConsent, NoJudge, Unfit
from jevk.kernel.point import Point, Subject
from jevk.kernel.questions import Ask, Skill
from jevk.kernel.settings import Mode
from jevk.kernel.tiers import Answers
from jevk.recipes.catalogue import Catalogue
from jevk.recipes.run import Advice, Run
from jevk.recipes.selftest import KINDS, report, try_case


class RecipeInput(Subject, frozen=True, kw_only=True):
    recipe_id: Annotated[str, Meta(description="Leave out to list the recipes")] = ""
    input: Annotated[dict[str, Any] | None, Meta(description="Leave out to see the recipe's inputs")] = None
    labels: Annotated[
        dict[str, str] | tuple[str, ...] | str | None,
        Meta(description="For a choice: your own labels, as {label: description}"),
    ] = None
    selftest: Annotated[bool, Meta(description="Run its cases, or all, with scripted answers")] = False


class RecipeTool(Point[RecipeInput, Advice]):
    """Run a ready-made judgment (routing, triage, evidence checks, ranking) through a gate that gives
    act, verify or ignore. Advice only: it authorises nothing."""

    name = "judge.recipe"
    version = 3
    starts = Mode.ACTIVE
    asks = (Skill.REASON, Skill.CLASSIFY)

    def rules(self, given: RecipeInput) -> Advice:
        catalogue = Catalogue(self.kernel.site)
        if given.selftest:
            entries = [catalogue.find(given.recipe_id)] if given.recipe_id else catalogue.entries()
            results = [try_case(entry, kind) for entry in entries for kind in KINDS]
            return Advice(selftest=report(results, live=False), problems=tuple(map(str, catalogue.problems)))
        if not given.recipe_id and given.input is None:
            summaries = {entry.id: entry.recipe.summary for entry in catalogue.entries()}
            return Advice(recipes=summaries, problems=tuple(map(str, catalogue.problems)))
        entry = catalogue.find(given.recipe_id)
        if given.input is None:
            recipe = entry.recipe
            shown = {"inputs": recipe.fields, "question": recipe.questions.decision, "limits": recipe.limits}
            return Advice(recipe=entry.outline() | to_builtins(shown))
        self._run = Run(entry, given.input, given.labels)
        return Advice(action="verify", reason="There is no valid answer.")

    def questions(self, given: RecipeInput, verdict: Advice) -> Ask | None:
        return self._run.ask() if verdict.action else None

    def policy(self, given: RecipeInput, verdict: Advice, answers: Answers) -> Advice:
        return self._run.advise(answers, self.options.promoted)

    def unanswered(self, given: RecipeInput, verdict: Advice, failure: JudgeError) -> Advice:
        if isinstance(failure, Unfit) or (isinstance(failure, NoJudge) and not self._run.ask().simpler):
            return structs.replace(verdict, needs="A judge that can reason: run `jevk setup`.")
        if isinstance(failure, NoConsent | NoJudge):
            return structs.replace(verdict, needs=str(failure))
        raise failure

    def describe(self, given: RecipeInput, verdict: Advice) -> str:
        if not verdict.action:
            return ""
        return f"{self._run.entry.id}: {verdict.recommendation or 'no recommendation'}\n{verdict.reason}"

    def action(self, verdict: Advice) -> str:
        return verdict.action or "pass"
