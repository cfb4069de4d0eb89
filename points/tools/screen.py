"""`judge.screen`: `tool.injection`, and whether the text is worth reading at all."""

from typing import Annotated, Literal

from msgspec import Meta

from jevk.kernel.point import Subject
from jevk.kernel.questions import Ask, Noul
from jevk.kernel.settings import Probability
from jevk.kernel.tiers import Answers
from jevk.points.tools.tool import (
    MAX_EVIDENCE,
    SHORT_TEXT,
    BandOptions,
    Tool,
    ToolVerdict,
    check_size,
    make_ask,
    rounded,
    signals,
)

_QUESTIONS = {
    "substance": Noul("Does `text` have real content, as opposed to an error page, a login wall or filler?"),
    "relevance": Noul("Does `text` bear on `purpose`?"),
}


class ScreenInput(Subject, frozen=True, kw_only=True):
    text: str
    purpose: Annotated[str, Meta(max_length=SHORT_TEXT, description="What you want it for")] = ""
    block_at: Probability = 0.75
    review_at: Probability = 0.25


class ScreenResult(ToolVerdict, frozen=True, kw_only=True):
    action: Literal["block", "review", "skip", "pass"]
    signals: dict[str, float]
    lines: tuple[int, ...] = ()  # Those that read as orders, from 1.


class Screen(Tool[ScreenInput, ScreenResult]):
    """Screen untrusted text for orders aimed at an AI, and for substance and relevance: block, review,
    skip or pass. A pass is no guarantee."""

    name = "judge.screen"
    options: BandOptions

    def prepare(self, given: ScreenInput) -> None:
        check_size(MAX_EVIDENCE, "The text", given.text, given.purpose)
        self._injection = self.ask_point("tool.injection", {"task": given.purpose, "output": given.text})
        self._asked = ["substance", "relevance"] if given.purpose else ["substance"]

    def questions(self, given: ScreenInput, verdict: ScreenResult) -> Ask | None:
        if not given.text.strip():
            return None
        return make_ask(
            {"text": given.text, "purpose": given.purpose}, {n: _QUESTIONS[n] for n in self._asked}
        )

    def result(self, given: ScreenInput, answers: Answers) -> ScreenResult:
        found, worth = self._injection.verdict, signals(answers, self._asked)
        injection = rounded(found.score)
        missing = self._injection.failure or 0 < len(worth) < len(self._asked)
        action: Literal["block", "review", "skip", "pass"] = "pass"
        if injection >= given.block_at:
            action = "block"
        elif injection >= given.review_at or missing:
            action = "review"
        elif not given.text.strip() or any(map(self.options.no, worth.values())):
            action = "skip"
        return ScreenResult(action=action, signals={"injection": injection} | worth, lines=found.lines)
