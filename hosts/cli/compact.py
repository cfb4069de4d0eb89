"""`jevk compact`."""

import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer
from msgspec import structs

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.replay.transcripts import Transcript
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError
from jevk.kernel.support.files import write_atomically
from jevk.kernel.support.text import plain
from jevk.kernel.support.validation import convert, read_json
from jevk.ledger.wording import size
from jevk.points.compaction.exchanges import results, with_texts
from jevk.points.compaction.point import Compacted, Conversation

# How transcripts tie a result to its call, and where they put its text.
_ID_KEYS = ("tool_use_id", "toolCallId", "tool_call_id", "call_id")
_TEXT_KEYS = ("content", "output", "text")

Slot = tuple[int, dict[str, Any], str]  # A line of the file, an object in it, and the key of the text.


class _Compactor:
    def __init__(self, kernel: Kernel, focus: str) -> None:
        self._kernel, self._focus = kernel, focus
        self.before = self.after = 0
        self.reasons: list[str] = []

    def __call__(self, subject: Conversation) -> Compacted:
        subject = structs.replace(subject, focus=self._focus or subject.focus)
        verdict: Compacted = self._kernel.call("context.compaction", subject).verdict
        self.before += sum(len(result.text.encode()) for result in results(subject.messages))
        self.after += sum(len(result.text.encode()) for result in results(verdict.messages))
        self.reasons += [] if verdict.saved else [verdict.reason]
        return verdict


def command(
    file: Annotated[Path, typer.Argument(help="An agent's transcript, or JSON with `messages`.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file for the copy, in place of stdout.")
    ] = None,
    focus: Annotated[str, typer.Option(help="What the work will turn to next.")] = "",
) -> None:
    """Write a copy of a transcript with its old tool results and edits shortened. FILE is never changed."""
    if output and os.path.lexists(output):
        raise InputError(f"{output}: exists, and jevk compact overwrites nothing.", "Name a new file.")
    kernel, data = open_kernel(), _read(file)
    compact = _Compactor(kernel, focus)
    transcript = Transcript(file, kernel.plugins.hosts.values())
    if transcript.known():
        copy = _transcript(transcript, data.splitlines(keepends=True), compact)
    else:
        copy = b"".join(_line(compact(subject)) for subject in _conversations(file, data))
    report = [f"Tool results: {size(compact.before)} before, {size(compact.after)} after."]
    report += dict.fromkeys(compact.reasons)
    if output:
        write_atomically(output, gzip.compress(copy) if output.suffix.lower() == ".gz" else copy)
    elif sys.stdout.isatty():
        report.append("To write the copy, add `-o FILE` or redirect stdout.")
    else:
        sys.stdout.buffer.write(copy)
    print(plain(" ".join(report)), file=sys.stderr)


def _read(file: Path) -> bytes:
    try:
        return gzip.decompress(file.read_bytes()) if file.suffix.lower() == ".gz" else file.read_bytes()
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{file}: not a whole gzip file.") from None


def _conversations(file: Path, data: bytes) -> list[Conversation]:
    """One JSON document or one a line, each a list of messages or an object with `messages`."""
    try:
        try:
            documents = [read_json(data)]
        except InputError:
            documents = [read_json(line) for line in data.splitlines() if line.strip()] or [read_json(data)]
        given = ({"messages": one} if isinstance(one, list) else one for one in documents)
        return [convert(one, Conversation) for one in given]
    except InputError as error:
        raise InputError(
            f"{file}: neither a transcript that jevk knows nor JSON with `messages`. {error.message}",
            error.suggestion,
        ) from None


def _line(verdict: Compacted) -> bytes:
    return msgspec.json.encode({"messages": verdict.messages}) + b"\n"


def _transcript(transcript: Transcript, lines: list[bytes], compact: _Compactor) -> bytes:
    """In its own format, with every other line as it was; or, if its results have no ids, as `messages`."""
    rows: dict[int, Any] = {}
    slots: dict[str, list[Slot]] = {}
    edits: dict[str, list[Slot]] = {}  # Calls that the file holds as the model wrote them.
    for number, line in enumerate(lines):
        try:
            rows[number] = read_json(line)
        except InputError:
            continue
        for call, holder, key in _results(rows[number]):
            slots.setdefault(call, []).append((number, holder, key))
        for found in _objects(rows[number]):
            if found.get("type") == "tool_use" and isinstance(found.get("id"), str):
                edits.setdefault(found["id"], []).append((number, found, "input"))
    histories = [history for recording in transcript.recordings() for history in recording.histories()]
    if not slots and any(map(results, histories)):
        return b"".join(_line(compact(Conversation(messages=history))) for history in histories)
    # What the model was shown is in the file. A reader may give more, such as output that the host cut.
    shown = {call: holder[key] for call, [(_, holder, key), *_] in slots.items()}
    for history in histories:
        texts = {result.id: shown.get(result.id, "") for result in results(history)}
        verdict = compact(
            Conversation(messages=with_texts(history, texts), edits="on-disk" if edits else "none")
        )
        calls = (call for message in verdict.messages for call in message.calls if call.id in verdict.edits)
        changes: list[tuple[Slot, object]] = [
            (slot, call.input) for call in calls for slot in edits.get(call.id, ())
        ]
        for result in results(verdict.messages):
            changes += (
                [(slot, result.text) for slot in slots[result.id]] if result.id in verdict.originals else []
            )
        for (number, holder, key), value in changes:
            holder[key] = value
            lines[number] = msgspec.json.encode(rows[number]) + b"\n"
    return b"".join(lines)


def _results(row: object) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each result in a row: its call's id, and the place of its longest text."""
    for found in _objects(row):
        if call := next((found[key] for key in _ID_KEYS if isinstance(found.get(key), str)), None):
            holders = [found, *_objects(found.get("content")), *_objects(found.get("output"))]
            texts = [(one, key) for one in holders for key in _TEXT_KEYS if isinstance(one.get(key), str)]
            if texts:
                yield call, *max(texts, key=lambda place: len(place[0][place[1]]))


def _objects(value: object) -> Iterator[dict[str, Any]]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item
