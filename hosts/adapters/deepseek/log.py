"""A session's log, from the plugin or from disk, as events."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from jevk.hosts.adapters._shared.bundle_host import proposed
from jevk.hosts.adapters._shared.rows import MAX_LINE_BYTES, blocks, mapping, text
from jevk.hosts.adapters._shared.translation import parsed
from jevk.hosts.adapters.deepseek import tools
from jevk.kernel.events import Event, Prompt, SessionStart, ToolCall, TurnEnd
from jevk.kernel.host import Row


def unpacked(path: Path) -> Iterator[Row]:
    """The last frame of a live or crashed session may be unfinished."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    with zstd.open(path) as file, suppress(EOFError):
        yield from map(parsed, iter(lambda: file.readline(MAX_LINE_BYTES), b""))


def message(row: Row) -> Row:
    data = mapping(row.get("data"))
    return mapping(data.get("message")) or data


def prompt(said: Row, place: Row) -> Prompt | None:
    """A subagent's brief also comes from a "user"."""
    words = text(said.get("content"))
    own = mapping(said.get("source")).get("kind") == "user" and not place.get("agent")
    return Prompt(**place, text=words) if own and words else None


def events(rows: Iterable[Row]) -> Iterator[Event]:
    place: Row = {}
    calls: dict[str, ToolCall] = {}
    for row in rows:
        said, at = message(row), row.get("time")
        place["at"] = at / 1000 if isinstance(at, int) else 0.0
        match row.get("type"):
            case "session":
                name = text(row.get("id"))
                place = {"session": name, "agent": name * (row.get("origin") == "subagent")}
                place["cwd"] = text(row.get("cwd"))
            case "user/message" if request := prompt(said, place):
                yield request
            case "assistant/message":
                for event in _step(blocks(said.get("content")), place):
                    if isinstance(event, ToolCall):
                        calls[event.id] = event
                    yield event
            # A second result for a call is a shortened copy of the first.
            case "tool/result" if call := calls.pop(text(said.get("toolCallId")), None):
                yield call.result(at=place["at"], **tools.result(call.tool, said))
            case "compaction/summary":
                yield SessionStart(**place, source="compact")


def _step(content: list[Row], place: Row) -> Iterator[Event]:
    words = text([block for block in content if block.get("type") == "text"])
    wanted = [block for block in content if block.get("type") == "tool-call"]
    if words and not wanted:
        yield TurnEnd(**place, text=words)
    for block in wanted:
        call = proposed(place, text(block.get("id")), tools.tool(block.get("name"), block.get("arguments")))
        yield structs.replace(call, preceding_text=words)
        words = ""
