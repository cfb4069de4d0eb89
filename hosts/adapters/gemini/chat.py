"""Gemini CLI's transcript: a log of updates, in which the last row with an id wins."""

import re
from collections.abc import Iterable, Iterator

from jevk.hosts.adapters._shared.rows import mapping, number, parse_time, tail, text
from jevk.hosts.adapters._shared.translation import is_push_back
from jevk.hosts.adapters.gemini import tools
from jevk.kernel.events import Event, ModelCall, Prompt, SessionStart, ToolCall, TurnEnd
from jevk.kernel.host import Row

_PREAMBLES = ("<session_context>", "<state_snapshot>", "System: ")
_BLOCKED = ("Tool execution blocked", "Tool execution denied", "[Operation Cancelled]")


def user_text(prompt: str) -> str:
    """Without what hooks put before a prompt, and the files that `@path` put after it."""
    prompt = re.sub(r"\A\s*<hook_context>.*?</hook_context>\s*", "", prompt, count=1, flags=re.DOTALL)
    prompt = prompt.partition("\n--- Content from referenced files ---")[0].partition("\n<hook_context>")[0]
    hosts = prompt.startswith(_PREAMBLES) or prompt.strip() == "Please continue."
    return "" if hosts or is_push_back(prompt) else prompt.strip()


def final_answer(path: object) -> str:
    """The hook's own `prompt_response` runs together all that the model said in the turn."""
    messages = [row for row in tail(path, 200_000) if row.get("type") in ("user", "gemini")]
    return text(messages[-1].get("content")) if messages and messages[-1]["type"] == "gemini" else ""


def events(rows: Iterable[Row]) -> Iterator[Event]:
    header, messages = _final_messages(rows)
    origin: Row = {"session": text(header.get("sessionId"))}
    if header.get("kind") == "subagent":
        origin["agent"] = origin["session"]
    yield SessionStart(**origin, at=parse_time(header.get("startTime")))
    continued = False
    for message, following in zip(messages, [*messages[1:], {}], strict=False):
        body, calls = text(message.get("content")), message.get("toolCalls")
        origin["at"] = parse_time(message.get("timestamp"))
        if tokens := mapping(message.get("tokens")):
            yield _model_call(text(message.get("model")), tokens, origin)
        if message["type"] == "user":
            continued = is_push_back(body) if body else continued
            if (words := user_text(body)) and "agent" not in origin:
                yield Prompt(**origin, text=words)
        elif isinstance(calls, list) and calls:
            for index, call in enumerate(calls):
                yield from _call(mapping(call), origin | {"preceding_text": "" if index else body})
        elif body and following.get("type") != "gemini":
            yield TurnEnd(**origin, text=body, continued=continued)


def _final_messages(rows: Iterable[Row]) -> tuple[Row, list[Row]]:
    """Compaction writes a summary and copies of the last messages, all at one instant. Those are left out."""
    header: Row = {}
    messages: dict[str, Row] = {}
    compacted_at = None
    for row in rows:
        if "sessionId" in row:
            header = header or row
        listed = row.get("messages")  # Before it kept a log, Gemini CLI saved a session as one object.
        for message in map(mapping, listed) if isinstance(listed, list) else [row]:
            if text(message.get("content")).startswith("<state_snapshot>"):
                compacted_at = message.get("timestamp")
            copy = compacted_at and message.get("timestamp") == compacted_at
            if message.get("type") in ("user", "gemini") and not copy:
                messages[text(message.get("id"))] = message
    return header, list(messages.values())


def _model_call(model: str, tokens: Row, origin: Row) -> ModelCall:
    sent, cached, output, thoughts = (
        number(tokens.get(it)) for it in ("input", "cached", "output", "thoughts")
    )
    return ModelCall(**origin, model=model, input=sent - cached, cache_read=cached, output=output + thoughts)


def _call(call: Row, origin: Row) -> Iterator[Event]:
    fields: Row = origin | tools.tool(call.get("name"), call.get("args")) | {"id": text(call.get("id"))}
    yield (made := ToolCall(**fields))
    if isinstance(parts := call.get("result"), list) and parts:
        response = mapping(mapping(mapping(parts[0]).get("functionResponse")).get("response"))
        body = text(response.get("output", response.get("error")))
        failed = "error" in response
        refused = failed and body.startswith(_BLOCKED)
        yield made.result(**tools.result(made, body, failed), refused=refused)
