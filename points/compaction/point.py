"""The declaration of `context.compaction`."""

from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from jevk.kernel.effects import Checkpoint, Rewrite
from jevk.kernel.errors import StoreError
from jevk.kernel.events import Compaction, Event, Message, Result
from jevk.kernel.exam import Exam
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.questions import Ask, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Options, Probability
from jevk.kernel.tiers import Answers
from jevk.points._shared.omission import regret
from jevk.points._shared.omission.markers import original_size, size
from jevk.points.compaction.exchanges import Exchange, Unpaired, exchanges, own_text, results, with_texts
from jevk.points.compaction.stubs import EXPLANATION_BYTES, checkpoint, shorten

if TYPE_CHECKING:
    from jevk.points.compaction.plan import Plan

_LEAST = 0.25  # Of their usual budget, which old results get however large the ones that stay whole are.
_SLACK = 1.1  # A history this near its budget has been compacted already.
_WATCHED_STEPS = 40


class CompactionOptions(Options, frozen=True, kw_only=True):
    at_percent: Annotated[
        int, Meta(ge=1, le=100, description="Compact when this much of the context window is full")
    ] = 60
    keep: Annotated[Probability, Meta(description="Share of result bytes to keep, stubs included")] = 0.345
    latest: Annotated[int, Meta(ge=0, description="Messages at the end that stay whole")] = 4
    min_reduction: Annotated[
        Probability, Meta(description="Leave it to the host when the history would shrink by less")
    ] = 0.25


class Conversation(Subject, frozen=True, kw_only=True):
    messages: Annotated[tuple[Message, ...], Meta(description="The history, oldest first")]
    focus: Annotated[str, Meta(description="What the work will turn to next")] = ""


class Compacted(Verdict, frozen=True, kw_only=True):
    messages: tuple[Message, ...]
    reduction: float = 0.0  # Of the bytes of the whole history.
    originals: dict[str, str] = {}  # What to give `jevk recall`, by the call id of each shortened result.
    reason: str = ""


class Compact(Point[Conversation, Compacted]):
    """Shorten old tool results to the lines that will be needed. All else stays verbatim."""

    name = "context.compaction"
    aliases = ("compaction",)
    events = (Compaction,)
    effects = (Rewrite, Checkpoint)
    asks = (Skill.REASON,)
    clue = regret.Dropped
    # One missed line in dozens of results is a regret, and a host's own summary keeps no result at all.
    regret_limit = 0.25
    profiles = {"autonomous": {"at_percent": 50}}

    options: CompactionOptions
    _plan: "Plan | None" = None

    def subject(self, event: Compaction, history: History) -> Conversation | None:
        return Conversation(messages=event.messages, focus=event.focus) if event.messages else None

    def rules(self, subject: Conversation) -> Compacted:
        try:
            self._exchanges = paired = exchanges(subject.messages)
        except Unpaired as fault:
            return _untouched(subject, fault.rule, f"{fault} The history is untouched.")
        recent = len(subject.messages) - self.options.latest
        fixed, old, new = [], 0, 0
        for one in paired:
            former = original_size(one.result.text)
            fixed.append(former is not None or one.position >= recent or one.stays_whole)
            if former is None and fixed[-1]:
                new += size(one.result.text) + 1
            else:
                old += (former or size(one.result.text)) + 1
        # It is counted from the sizes before any compaction, so a second one finds nothing to remove.
        self._budget = max(self.options.keep * (old + new), new + _LEAST * self.options.keep * old)
        if all(fixed) or sum(size(one.result.text) + 1 for one in paired) <= _SLACK * self._budget:
            return _untouched(subject)
        from jevk.points.compaction.plan import Plan

        self._plan = Plan(subject.messages, paired, fixed, subject.focus)
        return self._compacted(subject, self._plan)

    def questions(self, subject: Conversation, verdict: Compacted) -> Ask | None:
        prose = [message.text for message in subject.messages if message.role == "assistant" and message.text]
        return self._plan.ask("\n".join(prose[-2:])) if self._plan and verdict.originals else None

    def policy(self, subject: Conversation, verdict: Compacted, answers: Answers) -> Compacted | None:
        return self._compacted(subject, self._plan) if self._plan and self._plan.revise(answers) else None

    def effect(self, subject: Conversation, verdict: Compacted) -> Rewrite | None:
        if verdict.rule != "compacted":
            return None
        excerpt = checkpoint(exchanges(subject.messages), verdict.originals, self.store)
        return Rewrite(verdict.reason, verdict.messages, Checkpoint(excerpt))

    def describe(self, subject: Conversation, verdict: Compacted) -> str:
        rows = [
            f"{size(one.result.text):>9,} to {size(after.text):>7,}  {one.title}"
            for one, after in self._shortened(subject, verdict)
        ]
        return "\n".join([verdict.reason, "", *rows[-200:]])

    def watch(self, subject: Conversation, verdict: Compacted) -> regret.Dropped:
        dropped = "\n".join(one.result.text for one, _ in self._shortened(subject, verdict))
        seen = [*map(own_text, verdict.messages), *(result.text for result in results(verdict.messages))]
        runs = []
        for one in reversed(exchanges(subject.messages)):
            if one.result.id in verdict.originals:
                runs.append(regret.call_checksum(one.call.tool, one.call.input))
            if regret.may_change_files(one.call.tool, one.call.input):
                break
        originals = [recall.split()[0] for recall in verdict.originals.values()]
        return regret.summarise(dropped, "\n".join([subject.focus, *seen]), originals, runs, _WATCHED_STEPS)

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        return regret.follow(watch, later)

    @classmethod
    def exam(cls) -> Exam[Any, Conversation, Compacted]:
        from jevk.points.compaction.exam import CompactionExam

        return CompactionExam()

    def _compacted(self, subject: Conversation, plan: "Plan") -> Compacted:
        before = [one.result for one in self._exchanges]
        try:
            texts, originals = shorten(before, plan.gaps(self._budget - EXPLANATION_BYTES), self.store)
        except StoreError as error:
            return _untouched(subject, "not-stored", f"{error} The history is untouched.")
        if not texts:
            return _untouched(subject)
        saved = sum(size(result.text) - size(texts[result.id]) for result in before if result.id in texts)
        reduction = saved / sum(
            map(size, [*map(own_text, subject.messages), *(result.text for result in before)])
        )
        return Compacted(
            messages=with_texts(subject.messages, texts),
            reduction=round(reduction, 4),
            originals=originals,
            rule="compacted" if reduction >= self.options.min_reduction else "too-little",
            reason=f"Shortened {len(texts):,} of {len(before):,} results: {reduction:.0%} less history.",
        )

    @staticmethod
    def _shortened(subject: Conversation, verdict: Compacted) -> list[tuple[Exchange, Result]]:
        pairs = zip(exchanges(subject.messages), results(verdict.messages), strict=True)
        return [(one, after) for one, after in pairs if after.id in verdict.originals]


def _untouched(
    subject: Conversation, rule: str = "nothing-left", reason: str = "There is nothing left to remove."
) -> Compacted:
    return Compacted(messages=subject.messages, rule=rule, reason=reason)
