"""Claude Code's transcript, as the events that its hooks would have sent."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from jevk.hosts.adapters._shared.rows import blocks, mapping, number, parse_time, text
from jevk.hosts.adapters.claude_code import scheduled, wording
from jevk.kernel.events import Event, ModelCall, Prompt, SessionStart, ToolCall, TurnEnd
from jevk.kernel.host import Row

_ROW_TYPES = ("user", "assistant", "system", "attachment", "queue-operation")


def events(rows: Iterable[Row]) -> Iterator[Event]:
    reader = _Reader()
    for row in rows:
        if row.get("type") in _ROW_TYPES:
            reader.read(row)
    return iter([*reader.events, *reader.closing.values()])


class _Reader:
    """A turn is spread over many rows. The agent's text ends it only if no call follows."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.closing: dict[str, TurnEnd] = {}  # By agent.
        self._origin: Row = {}  # Of the current row.
        self._calls: dict[str, ToolCall] = {}  # Those that await a result.
        self._tasks: dict[str, ToolCall] = {}  # The call that started each background task.
        self._agents: dict[str, str] = {}  # By row.
        self._requests: dict[str, int] = {}  # The place in `events` of each message's ModelCall.
        self._seen: set[str] = set()
        self._continued: set[str] = set()  # Agents whose turn a hook has sent back.
        self._scheduled: set[str] = set()
        self._queue: list[str] = []  # Messages that were sent while the agent was busy.
        self._asides: set[str] = set()
        self._command = ""  # A slash command, until the next row shows whether it has a body.

    def read(self, row: Row) -> None:
        uuid = text(row.get("uuid"))
        if uuid in self._seen:  # Rows that survive a compaction are written a second time.
            return
        if uuid:
            self._seen.add(uuid)
        agent, kind = self._agent(row, uuid), row["type"]
        self._origin = {
            "session": text(row.get("sessionId")),
            "agent": agent,
            "cwd": text(row.get("cwd")) or self._origin.get("cwd", ""),
            "at": parse_time(row.get("timestamp")),
        }
        if kind == "queue-operation":
            self._queue_operation(text(row.get("operation")), text(row.get("content")))
        elif kind == "attachment":
            attachment = mapping(row.get("attachment"))
            if attachment.get("type") == "queued_command":
                self._aside(text(attachment.get("prompt")), _by_user(attachment))
        else:
            for other in [] if agent else [other for other in self.closing if other]:
                self._end_turn(other)
            if kind == "assistant":
                self._assistant(row, mapping(row.get("message")))
            elif kind == "user":
                self._user(row, mapping(row.get("message")).get("content"))
            elif row.get("subtype") == "compact_boundary":
                self._end_turn(agent)
                self.events.append(SessionStart(**self._origin, source="compact"))

    def _agent(self, row: Row, uuid: str) -> str:
        """Older versions give a subagent no id: it is then known by the first row of its chain."""
        if not row.get("isSidechain"):
            return ""
        agent = (
            text(row.get("agentId")) or self._agents.get(text(row.get("parentUuid"))) or uuid or "subagent"
        )
        self._agents[uuid] = agent
        return agent

    def _assistant(self, row: Row, message: Row) -> None:
        agent, content = self._origin["agent"], message.get("content")
        if row.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        if self._command and not agent:  # The model answers it, so it was no local command.
            self._prompt(self._command)
        self._count_tokens(message)
        if prose := text(content):
            before = self.closing.get(agent)
            prose = f"{before.text}\n{prose}" if before else prose
            self.closing[agent] = TurnEnd(**self._origin, text=prose, continued=agent in self._continued)
        for block in blocks(content):
            if block.get("type") == "tool_use":
                tool = text(block.get("name"))
                call = ToolCall(
                    **self._origin,
                    id=text(block.get("id")),
                    tool=tool,
                    input=wording.arguments(tool, block.get("input")),
                    preceding_text=self.closing.pop(agent).text if agent in self.closing else "",
                )
                self._calls[call.id] = call
                self.events.append(call)
                if tool in scheduled.TOOLS:
                    self._scheduled.add(wording.user_text(text(call.input.get("prompt"))))

    def _count_tokens(self, message: Row) -> None:
        """Each row of a message repeats its usage, and only the last has the final count of output."""
        if not (usage := mapping(message.get("usage"))):
            return
        name, output = text(message.get("id")), number(usage.get("output_tokens"))
        if name and (index := self._requests.get(name)) is not None:
            self.events[index] = structs.replace(self.events[index], output=output)
            return
        self._requests[name] = len(self.events)
        self.events.append(
            ModelCall(
                **self._origin,
                id=name,
                model=text(message.get("model")),
                input=number(usage.get("input_tokens")),
                cache_read=number(usage.get("cache_read_input_tokens")),
                cache_write=number(usage.get("cache_creation_input_tokens")),
                cache_write_1h=number(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")),
                output=output,
            )
        )

    def _user(self, row: Row, content: object) -> None:
        if results := [block for block in blocks(content) if block.get("type") == "tool_result"]:
            for block in results:
                self._result(block, row.get("toolUseResult"))
            return
        agent, words = self._origin["agent"], text(content)
        if words.startswith("[Request interrupted"):
            self.closing.pop(agent, None)  # No Stop hook fires for a turn that the user cut short.
        self._end_turn(agent)
        if words.startswith("Stop hook feedback"):
            self._continued.add(agent)
        elif not (self._end_task(words) or agent):
            own, command, self._command = wording.user_text(words), self._command, ""
            if command and own and row.get("isMeta"):
                self._prompt(f"{command}\n\n{own}")
            elif own and _by_user(row) and "<command-name>" in words:
                self._command = own
            elif own and _by_user(row):
                self._prompt(own)

    def _prompt(self, words: str) -> None:
        self._command = ""
        if words not in self._scheduled:
            self._continued.discard("")
            self.events.append(Prompt(**self._origin, text=words))

    def _result(self, block: Row, response: object) -> None:
        if call := self._calls.pop(text(block.get("tool_use_id")), None):
            output = wording.strip_reminders(text(block.get("content")))
            if block.get("is_error"):
                fields = wording.failure(output)
            else:
                fields = wording.success(call, response) | {"output": output}
            if fields.get("running"):
                data = mapping(response)
                self._tasks[text(data.get("backgroundTaskId") or data.get("agentId"))] = call
            self.events.append(call.result(at=self._origin["at"], **fields))

    def _end_task(self, words: str) -> bool:
        tags = wording.task_end(words)
        if tags and (call := self._tasks.pop(tags["task-id"], None)):
            fields = wording.task_result(tags) | {
                "input": wording.foreground(call.input),
                "preceding_text": "",
            }
            self.events.append(call.result(at=self._origin["at"], **fields))
        return bool(tags)

    def _queue_operation(self, operation: str, content: str) -> None:
        """A message that is dequeued gets a row of its own. One that is removed joins the running turn."""
        if operation == "enqueue":
            self._queue.append(content)
        elif operation == "popAll":
            self._queue.clear()
        elif self._queue:
            # The user's messages are taken before the host's notices.
            taken = (
                content
                if content in self._queue
                else min(self._queue, key=lambda it: it.startswith(("<", "{")))
            )
            self._queue.remove(taken)
            if operation == "remove":
                self._aside(taken, not wording.is_slash_command(taken))

    def _aside(self, words: str, by_user: bool) -> None:
        """Newer versions write an aside twice: in the queue, and as an attachment."""
        if not self._end_task(words) and by_user and words not in self._asides and not self._origin["agent"]:
            self._asides.add(words)
            if own := wording.user_text(words):
                self._prompt(own)

    def _end_turn(self, agent: str) -> None:
        if agent in self.closing:
            self.events.append(self.closing.pop(agent))


def _by_user(row: Row) -> bool:
    by_host = row.get("isMeta") or row.get("isCompactSummary") or row.get("promptSource") == "system"
    return not by_host and mapping(row.get("origin")).get("kind", "human") in ("human", "sdk")
