"""The declaration of `context.compaction`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from jevk.kernel.effects import Checkpoint, Rewrite
from jevk.kernel.errors import StoreError
from jevk.kernel.events import Compaction, Message
from jevk.kernel.exam import Exam
from jevk.kernel.point import Point, Subject, Verdict
from jevk.kernel.questions import Skill
from jevk.kernel.session import History
from jevk.kernel.settings import Options, Probability
from jevk.points.compaction.checkpoint import checkpoint
from jevk.points.compaction.exchanges import Unpaired, exchanges, results, said, with_texts
from jevk.points.omission import regret
from jevk.points.omission.gaps import Gap, excerpt, former_size, note, size, stub

if TYPE_CHECKING:
    from jevk.points.compaction.plan import Plan

_LEAST_SHARE = 0.35  # Of their usual budget, which old results get however large the latest ones are.
_MAX_FILES = 400  # A file costs about 0.2 ms, so past this number results share them.
_PATIENCE = 40


class CompactionOptions(Options, frozen=True, kw_only=True):
    at_percent: Annotated[
        int, Meta(ge=1, le=100, description="Compact when this much of the context window is full")
    ] = 60
    keep: Annotated[Probability, Meta(description="Share of result bytes to keep, with stubs")] = 0.33
    latest: Annotated[int, Meta(ge=0, description="Messages at the end that stay whole")] = 6
    min_reduction: Annotated[
        Probability, Meta(description="Leave it to the host when the history would shrink by less")
    ] = 0.25


class Conversation(Subject, frozen=True, kw_only=True):
    messages: Annotated[tuple[Message, ...], Meta(description="The history, oldest first")]
    focus: Annotated[str, Meta(description="What the work will turn to next")] = ""


class Compacted(Verdict, frozen=True, kw_only=True):
    messages: tuple[Message, ...]
    reduction: float = 0.0  # Of the bytes of the whole history.
    originals: dict[str, str] = {}  # The recall id of each shortened result, by the id of its call.
    reason: str = ""


class Compact(Point[Conversation, Compacted]):
    """Shorten old tool results to the lines that will be needed. All else stays verbatim."""

    name = "context.compaction"
    aliases = ("compaction",)
    events = (Compaction,)
    effects = (Rewrite, Checkpoint)
    asks = (Skill.REASON,)
    clue = regret.Trail
    # One missed line in dozens of results is a regret, and the host's own summary keeps no line at all.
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
        fixed = [one.position >= recent or former_size(one.result.text) is not None for one in paired]
        self._budget = self._allowance(recent)
        if all(fixed) or sum(size(one.result.text) + 1 for one in paired) <= self._budget:
            return _untouched(subject)
        from jevk.points.compaction.plan import Plan

        self._plan = Plan(subject.messages, paired, fixed, subject.focus)
        return self._compacted(subject, self._plan.gaps(self._budget - size(note("0" * 12)) - 1))

    def effect(self, subject: Conversation, verdict: Compacted) -> Rewrite | None:
        if not verdict.originals or verdict.reduction < self.options.min_reduction:
            return None
        return Rewrite(
            verdict.reason, verdict.messages, Checkpoint(checkpoint(self._exchanges, verdict.originals))
        )

    def _allowance(self, recent: int) -> float:
        """It is counted from the sizes before any compaction, so a second one finds nothing to remove."""
        old = new = 0
        for one in self._exchanges:
            if one.position < recent:
                old += (former_size(one.result.text) or size(one.result.text)) + 1
            else:
                new += size(one.result.text) + 1
        return max(self.options.keep * (old + new), new + _LEAST_SHARE * self.options.keep * old)

    def _compacted(self, subject: Conversation, gaps: Sequence[Sequence[Gap]]) -> Compacted:
        cuts = [(one, its) for one, its in zip(self._exchanges, gaps, strict=True) if its]
        texts, originals = {}, {}
        together = len(cuts) // _MAX_FILES + 1
        for start in range(0, len(cuts), together):
            bundle = cuts[start : start + together]
            try:
                original = self.store.keep("\n".join(one.result.text for one, _ in bundle))
            except StoreError as error:
                return _untouched(subject, "not-stored", f"{error} The history is untouched.")
            offset = 0
            for one, its in bundle:
                lines = one.result.text.split("\n")
                span = (offset + 1, offset + len(lines)) if len(bundle) > 1 else None
                heading = stub(original, size(one.result.text), span)
                texts[one.result.id] = f"{heading}\n{excerpt(lines, its, offset)}"
                originals[one.result.id] = original
                offset += len(lines)
        savings = {one.result.id: size(one.result.text) - size(texts[one.result.id]) for one, _ in cuts}
        if not savings:
            return _untouched(subject)
        reduction = sum(savings.values()) / _bytes(subject.messages)
        return Compacted(
            messages=with_texts(subject.messages, texts),
            reduction=round(reduction, 4),
            originals=originals,
            rule="compacted" if reduction >= self.options.min_reduction else "too-little",
            reason=f"Shortened {len(texts)} old result(s); the history is {reduction:.0%} smaller.",
        )

    @classmethod
    def exam(cls) -> Exam[Any, Conversation, Compacted]:
        from jevk.points.compaction.exam import CompactionExam

        return CompactionExam()


def _untouched(
    subject: Conversation, rule: str = "nothing-left", reason: str = "There is nothing left to remove."
) -> Compacted:
    return Compacted(messages=subject.messages, rule=rule, reason=reason)


def _bytes(messages: Sequence[Message]) -> int:
    return sum(map(size, [*map(said, messages), *(result.text for result in results(messages))]))
