"""Codex's transcript. Newer ones list completed items; older ones have only the model's view."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import structs

from jevk.hosts.adapters._shared.patches import FileChange, edit_input
from jevk.hosts.adapters._shared.rows import mapping, number, parse_time, tail, text
from jevk.hosts.adapters._shared.translation import json_object, non_empty, tool_call
from jevk.hosts.adapters.codex import tools
from jevk.hosts.adapters.codex.scripts import Scripts, commands
from jevk.kernel.events import (
    Compaction,
    Event,
    ModelCall,
    Prompt,
    SessionStart,
    ToolCall,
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
_RECENT_BYTES = 100_000
_REFUSALS = ("blocked by PreToolUse hook", "rejected by user", "aborted by user")


def is_prompt(body: str) -> bool:
    return bool(body.strip()) and not body.lstrip().startswith(_NOTICES)


def exit_code(path: object, call_id: str) -> int | None:
    """No payload has it, but the rollout does by the time the hook runs: as a rule, in its last rows."""
    for size in (_RECENT_BYTES, 8_000_000):
        for row in reversed(tail(path, size)):
            item = mapping(mapping(row.get("payload")).get("item"))
            if item.get("id") == call_id and isinstance(code := item.get("exit_code"), int):
                return code
    return None


def workdir(path: object, call_id: str, command: str) -> str:
    """The folder that a command names. No payload has it, but the model's call is in the rollout."""
    for row in reversed(tail(path, _RECENT_BYTES)):
        call = mapping(row.get("payload"))
        if call.get("call_id") == call_id and "arguments" in call:
            return text(json_object(call["arguments"]).get("workdir"))
        if tools.in_code_mode(call_id) and call.get("name") == "exec":
            same = (it for it in commands(text(call.get("input"))) if it["command"] == command)
            return text(next(same, {}).get("workdir"))
    return ""


