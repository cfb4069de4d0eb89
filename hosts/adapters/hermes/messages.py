"""Hermes's messages, from its context engine or its database, as events."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import structs

from jevk.hosts.adapters._shared.bundle_host import proposed
from jevk.hosts.adapters._shared.database import selected
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.hosts.adapters._shared.translation import is_push_back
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


def stored(path: Path) -> Iterator[Row] | None:
    rows = selected(path, _QUERY)
    return rows and map(_message, _originals(rows))


def _originals(rows: Iterable[Row]) -> Iterator[Row]:
    """After a compaction, Hermes stores the messages that survive again, all at once."""
    seen: set[int] = set()
    for row in rows:
        key = hash((row["own"], row["role"], row["content"], row["tool_calls"], row["tool_call_id"]))
        if not (row["batched"] and key in seen):
            yield row
        seen.add(key)


def _message(row: Row) -> Row:
    content = text(row["content"])
    place = {"session": row["root"], "agent": "" if row["own"] == row["root"] else row["own"]}
    return row | {
        "content": json.loads(content.removeprefix(_STRUCTURED))
        if content.startswith(_STRUCTURED)
        else content,
        "tool_calls": json.loads(row["tool_calls"] or "[]"),
        "place": place | {"cwd": text(row["cwd"]), "at": row["timestamp"]},
    }


def prompt(content: object, place: Row) -> Prompt | None:
    words = text(content)
    own = words and not (place.get("agent") or words.startswith((*_NOTICES, _REVIEW)) or is_push_back(words))
    return Prompt(**place, text=words) if own else None


def events(rows: Iterable[Row]) -> Iterator[Event]:
    calls: dict[str, ToolCall] = {}
    for row in rows:
        place, words = mapping(row.get("place")), text(row.get("content"))
        wanted = blocks(row.get("tool_calls"))
        if row.get("role") == "tool":
            if call := calls.pop(text(row.get("tool_call_id")), None):
                yield call.result(**tools.result(call.tool, words))
        elif words.startswith(_SUMMARIES) and not wanted:
            yield SessionStart(**place, source="compact")
        elif row.get("role") == "user" and (request := prompt(words, place)):
            yield request
        elif row.get("role") == "assistant" and words and not wanted:
            yield TurnEnd(**place, text=words)
        for each in wanted:
            function = mapping(each.get("function"))
            call = proposed(
                place, text(each.get("id")), tools.tool(function.get("name"), function.get("arguments"))
            )
            calls[call.id] = call = structs.replace(call, preceding_text=words)
            yield call
            words = ""
