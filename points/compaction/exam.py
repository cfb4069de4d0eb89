"""Compact the first part of a real run, and see whether what the agent went on to use is still there."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from jevk.kernel.errors import InputError
from jevk.kernel.events import Message
from jevk.kernel.exam import Exam, Marks
from jevk.kernel.support.validation import convert
from jevk.points._shared.omission import mentions
from jevk.points._shared.omission.markers import size
from jevk.points.compaction.exchanges import own_text, results, with_texts
from jevk.points.compaction.point import Compacted, Conversation

CUT = 0.6
LONG_RUN = 60  # Messages.
_UNMASKED = 20


class Run(Struct, frozen=True):
    """A history, and what stood only in its results and was then written without being shown again."""

    messages: tuple[Message, ...]
    names: set[str]
    lines: set[str]


def cut_run(messages: Sequence[Message], share: float = CUT) -> Run:
    cut = int(len(messages) * share)
    shown, own = _shown(messages[:cut]), "\n".join(map(own_text, messages[:cut]))
    used = []
    for pieces in (mentions.names, mentions.lines):
        waiting = pieces(shown) - pieces(own)
        found: set[str] = set()
        for message in messages[cut:]:
            if message.role == "assistant":
                found |= waiting & pieces(own_text(message))
            else:
                waiting -= pieces(f"{message.text}\n{_shown([message])}")
        used.append(found)
    return Run(tuple(messages[:cut]), *used)


class CompactionExam(Exam[Run, Conversation, Compacted]):
    baseline_name = f"mask all but the last {_UNMASKED} messages"

    def cases(self, row: Mapping[str, Any]) -> Iterable[Run]:
        if "messages" not in row:
            raise InputError("A case needs `messages`.")
        messages = convert(row["messages"], tuple[Message, ...], "messages")
        return [cut_run(messages)] if len(messages) >= LONG_RUN else []

    def subject(self, case: Run) -> Conversation:
        return Conversation(messages=case.messages)

    def baseline(self, subject: Conversation) -> Compacted:
        masked = {result.id: "" for result in results(subject.messages[:-_UNMASKED])}
        return Compacted(messages=with_texts(subject.messages, masked))

    def mark(self, case: Run, verdict: Compacted) -> Marks:
        kept = _shown(verdict.messages)
        measures = {"result bytes kept": min(1, size(kept) / (size(_shown(case.messages)) or 1))}
        lost: list[str] = []
        for kind, used, pieces in (
            ("names", case.names, mentions.names),
            ("lines", case.lines, mentions.lines),
        ):
            if used:
                missing = used - pieces(kept)
                measures[f"later-used {kind} kept"] = 1 - len(missing) / len(used)
                lost += sorted(missing)
        return Marks(measures, len(lost), f"lost {len(lost)}: {' | '.join(lost[:3])}" if lost else "")


def _shown(messages: Iterable[Message]) -> str:
    return "\n".join(result.text for result in results(messages))
