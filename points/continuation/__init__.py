"""turn.continue."""

import re
from typing import Annotated

from msgspec import Meta

from jevk.kernel.events import TurnEnd
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import PointType
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Probability
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.text import content_words, ends, quote, sentences
from jevk.points._shared.turn.claims import PHRASES, found, read_claims
from jevk.points._shared.turn.pushback import Nudge, PushBack, Turn
from jevk.points._shared.turn.work import exchange


class ContinueOptions(JudgeOptions, frozen=True, kw_only=True):
    overlap: Annotated[
        Probability, Meta(description="Share of an offered step's words that the request must hold")
    ] = 0.75


class TurnContinue(PushBack[Turn, Nudge]):
    """Did the turn stop before a step that the agent announced, or had already been asked for?"""

    name = "turn.continue"
    asks = (Skill.REASON,)
    profiles = {"autonomous": {"sure": 0.7, "overlap": 0.5}}
    regret_limit = 0.15
    options: ContinueOptions

    def subject(self, event: TurnEnd, history: History) -> Turn | None:
        return Turn.ended_by(event, history)

    def rules(self, turn: Turn) -> Nudge:
        said = exchange(turn.messages)
        self.request, self.closing = said.request, said.closing
        last = sentences(said.closing)[-3:]
        self.step = last[-1] if last else ""
        if not last or said.pushed_back:
            return Nudge(rule="pushed-back" if last else "finished")
        if turn.background or read_claims(said.closing).waiting:
            return Nudge(rule="background")
        if found("weighty", last):
            return Nudge(rule="weighty")
        if found("hold", sentences(said.request)) or found("depends", last[-1:]):
            return Nudge(rule="users-move")
        if PHRASES["announced"].search(self.step) and not found("question", last):
            return self._nudge("announced")
        return self._nudge("requested") if self._asks_for_what_was_asked() else Nudge(rule="finished")

    def _asks_for_what_was_asked(self) -> bool:
        leave = PHRASES["asks_leave"].search(self.step)
        if not leave or re.search(r"\bor\b", self.step):
            return False
        orders = [part for part in sentences(self.request) if not PHRASES["inquiry"].search(part)]
        step = content_words(self.step[leave.end() :])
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

    def asked_for(self, watch: Watch, prompt: str) -> bool:
        return bool(PHRASES["replies.go_on"].search(prompt))


@hookimpl
def jevk_points() -> list[PointType]:
    return [TurnContinue]
