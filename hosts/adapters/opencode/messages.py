"""OpenCode's messages, from its plugin hooks or its database, as events."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from msgspec import structs

from jevk.hosts.adapters._shared.database import query_rows
from jevk.hosts.adapters._shared.rows import blocks, mapping, number, text
from jevk.hosts.adapters._shared.translation import json_object, tool_call
from jevk.hosts.adapters.opencode import parts
from jevk.kernel.events import Event, ModelCall, Prompt, SessionStart, TurnEnd
from jevk.kernel.host import Row

_QUERY = """
SELECT coalesce(s.parent_id, s.id) AS root, s.id AS own, s.directory, m.id AS message, m.time_created,
       m.data AS info, p.data AS part
FROM session s JOIN message m ON m.session_id = s.id JOIN part p ON p.message_id = m.id
ORDER BY root, m.time_created, m.id, p.id
"""


def read_database(path: Path) -> Iterator[Row] | None:
    """A row for each message. A subagent's lie among those of its parent."""
    rows = query_rows(path, _QUERY)
    return rows and (_message(list(group)) for _, group in groupby(rows, lambda row: row["message"]))


def exported(session: Row) -> Iterator[Row]:
    """A row for each message of what `opencode export` prints."""
    info = mapping(session.get("info"))
    name = text(info.get("id"))
    origin = {
        "session": name,
        "agent": name if info.get("parentID") else "",
        "cwd": text(info.get("directory")),
    }
    for message in blocks(session.get("messages")):
        created = mapping(mapping(message.get("info")).get("time")).get("created")
        yield _stored(mapping(message.get("info")), blocks(message.get("parts")), origin, created)


def _message(rows: list[Row]) -> Row:
    first = rows[0]
    agent = "" if first["own"] == first["root"] else first["own"]
    origin = {"session": first["root"], "agent": agent, "cwd": first["directory"]}
    found = [json_object(row["part"]) for row in rows]
    return _stored(json_object(first["info"]), found, origin, first["time_created"])


def _stored(info: Row, found: list[Row], origin: Row, milliseconds: object) -> Row:
    for part in found:  # The file is not what the model saw, and may be long gone.
        mapping(mapping(part.get("state")).get("metadata")).pop("outputPath", None)
    return {"info": info, "parts": found, "origin": origin | {"at": number(milliseconds) / 1000}}


def events(message: Row, origin: Row) -> Iterator[Event]:
    info, pieces = mapping(message.get("info")), blocks(message.get("parts"))
    typed = (
        it for it in pieces if it.get("type") == "text" and not (it.get("synthetic") or it.get("ignored"))
    )
    words = "\n".join(text(part.get("text")) for part in typed).strip()
    calls = [part for part in pieces if part.get("type") == "tool"]
    if number((tokens := mapping(info.get("tokens"))).get("output")):
        cache = mapping(tokens.get("cache"))
        yield ModelCall(
            **origin,
            model=text(info.get("modelID")),
            input=number(tokens.get("input")),
            cache_read=number(cache.get("read")),
            cache_write=number(cache.get("write")),
            output=tokens["output"] + number(tokens.get("reasoning")),
        )
    if info.get("role") == "user":
        if words and not origin.get("agent"):
            yield Prompt(**origin, text=_unquote(words))
    elif info.get("summary") is True:
        yield SessionStart(**origin, source="compact")
    elif calls:
        for part in calls:
            call = structs.replace(
                tool_call(origin, text(part.get("callID")), parts.tool(part)), preceding_text=words
            )
            yield call
            if mapping(part.get("state")).get("status") in ("completed", "error"):
                yield call.result(**parts.result(call, part))
            words = ""
    elif words and info.get("finish") == "stop":
        yield TurnEnd(**origin, text=words)


def _unquote(words: str) -> str:
    """`opencode run` puts quotes around an argument that has a space in it."""
    inner = words[1:-1]
    quoted = words[0] == words[-1] == '"' and " " in inner and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if quoted else words
