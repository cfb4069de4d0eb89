"""A session's log, from the plugin or from disk, as events."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from jevk.hosts.adapters._shared.rows import MAX_LINE_BYTES, blocks, mapping, text
from jevk.hosts.adapters._shared.translation import json_object, tool_call
from jevk.hosts.adapters.deepseek import tools
from jevk.kernel.events import Event, Prompt, SessionStart, ToolCall, TurnEnd
from jevk.kernel.host import Row


def read_compressed(path: Path) -> Iterator[Row]:
    """The last frame of a live or crashed session may be unfinished."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    with zstd.open(path) as file, suppress(EOFError):
        yield from map(json_object, iter(lambda: file.readline(MAX_LINE_BYTES), b""))


def message(row: Row) -> Row:
    data = mapping(row.get("data"))
    return mapping(data.get("message")) or data


def prompt(said: Row, origin: Row) -> Prompt | None:
    """A subagent's brief also comes from a "user"."""
    words = text(said.get("content"))
    own = mapping(said.get("source")).get("kind") == "user" and not origin.get("agent")
    return Prompt(**origin, text=words) if own and words else None


def events(rows: Iterable[Row]) -> Iterator[Event]:
    origin: Row = {}
    calls: dict[str, ToolCall] = {}
    for row in rows:
        said, at = message(row), row.get("time")
        origin["at"] = at / 1000 if isinstance(at, int) else 0.0
        match row.get("type"):
            case "session":
                name = text(row.get("id"))
                origin = {"session": name, "agent": name * (row.get("origin") == "subagent")}
                origin["cwd"] = text(row.get("cwd"))
            case "working-directory/change":
                origin["cwd"] = text(said.get("cwd"))
            case "user/message" if request := prompt(said, origin):
                yield request
            case "assistant/message":
                for event in _step(blocks(said.get("content")), origin):
                    if isinstance(event, ToolCall):
                        calls[event.id] = event
                    yield event
            # A second result for a call is a shortened copy of the first.
            case "tool/result" if call := calls.pop(text(said.get("toolCallId")), None):
                yield call.result(at=origin["at"], **tools.result(call, said))
            case "compaction/summary":
                yield SessionStart(**origin, source="compact")


def _step(content: list[Row], origin: Row) -> Iterator[Event]:
    words = text([block for block in content if block.get("type") == "text"])
    wanted = [block for block in content if block.get("type") == "tool-call"]
    if words and not wanted:
        yield TurnEnd(**origin, text=words)
    for block in wanted:
        call = tool_call(origin, text(block.get("id")), tools.tool(block.get("name"), block.get("arguments")))
        yield structs.replace(call, preceding_text=words)
        words = ""
