"""Hermes's messages, from its context engine or its database, as events."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import structs

from jevk.hosts.adapters._shared.database import query_rows
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import is_push_back, tool_call
from jevk.hosts.adapters.hermes import tools
from jevk.kernel.events import Event, Prompt, SessionStart, ToolCall, TurnEnd
from jevk.kernel.host import Row

_QUERY = """
SELECT CASE s.source WHEN 'subagent' THEN coalesce(s.parent_session_id, s.id) ELSE s.id END AS root,
       s.id AS own, s.cwd, m.role, m.content, m.tool_calls, m.tool_call_id, m.timestamp,
       coalesce(lead(m.timestamp) OVER own - m.timestamp < 0.001, 0)
       OR coalesce(m.timestamp - lag(m.timestamp) OVER own < 0.001, 0) AS batched
FROM sessions s JOIN messages m ON m.session_id = s.id
WINDOW own AS (PARTITION BY s.id ORDER BY m.id)
ORDER BY root, m.id
"""
_STRUCTURED = "\0json:"
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
# What Hermes itself says in the user's place. The last starts its background review.
_NOTICES = (
    "[System",
    "[SYSTEM",
    "[IMPORTANT: ",
    "[ASYNC DELEGATION",
    "[Your active task list",
    "[Continuing toward your standing goal]",
    *_SUMMARIES,
)
_REVIEW = "Review the conversation above and "


def read_database(path: Path) -> Iterator[Row] | None:
    rows = query_rows(path, _QUERY)
    return rows and map(_message, _without_copies(rows))


def _without_copies(rows: Iterable[Row]) -> Iterator[Row]:
    """After a compaction, Hermes stores the messages that survive again, all at once."""
    seen: set[int] = set()
    for row in rows:
        key = hash((row["own"], row["role"], row["content"], row["tool_calls"], row["tool_call_id"]))
        if not (row["batched"] and key in seen):
            yield row
        seen.add(key)


def _message(row: Row) -> Row:
    content = text(row["content"])
    origin = {"session": row["root"], "agent": "" if row["own"] == row["root"] else row["own"]}
    return row | {
        "content": json.loads(content.removeprefix(_STRUCTURED))
        if content.startswith(_STRUCTURED)
        else content,
        "tool_calls": json.loads(row["tool_calls"] or "[]"),
        "origin": origin | {"cwd": text(row["cwd"]), "at": row["timestamp"]},
    }


def prompt(content: object, origin: Row) -> Prompt | None:
    words = text(content)
    own = words and not (origin.get("agent") or words.startswith((*_NOTICES, _REVIEW)) or is_push_back(words))
    return Prompt(**origin, text=words) if own else None


def events(rows: Iterable[Row]) -> Iterator[Event]:
    calls: dict[str, ToolCall] = {}
    for row in rows:
        origin, words = mapping(row.get("origin")), text(row.get("content"))
        wanted = blocks(row.get("tool_calls"))
        if row.get("role") == "tool":
            if call := calls.pop(text(row.get("tool_call_id")), None):
                yield call.result(**tools.result(call, words))
        elif words.startswith(_SUMMARIES) and not wanted:
            yield SessionStart(**origin, source="compact")
        elif row.get("role") == "user" and (request := prompt(words, origin)):
            yield request
        elif row.get("role") == "assistant" and words and not wanted:
            yield TurnEnd(**origin, text=words)
        for each in wanted:
            function = mapping(each.get("function"))
            call = tool_call(
                origin, text(each.get("id")), tools.tool(function.get("name"), function.get("arguments"))
            )
            calls[call.id] = call = structs.replace(call, preceding_text=words)
            yield call
            words = ""
