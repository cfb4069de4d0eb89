"""pi. jevk has no hooks there; it reads pi's transcripts, as if every verdict could be applied."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from jevk.hosts.adapters._shared.recorded import RecordedHost
from jevk.hosts.adapters._shared.rows import blocks, mapping, number, parse_time, text
from jevk.kernel.events import Event, ModelCall, Prompt, SessionStart, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Host, Row
from jevk.kernel.plugins import hookimpl

_KEYS = {"path": "file_path", "oldText": "old_string", "newText": "new_string"}
_TOKENS = {"input": "input", "cache_read": "cacheRead", "cache_write": "cacheWrite", "output": "output"}
_EXIT = re.compile(r"Command exited with code (\d{1,3})\s*$")


class Pi(RecordedHost):
    name = "pi"
    title = "pi"

    def recognises(self, row: Row) -> bool:
        return row.get("type") == "session" and "cwd" in row and "id" in row

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        origin: dict[str, Any] = {}
        calls: dict[str, ToolCall] = {}
        for row in rows:
            origin["at"] = parse_time(row.get("timestamp"))
            message = mapping(row.get("message"))
            words = text(message.get("content"))
            if usage := mapping(message.get("usage")):
                tokens: Row = {field: number(usage.get(key)) for field, key in _TOKENS.items()}
                yield ModelCall(**origin | tokens, model=text(message.get("model")))
            if self.recognises(row):
                origin |= {"session": text(row["id"]), "cwd": text(row["cwd"])}
            elif row.get("type") == "compaction":
                yield SessionStart(**origin, source="compact")
            elif message.get("role") == "user":
                yield Prompt(**origin, text=words)
            elif message.get("stopReason") == "stop":
                yield TurnEnd(**origin, text=words)
            elif message.get("role") == "assistant":
                for block in blocks(message.get("content")):
                    if block.get("type") == "toolCall":
                        call = calls[text(block.get("id"))] = _call(block, words, origin)
                        words = ""
                        yield call
            elif made := calls.pop(text(message.get("toolCallId")), None):
                yield _result(made, words, message.get("isError") is True, origin["at"])


def _call(block: Row, said: str, origin: dict[str, Any]) -> ToolCall:
    given = {_KEYS.get(key, key): value for key, value in mapping(block.get("arguments")).items()}
    return ToolCall(
        **origin,
        id=text(block.get("id")),
        tool=text(block.get("name")).title(),
        input=given,
        preceding_text=said,
    )


def _result(call: ToolCall, output: str, failed: bool, at: float) -> ToolResult:
    exited = _EXIT.search(output[-60:])
    code = int(exited[1]) if exited else 0 if call.command and not failed else None
    return call.result(at=at, output=output, error=failed, exit_code=code)


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Pi()]
