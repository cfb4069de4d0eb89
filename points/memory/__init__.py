"""`memory.capture`: keep the user's lasting rules for later sessions."""

import re
import time
from itertools import accumulate
from typing import Annotated

from msgspec import Meta, Struct

from jevk.kernel.effects import Effect, Note, Notice
from jevk.kernel.events import Event, Prompt, SessionEnd, SessionStart
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Outcome, Point, PointType, Subject, Verdict
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Count
from jevk.kernel.support.secrets import redact
from jevk.kernel.support.tables import Table
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.text import content_words, sentences
from jevk.points._shared.turn.requests import typed
from jevk.points.memory.lessons import Lessons, same_topic

_PATTERNS = Table(__file__, "cues.toml", re.IGNORECASE)
_MAX_MESSAGE = 2_000  # A longer one is pasted text or a task description, not the user's own rule.
_MAX_LESSON = 240
_MAX_JUDGED = 8
_CONFIRMED_AFTER = 2  # Requests that do not take a lesson back.
_PREAMBLE = "jevk: in earlier sessions in this workspace, the user said:"


class UserMessage(Subject, frozen=True, kw_only=True):
    text: Annotated[str, Meta(description="The user's own words")] = ""
    starting: Annotated[bool, Meta(description="Give back the lessons that were kept")] = False


class Memory(Verdict, frozen=True, kw_only=True):
    lessons: tuple[str, ...] = ()


class MemoryOptions(JudgeOptions, frozen=True, kw_only=True):
    budget: Annotated[Count, Meta(description="Characters of lessons given back at a start")] = 1_200


class Kept(Struct):
    lessons: tuple[str, ...]
    requests: int = 0


class MemoryCapture(Point[UserMessage, Memory]):
    """Is this message a correction or a lasting rule, to be given back when the next session starts?"""

    name = "memory.capture"
    version = 2
    events = (Prompt, SessionStart)
    effects = (Note, Notice)
    rule_names = {"rule": "kept a rule", "correction": "kept a correction", "judged": "kept by a judge"}
    asks = (Skill.REASON,)
    # Nobody is there to see that a wrong lesson was kept.
    profiles = {"autonomous": {"sure": 0.9}}
    regret_limit = 0.1
    clue = Kept
    options: MemoryOptions

    @property
    def _lessons(self) -> Lessons:
        return Lessons(self.store, self.kernel.site.workspace)

    def subject(self, event: Prompt | SessionStart, history: History) -> UserMessage | None:
        if event.agent:
            return None
        if isinstance(event, Prompt):
            return UserMessage(text=event.text) if _candidates(event.text) else None
        # A resumed session still holds the lessons that it started with.
        return UserMessage(starting=True) if event.source != "resume" and self._lessons.all() else None

    def rules(self, message: UserMessage) -> Memory:
        if message.starting:
            newest = [lesson.text for lesson in reversed(self._lessons.all())]
            fitting = sum(used <= self.options.budget for used in accumulate(map(len, newest)))
            return Memory(rule="given-back", lessons=tuple(reversed(newest[:fitting])))
        cued = {
            sentence: cue
            for sentence in _candidates(message.text)
            if (cue := _PATTERNS.label("lessons", sentence))
        }
        return Memory(rule=next(iter(cued.values()), "none"), lessons=tuple(cued))

    def questions(self, message: UserMessage, verdict: Memory) -> Ask | None:
        question = "This sentence of `message` tells the assistant how to work in later tasks as well."
        asked = list(dict.fromkeys([*verdict.lessons, *_candidates(message.text)]))[:_MAX_JUDGED]
        questions = {sentence: Noul(question, item=sentence) for sentence in asked}
        return None if message.starting else Ask({"message": message.text}, dict(questions))

    def policy(self, message: UserMessage, verdict: Memory, answers: Answers) -> Memory | None:
        sure = self.options.sure
        kept = [text for text in verdict.lessons if text not in answers or answers[text].p > 1 - sure]
        kept += [text for text, answer in answers.items() if answer.p >= sure and text not in kept]
        return Memory(rule="judged", lessons=tuple(kept))

    def effect(self, message: UserMessage, verdict: Memory) -> Effect | None:
        if not verdict.lessons:
            return None
        if message.starting:
            return Note("\n- ".join((_PREAMBLE, *verdict.lessons)))
        return Notice(f'jevk will remember: "{" ".join(verdict.lessons)}" See `jevk memory list`.')

    def describe(self, message: UserMessage, verdict: Memory) -> str:
        return f"{'Gave back' if message.starting else 'Kept'}: {' '.join(verdict.lessons)}"

    def watch(self, message: UserMessage, verdict: Memory) -> Kept | None:
        """The lessons are saved here, because this runs once, after the reply, with the final verdict."""
        if message.starting:
            return None
        self._lessons.add(verdict.lessons, time.time())
        return Kept(verdict.lessons)

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        if not isinstance(later, Prompt):
            return Outcome("unknown", "session-ended") if isinstance(later, SessionEnd) else None
        if _PATTERNS["retraction"].search(later.text[:_MAX_MESSAGE]):
            if watch.applied:  # An outcome's own store writes nothing.
                Lessons(self.kernel.store, self.kernel.site.workspace).remove(watch.clue.lessons)
            return Outcome("regret", "taken-back")
        if any(same_topic(new, old) for new in _candidates(later.text) for old in watch.clue.lessons):
            return Outcome("confirmed", "said-again")
        watch.clue.requests += 1
        return Outcome("confirmed", "stood") if watch.clue.requests >= _CONFIRMED_AFTER else None


def _candidates(text: str) -> list[str]:
    """The sentences that could be kept whole. One that holds a secret is left out."""
    if len(text) > _MAX_MESSAGE or _PATTERNS["document"].search(text):
        return []
    return [
        sentence
        for sentence in sentences(typed(redact(text)))
        if len(sentence) <= _MAX_LESSON
        and (len(content_words(sentence)) > 1 or not sentence.isascii())
        and "[redacted]" not in sentence
        and not _PATTERNS["passing"].search(sentence)
    ]


@hookimpl
def jevk_points() -> list[PointType]:
    return [MemoryCapture]
