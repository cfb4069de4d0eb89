"""session.profile and session.followup: labels for a session's work, and for what it leaves to a person."""

import re
from typing import ClassVar

from msgspec import Struct

from jevk.kernel.effects import Effect, Notice
from jevk.kernel.events import Event, Prompt, SessionEnd, TurnEnd
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Outcome, Point, PointType, Subject, Verdict
from jevk.kernel.questions import Ask, Choice, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.support.tables import Table
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.text import content_words, ends, quote, sentences
from jevk.points._shared.turn.requests import says_go_on

_LABELS = Table(__file__, "labels.toml", re.IGNORECASE)
_MIN_REQUEST = 12  # A request shorter than this many characters says nothing about the work.


class Words(Subject, frozen=True, kw_only=True):
    text: str


class Label(Verdict, frozen=True, kw_only=True):
    label: str
    sentence: str = ""  # The one that gave the label.


class Reported(Struct):
    sentence: str
    question: bool = False


class _Labeller(Point[Words, Label]):
    section: ClassVar[str]  # Of labels.toml.
    otherwise: ClassVar[str]
    question: ClassVar[str]

    profiles = {"autonomous": {"sure": 0.7}}
    options: JudgeOptions

    def rules(self, words: Words) -> Label:
        said = sentences(words.text)
        if label := _LABELS.label(self.section, *said):
            sentence = next(filter(_LABELS[f"{self.section}.{label}"].search, said))
            return Label(rule=label, label=label, sentence=sentence)
        return Label(rule=self.otherwise, label=self.otherwise)

    def questions(self, words: Words, verdict: Label) -> Ask | None:
        choice = Choice(self.question, _LABELS.data[f"{self.section}_meanings"], item=ends(words.text, 1_500))
        return Ask({}, {"label": choice}, self.asks[0])

    def policy(self, words: Words, verdict: Label, answers: Answers) -> Label | None:
        answer = answers["label"]
        sure = answer.p >= self.options.sure and answer.choice != verdict.label
        return Label(rule=answer.choice, label=answer.choice) if sure else None


class SessionProfile(_Labeller):
    """What kind of work is this session for? The label is only recorded."""

    name = "session.profile"
    asks = (Skill.CLASSIFY,)
    events = (Prompt,)
    section, otherwise, question = "profile", "other", "What kind of work does this request ask for?"

    def subject(self, event: Prompt, history: History) -> Words | None:
        first = all(len(request) < _MIN_REQUEST for request in history.requests)
        return Words(text=event.text) if first and len(event.text) >= _MIN_REQUEST else None


class SessionFollowup(_Labeller):
    """Do the agent's closing words leave something that a person needs to know or do?"""

    name = "session.followup"
    version = 2
    # A classifier goes by the topic, and so takes "Tests pass" for a report of failing tests.
    asks = (Skill.REASON,)
    events = (TurnEnd,)
    effects = (Notice,)
    regret_limit = 0.3
    clue = Reported
    section, otherwise, question = (
        "followup",
        "none",
        "What does this report leave for its reader to deal with?",
    )

    def subject(self, event: TurnEnd, history: History) -> Words | None:
        return Words(text=event.text) if event.text and not event.agent else None

    def describe(self, words: Words, verdict: Label) -> str:
        meaning: str = _LABELS.data["followup_meanings"][verdict.label]
        return f"{meaning}: {quote(verdict.sentence, 200)}" if verdict.sentence else f"{meaning}."

    def effect(self, words: Words, verdict: Label) -> Effect | None:
        return None if verdict.label == self.otherwise else Notice(f"jevk: {self.describe(words, verdict)}")

    def watch(self, words: Words, verdict: Label) -> Reported:
        question = verdict.label == "decision"  # Its answer names one of the options in front of it.
        return Reported(words.text[-600:] if question or not verdict.sentence else verdict.sentence, question)

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        if not isinstance(later, Prompt):
            return Outcome("unknown", "session-ended") if isinstance(later, SessionEnd) else None
        same_topic = content_words(later.text) & content_words(watch.clue.sentence)
        taken_up = same_topic or says_go_on(later.text)
        if taken_up:
            return Outcome("confirmed", "taken-up")
        # An answer such as "B" shares no word with its question.
        return Outcome("unknown", "unclear") if watch.clue.question else Outcome("regret", "user-moved-on")


@hookimpl
def jevk_points() -> list[PointType]:
    return [SessionProfile, SessionFollowup]
