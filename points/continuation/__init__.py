"""`turn.continue`: send on a turn that stopped before its next step."""

import re
from typing import Annotated

from msgspec import Meta

from jevk.kernel.events import Prompt, ToolResult, TurnEnd, as_messages
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Outcome, PointType
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Probability
from jevk.kernel.support.tables import Table
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.text import content_words, ends, quote, sentences
from jevk.points._shared.turn.claims import read_claims
from jevk.points._shared.turn.pushback import Nudge, PushBack, Turn
from jevk.points._shared.turn.requests import says_go_on
from jevk.points._shared.turn.work import Work

_PHRASES = Table(__file__, "phrases.toml", re.IGNORECASE)


class ContinueOptions(JudgeOptions, frozen=True, kw_only=True):
    overlap: Annotated[
        Probability, Meta(description="Share of an offered step's words that the request must hold")
    ] = 0.75


class TurnContinue(PushBack[Turn, Nudge]):
    """Did the turn stop before a step that the agent announced, or had already been asked for?"""

    name = "turn.continue"
    version = 2
    rule_names = {
        "announced": "stopped before its next step",
        "requested": "asked before a requested step",
    }
    asks = (Skill.REASON,)
    profiles = {"autonomous": {"sure": 0.7, "overlap": 0.5}}
    regret_limit = 0.15
    options: ContinueOptions

    def subject(self, event: TurnEnd, history: History) -> Turn | None:
        if event.continued or not event.text:
            return None
        # A call that is still running, such as a subagent, will wake the agent again.
        results = {step.id: step for step in history.turn(event.agent) if isinstance(step, ToolResult)}
        waiting = event.background or any(step.running for step in results.values())
        return Turn(messages=as_messages([Prompt(text=history.request), event]), background=waiting)

    def rules(self, turn: Turn) -> Nudge:
        said = Work(turn.messages).exchanges[-1]
        self.request, self.closing = said.request, said.closing
        last = sentences(said.closing)[-3:]
        self.step = last[-1] if last else ""
        if not last or said.pushed_back:
            return Nudge(rule="pushed-back" if last else "finished")
        if turn.background or read_claims(said.closing).waiting:
            return Nudge(rule="background")
        if _found("weighty", last):
            return Nudge(rule="weighty")
        if _found("hold", sentences(said.request)) or _found("depends", last[-1:]):
            return Nudge(rule="users-move")
        if _PHRASES["announced"].search(self.step) and not any("?" in sentence for sentence in last):
            return self._nudge("announced")
        return self._nudge("requested") if self._asks_for_what_was_asked() else Nudge(rule="finished")

    def _asks_for_what_was_asked(self) -> bool:
        permission = _PHRASES["asks_permission"].search(self.step)
        if not permission or re.search(r"\bor\b", self.step):
            return False
        orders = [part for part in sentences(self.request) if not _PHRASES["inquiry"].search(part)]
        step = content_words(self.step[permission.end() :])
        return len(step) > 1 and len(step & content_words(" ".join(orders))) >= self.options.overlap * len(
            step
        )

    def _nudge(self, rule: str) -> Nudge:
        what = "a step that it announced" if rule == "announced" else "a step that the request asks for"
        reason = f"The turn ended before {what}: {quote(self.step)}. Take it, or say what stands in the way."
        return Nudge(action="nudge", rule=rule, reason=reason)

    def questions(self, turn: Turn, verdict: Nudge) -> Ask | None:
        if verdict.action == "pass" and (verdict.rule != "finished" or not self.step):
            return None
        questions = {
            "announced": "`closing` ends by saying that the writer will now take a further step.",
            "leave": "`closing` ends by asking whether to go ahead with a step.",
            "requested": "`request` already asks for the step that `closing` ends on.",
            "weighty": "The step that `closing` ends on would be hard to undo or would reach other people.",
        }
        state = {"request": ends(self.request, 1_500), "closing": ends(self.closing, 2_000)}
        return Ask(state, {key: Noul(text) for key, text in questions.items()})

    def policy(self, turn: Turn, verdict: Nudge, answers: Answers) -> Nudge | None:
        p, sure = {key: answer.p for key, answer in answers.items()}, self.options.sure
        if len(p) < 4:
            return None
        stopped = {"announced": p["announced"], "requested": min(p["leave"], p["requested"])}
        rule = max(stopped, key=stopped.__getitem__)
        if p["weighty"] > 1 - sure:
            return Nudge(rule="weighty")
        if stopped[rule] >= sure:
            return self._nudge(rule)
        return Nudge(rule="finished") if stopped[rule] <= 1 - sure else None

    def asked_for(self, prompt: str) -> bool:
        return says_go_on(prompt)

    def after_step(self, watch: Watch, step: ToolResult) -> Outcome | None:
        return Outcome("confirmed", "continued")


def _found(key: str, said: list[str]) -> bool:
    return any(map(_PHRASES[key].search, said))


@hookimpl
def jevk_points() -> list[PointType]:
    return [TurnContinue]