class Rollout:
    """Reads one rollout."""

    def __init__(self) -> None:
        self.context: list[Event] = []  # What the model holds: all since the last compaction.
        self._origin: Row = {}
        self._calls: dict[str, ToolCall] = {}
        self._ended: set[str] = set()
        self._processes: dict[str, str] = {}  # The call that started each one that is still running.
        self._answer: TurnEnd | None = None
        self._preceding_text = ""
        self._continued = False
        self._scripts = Scripts()
        self._model = ""
        self._usage: object = None  # The running total, which Codex may repeat.
        self._asked_at = 0.0  # When the first row of the current response was written.

    def events(self, rows: Iterable[Row]) -> Iterator[Event]:
        for row in rows:
            for event in self._row(row):
                if not isinstance(event, ModelCall):
                    self.context.append(event)
                origin = self._origin | non_empty(cwd=event.cwd)
                yield structs.replace(event, **origin, at=event.at or parse_time(row.get("timestamp")))
        yield from (structs.replace(event, **self._origin) for event in self._turn_end())

    def _row(self, row: Row) -> Iterator[Event]:
        payload = mapping(row.get("payload"))
        item = mapping(payload.get("item"))
        self._scripts.listed |= item.get("type") in ("UserMessage", "CommandExecution")
        if not self._asked_at and row.get("type") == "response_item" and _is_from_model(payload):
            self._asked_at = parse_time(row.get("timestamp"))
        match row.get("type"), item.get("type", payload.get("type")):
            case "session_meta", _ if not self._origin.get("session"):
                thread = text(payload.get("id"))
                self._origin = {"session": thread, "cwd": text(payload.get("cwd"))}
                if "subagent" in mapping(payload.get("source")):
                    self._origin["agent"] = thread
                yield SessionStart()
            case "turn_context", _:
                self._model = text(payload.get("model")) or self._model
            case "event_msg", "token_count":
                yield from self._model_call(mapping(payload.get("info")))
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
            case "event_msg", "patch_apply_end" if tools.in_code_mode(text(payload.get("call_id"))):
                status = "failed" if payload.get("success") is False else payload.get("status")
                yield from self._item(
                    payload | {"type": "FileChange", "id": payload["call_id"], "status": status}
                )
            case "event_msg", "mcp_tool_call_end" if tools.in_code_mode(text(payload.get("call_id"))):
                result = {"id": payload["call_id"], "result": mapping(payload.get("result")).get("Ok")}
                yield from self._item(mapping(payload.get("invocation")) | result | {"type": "McpToolCall"})
            case "response_item", "function_call" | "custom_tool_call":
                self._preceding_text, self._answer = self._answer.text if self._answer else "", None
                call_id, given = text(payload.get("call_id")), payload.get("arguments", payload.get("input"))
                if payload.get("name") in _SCRIPT_TOOLS:
                    self._scripts.start(call_id, text(given))
                else:
                    name = "__".join(text(payload[key]) for key in ("namespace", "name") if payload.get(key))
                    yield from self._call(call_id, tools.tool(name, given))
            case "response_item", "function_call_output" | "custom_tool_call_output":
                call_id, body = text(payload.get("call_id")), text(payload.get("output"))
                for nested_id, tool, output in self._scripts.finish(call_id, body):
                    yield from self._call(nested_id, tool)
                    yield from self._result(nested_id, **tools.result(output))
                yield from self._output(call_id, body)

    def _model_call(self, info: Row) -> Iterator[Event]:
        usage = mapping(info.get("last_token_usage"))
        if usage and info.get("total_token_usage") != self._usage:
            cached = number(usage.get("cached_input_tokens"))
            yield ModelCall(
                at=self._asked_at,
                model=self._model,
                input=number(usage.get("input_tokens")) - cached,
                cache_read=cached,
                output=number(usage.get("output_tokens")),
            )
            self._usage, self._asked_at = info.get("total_token_usage"), 0.0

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
            origin = {"cwd": self._origin.get("cwd", ""), "preceding_text": self._preceding_text}
            call = self._calls[call_id] = tool_call(origin, call_id, fields)
            self._preceding_text = ""
            if call.tool != "write_stdin":
                yield call

    def _result(self, call_id: str, **fields: Any) -> Iterator[Event]:
        call = self._calls.get(call_id)
        if call and call_id not in self._ended and call.tool != "write_stdin":
            if not fields.get("running"):
                self._ended.add(call_id)
            yield call.result(**fields | tools.answers(call, fields["output"]))

    def _item(self, item: Row) -> Iterator[Event]:
        call_id, status = text(item.get("id")), item.get("status")
        if item["type"] == "CommandExecution":
            fields = tools.tool("shell", {"command": item.get("command")})
            result = tools.result(item.get("aggregated_output"), item.get("exit_code"))
        elif item["type"] == "FileChange":
            changes = [_change(path, mapping(it)) for path, it in mapping(item.get("changes")).items()]
            fields = {"tool": "Edit", "input": edit_input(changes)}
            result = tools.result(item.get("stdout") or item.get("stderr"))
        else:
            name = re.sub(r"[^\w-]", "_", f"mcp__{item.get('server')}__{item.get('tool')}")
            fields, result = tools.tool(name, item.get("arguments")), tools.result(item.get("result"))
            if isinstance(hint := item.get("readOnlyHint", item.get("read_only_hint")), bool):
                fields["annotations"] = {"readOnlyHint": hint}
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


def _change(path: str, fields: Row) -> FileChange:
    sign = "+" if fields.get("type") == "add" else "-"
    diff = text(fields.get("unified_diff")) or re.sub(r"(?m)^(?=.)", sign, text(fields.get("content")))
    return FileChange(text(fields.get("type")), path, diff, text(fields.get("move_path")))


def _is_from_model(item: Row) -> bool:
    return item.get("role", "assistant") == "assistant" and not text(item.get("type")).endswith("_output")
