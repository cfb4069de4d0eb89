"""Copilot's transcript, `events.jsonl`."""

from collections.abc import Iterable, Iterator

from jevk.hosts.adapters._shared.rows import blocks, mapping, number, parse_time, text, wait_for_rows
from jevk.hosts.adapters._shared.translation import is_push_back
from jevk.hosts.adapters.vscode import tools
from jevk.kernel.events import Event, Prompt, SessionStart, ToolCall, TurnEnd
from jevk.kernel.host import Row

_WAIT_SECONDS = 1.0  # Copilot CLI writes its events about every 0.1 seconds.


def closing_text(payload: Row) -> str:
    """The agent's last message, which a Stop payload lacks. Finding none is no error."""
    stopped_at = parse_time(payload.get("timestamp"))

    def has_this_stop(rows: list[Row]) -> bool:
        hooks = (mapping(row.get("data")) for row in rows if row.get("type") == "hook.start")
        times = (
            number(mapping(it.get("input")).get("timestamp"))
            for it in hooks
            if it.get("hookType") == "agentStop"
        )
        return max(times, default=0) >= stopped_at * 1000 - 1

    # Only Copilot CLI, which sends `stop_reason`, logs its hooks and writes late.
    rows = wait_for_rows(
        payload.get("transcript_path"), has_this_stop, _WAIT_SECONDS * ("stop_reason" in payload)
    )
    spoken = [it for it in events(rows) if isinstance(it, Prompt | ToolCall | TurnEnd) and not it.agent]
    return spoken[-1].text if spoken and isinstance(spoken[-1], TurnEnd) else ""


def is_from_user(prompt: str) -> bool:
    return not (prompt.lstrip().startswith(("<system_", "<skill-context")) or is_push_back(prompt))


def events(rows: Iterable[Row]) -> Iterator[Event]:
    session: Row = {}
    calls: dict[str, ToolCall] = {}
    said: dict[str, str] = {}  # By agent: its text before the next call.
    continued = False
    for row in rows:
        data, agent = mapping(row.get("data")), text(row.get("agentId"))
        origin: Row = session | {"agent": agent, "at": parse_time(row.get("timestamp"))}
        words = text(data.get("content"))
        match row.get("type"):
            case "session.start":
                session = {
                    "session": text(data.get("sessionId")),
                    "cwd": text(mapping(data.get("context")).get("cwd")),
                }
                yield SessionStart(**origin | session)
            case "session.compaction_complete":
                yield SessionStart(**origin, source="compact")
            case "user.message" if words and not agent:
                continued = is_push_back(words)
                if is_from_user(words) and data.get("source") in (None, "user"):
                    yield Prompt(**origin, text=words)
            case "assistant.message":
                if blocks(data.get("toolRequests")):
                    said[agent] = words
                elif words:
                    yield TurnEnd(**origin, text=words, continued=continued)
            case "session.task_complete":
                yield TurnEnd(**origin, text=text(data.get("summary")), continued=continued)
            case "tool.execution_start" if data.get("toolName") != "task_complete":
                name = text(data.get("toolName"))
                if data.get("mcpServerName"):
                    name = f"mcp__{data['mcpServerName']}__{data.get('mcpToolName')}"
                tool, call_id = tools.tool(name, data.get("arguments")), text(data.get("toolCallId"))
                calls[call_id] = ToolCall(**origin, id=call_id, **tool, preceding_text=said.pop(agent, ""))
                yield calls[call_id]
            case "tool.execution_complete" if call := calls.pop(text(data.get("toolCallId")), None):
                yield call.result(at=origin["at"], **_result(call, data))


def _result(call: ToolCall, data: Row) -> Row:
    if error := mapping(data.get("error")):
        refused = error.get("code") in ("denied", "rejected")
        return {"output": text(error.get("message")), "error": True, "refused": refused}
    return tools.result(call, text(mapping(data.get("result")).get("content")))
