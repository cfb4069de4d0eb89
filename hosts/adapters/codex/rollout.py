"""Codex's transcript. Newer ones list completed items; older ones have only the model's view."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import structs

from jevk.hosts.adapters._shared.rows import mapping, parse_time, tail, text
from jevk.hosts.adapters._shared.translation import (
    edit_input,
    json_object,
)
from jevk.hosts.adapters.codex import tools
from jevk.kernel.events import (
    Compaction,
    Event,
    Prompt,
    SessionStart,
    ToolCall,
    ToolResult,
    TurnEnd,
    as_messages,
)
from jevk.kernel.host import Row

ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# What Codex, or one of its agents, sends in the user's place.
_NOTICES = (
    *("<environment_context>", "<user_instructions>", "<hook_prompt", "<subagent_", "<turn_aborted>"),
    *("<heartbeat>", "<codex_delegation>", "<codex_internal_context", "<realtime_delegation>"),
)
_SCRIPT_TOOLS = ("exec", "wait")  # Code mode's own. The calls that a script makes are listed as items.
_REFUSALS = ("blocked by PreToolUse hook", "rejected by user", "aborted by user")


def is_prompt(body: str) -> bool:
    return bool(body.strip()) and not body.lstrip().startswith(_NOTICES)


def exit_code(path: object, call_id: str) -> int | None:
    """No payload has it, but the rollout does by the time the hook runs: as a rule, in its last rows."""
    for size in (100_000, 8_000_000):
        for row in reversed(tail(path, size)):
            item = mapping(mapping(row.get("payload")).get("item"))
            if item.get("id") == call_id and isinstance(code := item.get("exit_code"), int):
                return code
    return None


class Rollout:
    """Reads one rollout."""

    def __init__(self) -> None:
        self.context: list[Event] = []  # What the model holds: all since the last compaction.
        self._origin: Row = {}
        self._calls: dict[str, ToolCall] = {}
        self._ended: set[str] = set()
        self._processes: dict[str, str] = {}  # The call that started each one that is still running.
        self._answer: TurnEnd | None = None
        self._said = ""
        self._continued = False

    def events(self, rows: Iterable[Row]) -> Iterator[Event]:
        for row in rows:
            for event in self._row(row):
                self.context.append(event)
                yield structs.replace(event, **self._origin, at=event.at or parse_time(row.get("timestamp")))
        yield from (structs.replace(event, **self._origin) for event in self._turn_end())

    def _row(self, row: Row) -> Iterator[Event]:
        payload = mapping(row.get("payload"))
        item = mapping(payload.get("item"))
        match row.get("type"), item.get("type", payload.get("type")):
            case "session_meta", _ if not self._origin.get("session"):
                thread = text(payload.get("id"))
                self._origin = {"session": thread, "cwd": text(payload.get("cwd"))}
                if "subagent" in mapping(payload.get("source")):
                    self._origin["agent"] = thread
                yield SessionStart()
            case "compacted", _:
                yield Compaction(messages=as_messages(self.context))
                self.context = [event for event in self.context if isinstance(event, Prompt)]
                yield SessionStart(source="compact")
            case "event_msg", "UserMessage" | "user_message":
                yield from self._prompt(text(item.get("content", payload.get("message"))))
            case "event_msg", "AgentMessage" | "agent_message":
                body, at = text(item.get("content", payload.get("message"))), parse_time(row.get("timestamp"))
                self._answer = TurnEnd(text=body, continued=self._continued, at=at)
            case "event_msg", "HookPrompt" | "task_complete":
                yield from self._turn_end()
                self._continued = bool(item)
            case "event_msg", "turn_aborted":
                self._answer = None
            case "event_msg", "CommandExecution" | "FileChange" | "McpToolCall":
                yield from self._item(item)
            case "response_item", "function_call" | "custom_tool_call":
                self._said, self._answer = self._answer.text if self._answer else "", None
                if payload.get("name") not in _SCRIPT_TOOLS:
                    name = "__".join(text(payload[key]) for key in ("namespace", "name") if payload.get(key))
                    fields = tools.tool(name, payload.get("arguments", payload.get("input")))
                    yield from self._call(text(payload.get("call_id")), fields)
            case "response_item", "function_call_output" | "custom_tool_call_output":
                yield from self._output(text(payload.get("call_id")), text(payload.get("output")))

    def _prompt(self, body: str) -> Iterator[Event]:
        prompt = Prompt(text=body)
        if is_prompt(body) and (self._answer or self.context[-1:] != [prompt]):  # Some list it both ways.
            yield from self._turn_end()
            self._continued = False
            if "agent" not in self._origin:
                yield prompt

    def _turn_end(self) -> Iterator[Event]:
        answer, self._answer = self._answer, None
        if answer:
            yield answer

    def _call(self, call_id: str, fields: Row) -> Iterator[Event]:
        if call_id not in self._calls:
            call = self._calls[call_id] = ToolCall(id=call_id, preceding_text=self._said, **fields)
            self._said = ""
            if call.tool != "write_stdin":
                yield call

    def _result(self, call_id: str, **fields: Any) -> Iterator[Event]:
        call = self._calls.get(call_id)
        if call and call_id not in self._ended and call.tool != "write_stdin":
            if not fields.get("running"):
                self._ended.add(call_id)
            yield ToolResult(**structs.asdict(call), **fields)

    def _item(self, item: Row) -> Iterator[Event]:
        call_id, status = text(item.get("id")), item.get("status")
        if item["type"] == "CommandExecution":
            fields = tools.tool("shell", {"command": item.get("command")})
            result = tools.result(item.get("aggregated_output"), item.get("exit_code"))
        elif item["type"] == "FileChange":
            changes = mapping(item.get("changes"))
            fields = {
                "tool": "Edit",
                "input": edit_input({path: _diff(change) for path, change in changes.items()}),
            }
            result = tools.result(item.get("stdout") or item.get("stderr"))
        else:
            name = re.sub(r"[^\w-]", "_", f"mcp__{item.get('server')}__{item.get('tool')}")
            fields, result = tools.tool(name, item.get("arguments")), tools.result(item.get("result"))
        result["error"] |= status == "failed"
        yield from self._call(call_id, fields)
        yield from self._result(call_id, **result, refused=status == "declined")

    def _output(self, call_id: str, body: str) -> Iterator[Event]:
        """The model's view of a result: JSON in the oldest rollouts, later text under a heading."""
        if (call := self._calls.get(call_id)) is None:
            return
        if call.tool == "write_stdin":
            call_id = self._processes.get(str(call.input.get("session_id")), "")
        head, output = tools.split_header(body)
        code = re.search(r"(?:Exit code:|exited with code) (-?\d+)", head)
        result = tools.result(output, int(code[1]) if code else None)
        if (metadata := mapping((whole := json_object(body)).get("metadata"))) and "output" in whole:
            result = tools.result(whole["output"], metadata.get("exit_code"))
        elif process := re.search(r"running with session ID (\d+)", head):
            if process[1] not in self._processes:
                self._processes[process[1]] = call_id
                yield from self._result(call_id, **result, running=True)
            return
        elif not head and call.tool in ("Bash", "Edit"):  # It never ran.
            result |= {"error": True, "refused": any(words in body[:200] for words in _REFUSALS)}
        yield from self._result(call_id, **result)


def _diff(change: object) -> str:
    fields = mapping(change)
    sign = "+" if fields.get("type") == "add" else "-"
    return text(fields.get("unified_diff")) or re.sub(r"(?m)^(?=.)", sign, text(fields.get("content")))
