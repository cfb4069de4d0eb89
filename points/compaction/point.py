"""The declaration of `context.compaction`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, structs

from jevk.kernel.effects import Checkpoint, Rewrite
from jevk.kernel.errors import JevkError, StoreError
from jevk.kernel.events import BYTES_PER_TOKEN, Compaction, Event, Message, Offer
from jevk.kernel.exam import Exam
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.questions import Ask, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Mode, Options, Probability
from jevk.kernel.tiers import Answers
from jevk.points._shared.omission import regret
from jevk.points._shared.omission.markers import size
from jevk.points.compaction import edits, timing
from jevk.points.compaction.exchanges import SHORT, Exchange, Unpaired, exchanges, own_text, results
from jevk.points.compaction.pieces import Key, Piece, pieces_of, with_pieces
from jevk.points.compaction.stubs import NOTE_BYTES, Stub, checkpoint, shorten

if TYPE_CHECKING:
    from jevk.points.compaction.plan import Plan

_LEAST = 0.25  # Of their usual budget, which old results get however large the ones that stay whole are.
_USUAL_CUT = 0.7  # An offer is turned down at once if removing this share of the results would not pay.
_WATCHED_STEPS = 40


class CompactionOptions(Options, frozen=True, kw_only=True):
    avoid_summary: Annotated[
        bool, Meta(description="Compact in place of the host's summary, though a summary costs less")
    ] = True
    at_percent: Annotated[
        int, Meta(ge=1, le=100, description="With the context window this full, compact to avoid a summary")
    ] = 75
    keep: Annotated[Probability, Meta(description="Share of result bytes to keep when room must be made")] = (
        0.345
    )
    latest: Annotated[int, Meta(ge=0, description="Messages at the end that stay whole")] = 4
    min_reduction: Annotated[
        Probability, Meta(description="Leave it to the host when the history would shrink by less")
    ] = 0.25
    edits: Annotated[bool, Meta(description="Also shorten old edits whose text is in the file on disk")] = (
        True
    )

    def must_make_room(self, offer: Offer) -> bool:
        return self.avoid_summary and offer.percent >= self.at_percent


class Conversation(Subject, frozen=True, kw_only=True):
    messages: Annotated[tuple[Message, ...], Meta(description="The history, oldest first")]
    focus: Annotated[str, Meta(description="What the work will turn to next")] = ""
    offer: Annotated[Offer | None, Meta(description="Compact only if it pays in this state")] = None
    edits: Annotated[
        Literal["on-disk", "succeeded", "none"],
        Meta(description="Which old edits to shorten. `succeeded` is for files that are not at hand"),
    ] = "on-disk"


class Compacted(Verdict, frozen=True, kw_only=True):
    messages: tuple[Message, ...]
    reduction: float = 0.0  # Of the bytes of the whole history.
    originals: dict[str, str] = {}  # What to give `jevk recall`, by the call id of each shortened result.
    edits: dict[str, str] = {}  # The same for each shortened edit.
    saved: int = 0  # Bytes.
    reason: str = ""


class Compact(Point[Conversation, Compacted]):
    """Shorten old tool results and edits to the lines that will be needed. All else stays verbatim."""

    name = "context.compaction"
    aliases = ("compaction",)
    version = 2
    events = (Compaction,)
    effects = (Rewrite, Checkpoint)
    asks = (Skill.REASON,)
    clue = regret.Dropped
    # One missed line in dozens of results is a regret, and a host's own summary keeps no result at all.
    regret_limit = 0.25
    profiles = {"autonomous": {"at_percent": 50}}
    rule_names = {
        "compacted": "in place of the host's summary",
        "nearly-full": "the window was nearly full",
        "cold-cache": "the cache had expired",
        "pays": "worth breaking the cache",
    }

    options: CompactionOptions
    _plan: "Plan | None" = None
    _pieces: Sequence[Piece] = ()
    _stubs: Mapping[Key, Stub] = {}
    _left_to_host = False
    # In shadow the host keeps its whole history. This holds the texts that earlier rounds would have left.
    _pretended: dict[Key, str] | None = None

    def subject(self, event: Compaction, history: History) -> Conversation | None:
        messages = event.messages
        if self.options.mode is Mode.SHADOW:
            self._pretended = pretended = history.cache.setdefault(f"{self.name} {event.agent}", {})
            present = {result.id for result in results(messages)}
            for key in [key for key in pretended if key[0] not in present]:
                del pretended[key]
            messages = with_pieces(messages, pretended)
        offer = event.offer
        self._left_to_host = not (offer or self.options.avoid_summary)
        if offer and self._pretended:
            removed = _open_characters(event.messages) - _open_characters(messages)
            tokens = max(0, offer.tokens - int(removed / BYTES_PER_TOKEN))
            offer = structs.replace(
                offer, tokens=tokens, percent=offer.percent * tokens / (offer.tokens or 1)
            )
        recorded = bool(event.at) and not self.workspace.on_disk
        subject = Conversation(
            messages=messages,
            focus=event.focus,
            offer=offer,
            edits="none" if not event.edits else "succeeded" if recorded else "on-disk",
        )
        return subject if messages and self._could_pay(subject) else None

    def rules(self, subject: Conversation) -> Compacted:
        try:
            paired = exchanges(subject.messages)
        except Unpaired as fault:
            return _untouched(subject, fault.rule, f"{fault} The history is untouched.")
        recent = len(subject.messages) - self.options.latest
        self._pieces = pieces = self._verified(pieces_of(paired, recent, self._saved_edits(subject, paired)))
        if self._left_to_host:
            return _untouched(subject, "left-to-host", "With avoid_summary off, the host summarises.")
        rounds = {one.earlier.results for one in pieces if one.earlier} - {0}
        if len(paired) in rounds or all(one.fixed for one in pieces):
            return _untouched(subject)
        self._whole = _bytes(subject.messages)
        self._to_save = self._target(pieces)
        if rounds and not subject.offer:  # Old stubs give way rather than let the host summarise.
            self._to_save = max(self._to_save, 1.05 * self.options.min_reduction * self._whole)
        from jevk.points.compaction.plan import Plan

        self._plan = Plan(subject.messages, pieces, subject.focus)
        if (offer := subject.offer) and not self.options.must_make_room(offer):
            self._to_save = self._plan.safe_to_remove()
            if not timing.pays(offer, self._to_save):
                return _untouched(subject, "not-now", "What can safely go would not pay for a new cache.")
        return self._compacted(subject, self._plan)

    def questions(self, subject: Conversation, verdict: Compacted) -> Ask | None:
        prose = [message.text for message in subject.messages if message.role == "assistant" and message.text]
        return self._plan.ask("\n".join(prose[-2:])) if self._plan and verdict.saved else None

    def policy(self, subject: Conversation, verdict: Compacted, answers: Answers) -> Compacted | None:
        return self._compacted(subject, self._plan) if self._plan and self._plan.revise(answers) else None

    def effect(self, subject: Conversation, verdict: Compacted) -> Rewrite | Checkpoint | None:
        if verdict.rule in self.rule_names:
            listed = checkpoint(exchanges(subject.messages), verdict.originals, self.store)
            return Rewrite(verdict.reason, verdict.messages, Checkpoint(listed), verdict.saved)
        if subject.offer or self._pretended is not None or not self._pieces:
            return None
        # The host summarises, and the ids in an earlier round's stubs would go with its history.
        earlier = {one.key[0]: one.earlier.recall for one in self._pieces if one.earlier and not one.is_edit}
        if earlier or self._left_to_host:
            return Checkpoint(checkpoint(exchanges(subject.messages), earlier, self.store))
        return None

    def describe(self, subject: Conversation, verdict: Compacted) -> str:
        rows = [
            f"{size(piece.text):>9,} to {size(stub.text):>7,}  {piece.exchange.title}"
            for piece, stub in self._shortened()
        ]
        return "\n".join([verdict.reason, "", *rows[-200:]])

    def watch(self, subject: Conversation, verdict: Compacted) -> regret.Dropped | None:
        if not self._stubs:
            return None
        if self._pretended is not None:
            self._pretended |= {key: stub.text for key, stub in self._stubs.items()}
        dropped = "\n".join(piece.body for piece, _ in self._shortened())
        seen = [*map(own_text, verdict.messages), *(result.text for result in results(verdict.messages))]
        calls = []
        for one in reversed(exchanges(subject.messages)):
            if one.result.id in verdict.originals:
                calls.append(regret.call_checksum(one.call.tool, one.call.input))
            if regret.may_change_files(one.call.tool, one.call.input):
                break
        originals = [stub.recall.split()[0] for stub in self._stubs.values()]
        return regret.summarise(dropped, "\n".join([subject.focus, *seen]), originals, calls, _WATCHED_STEPS)

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        return regret.follow(watch, later)

    @classmethod
    def exam(cls) -> Exam[Any, Conversation, Compacted]:
        from jevk.points.compaction.exam import CompactionExam

        return CompactionExam()

    def _could_pay(self, subject: Conversation) -> bool:
        """Most offers are turned down by their sizes alone, and leave no record."""
        offer = subject.offer
        if not offer or self.options.must_make_room(offer):
            return True
        return timing.pays(offer, _USUAL_CUT * _open_characters(subject.messages))

    def _saved_edits(self, subject: Conversation, paired: Sequence[Exchange]) -> set[str]:
        if subject.edits == "none" or not self.options.edits:
            return set()
        if subject.edits == "succeeded":
            return {one.call.id for one in paired if not one.result.error}
        return edits.on_disk(paired, self.workspace.read)

    def _verified(self, pieces: list[Piece]) -> list[Piece]:
        """Text can look like a stub and be none. It counts as one only if the store holds its lines."""

        @cache
        def stored(original: str) -> list[str]:
            with suppress(JevkError):
                return self.store.recall(original).split("\n")
            return []

        pretended = self._pretended or {}
        return [
            one
            if not one.earlier or one.key in pretended or one.earlier.is_part_of(stored(one.earlier.original))
            else structs.replace(one, earlier=None, fixed=one.fixed or one.is_edit)
            for one in pieces
        ]

    def _target(self, pieces: Sequence[Piece]) -> float:
        """The bytes to remove. Earlier stubs count at their present size, so each round shortens them too."""
        open_bytes = sum(size(one.text) + 1 for one in pieces if not one.fixed)
        fixed_bytes = sum(size(one.text) + 1 for one in pieces if one.fixed and not one.is_edit)
        keep = self.options.keep
        return open_bytes - max(keep * (open_bytes + fixed_bytes) - fixed_bytes, _LEAST * keep * open_bytes)

    def _compacted(self, subject: Conversation, plan: "Plan") -> Compacted:
        try:
            stubs = shorten(self._pieces, plan.gaps(self._to_save + NOTE_BYTES), self.store)
        except StoreError as error:
            return _untouched(subject, "not-stored", f"{error} The history is untouched.")
        if not stubs:
            return _untouched(subject)
        self._stubs = stubs
        saved = sum(stub.saved for stub in stubs.values())
        reduction = saved / self._whole
        originals = {call: stub.recall for (call, is_edit), stub in stubs.items() if not is_edit}
        shortened_edits = {call: stub.recall for (call, is_edit), stub in stubs.items() if is_edit}
        what = f"{len(originals):,} of {self._pieces[-1].step + 1:,} results"
        what += f" and {len(shortened_edits):,} edit(s)" if shortened_edits else ""
        return Compacted(
            messages=with_pieces(subject.messages, {key: stub.text for key, stub in stubs.items()}),
            reduction=round(reduction, 4),
            originals=originals,
            edits=shortened_edits,
            saved=saved,
            rule=self._rule(subject.offer, saved, reduction),
            reason=f"Shortened {what}: {reduction:.0%} less history.",
        )

    def _rule(self, offer: Offer | None, saved: int, reduction: float) -> str:
        if offer and not self.options.must_make_room(offer):
            return "cold-cache" if timing.is_cold(offer) else "pays"
        if offer and timing.pays(offer, saved):
            return "nearly-full"
        if reduction < self.options.min_reduction:
            return "too-little"
        return "nearly-full" if offer else "compacted"

    def _shortened(self) -> list[tuple[Piece, Stub]]:
        return [(piece, self._stubs[piece.key]) for piece in self._pieces if piece.key in self._stubs]


def _open_characters(messages: Sequence[Message]) -> int:
    """Of the results and edits that are long enough to be shortened."""
    texts = [result.text for result in results(messages)]
    texts += (edits.text_of(call) for message in messages for call in message.calls)
    return sum(len(text) for text in texts if len(text) > SHORT)


def _bytes(messages: Sequence[Message]) -> int:
    return sum(map(size, [*map(own_text, messages), *(result.text for result in results(messages))]))


def _untouched(
    subject: Conversation, rule: str = "nothing-left", reason: str = "There is nothing left to remove."
) -> Compacted:
    return Compacted(messages=subject.messages, rule=rule, reason=reason)
